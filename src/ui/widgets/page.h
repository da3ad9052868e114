/* Facts to read: labelled lines under headings, which wrap and scroll. A zeroed Page is empty. It
 * can be filled on any thread. */
#pragma once

#include "base/arena.h"
#include "ui/widgets/scroll.h"

typedef struct {
    Text label; /* empty for a line that starts at the margin */
    Text text;
    Role role;
    double share;  /* of a bar after the text; 0 for none */
    Text category; /* whose colour the bar has; may be empty */
} PageLine;

typedef struct {
    COLUMN(PageLine) lines;
    Text heading; /* waits for the first line under it */
    Arena strings;
} Page;

/* A heading with nothing under it is left out. */
void page_heading(Page *page, const char *heading);

/* The result is valid until the next line is added. */
PageLine *page_add(Page *page, Role role, Text label, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
void page_free(Page *page);

/* `scroll` has the first line in sight as its cursor. */
void page_draw(const Page *page, Scroll *scroll, const Pane *pane, Surface surface);

/* Takes the actions that move, search and copy. */
bool page_act(const Page *page, Scroll *scroll, Pane *pane, Action action);
