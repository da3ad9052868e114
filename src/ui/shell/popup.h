/* A box over the panes: a menu to choose from, or a page to read. A zeroed Popup is closed. */
#pragma once

#include "base/arena.h"
#include "ui/widgets/scroll.h"

typedef struct {
    const char *label; /* the keys, in a column of their own; NULL for a line that spans the box */
    const char *text;
    Role role;
    Key key;
    Colour swatch; /* or DEFAULT_COLOUR */
    Reply reply;
} PopupLine;

/* Lets a menu give a meaning to more actions than ACTION_ENTER. The menu is still open. */
typedef bool MenuAct(Pane *pane, Action action, size_t value);

typedef struct {
    bool open;
    const char *title;
    const char *footer;  /* may be NULL */
    const char *preface; /* a paragraph above the lines of a page, not of a menu; may be NULL */
    Pane *owner;
    ReplyHandler *handler; /* NULL for a page */
    MenuAct *act;          /* may be NULL */
    COLUMN(PopupLine) lines;
    Scroll scroll;
    Rect body; /* as last drawn */
    Arena strings;
} Popup;

/* Closes whatever was open. Strings are copied. */
void popup_open(Popup *popup, Pane *owner, const char *title, ReplyHandler *handler);
void popup_close(Popup *popup);

/* The result is valid until the next line is added. */
PopupLine *popup_add(Popup *popup, const char *label, const char *text);

void popup_draw(Popup *popup, Surface screen);
void popup_input(Popup *popup, const Keymap *keymap, const Input *input);
