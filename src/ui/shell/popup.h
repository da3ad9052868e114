/* A box over the panes: a menu to choose from, or a page to read. A zeroed Popup is closed. */
#pragma once

#include "base/arena.h"
#include "ui/widgets/line_editor.h"
#include "ui/widgets/scroll.h"

typedef struct {
    const char *label; /* the keys, in a column of their own; NULL for a line that spans the box, as
                          a heading */
    const char *text;
    const char *aside; /* faint, at the right end of a menu; may be NULL */
    Role role;
    Key key;
    Colour swatch; /* or DEFAULT_COLOUR */
    Reply reply;
} PopupLine;

/* Lets a menu give a meaning to more actions than ACTION_ENTER. The menu is still open. */
typedef bool MenuAct(Pane *pane, Action action, size_t value);

/* Adds the lines that go with what has been typed, to a popup that has none. */
typedef void PopupFill(Pane *pane, Text typed);

typedef struct {
    bool open;
    const char *title;
    const char *footer;  /* may be NULL */
    const char *preface; /* a paragraph above the lines of a page, not of a menu; may be NULL */
    Pane *owner;
    ReplyHandler *handler; /* NULL for a page */
    MenuAct *act;          /* may be NULL */
    PopupFill *fill;       /* NULL unless it can be searched */
    LineEditor query;
    bool is_typing;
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

/* Fills it, and again whenever the query changes. A menu takes typing at once, a page after `/`. */
void popup_make_searchable(Popup *popup, PopupFill *fill);

/* The rows that a page takes at the surface's width, drawn from row `y` on, which may be negative.
 */
int popup_draw_page(const Popup *popup, Surface body, int y);

void popup_draw(Popup *popup, Surface screen);
void popup_input(Popup *popup, const Keymap *keymap, const Input *input);
