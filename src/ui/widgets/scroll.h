/* A cursor in a list that is longer than its window. A zeroed Scroll is at the top. */
#pragma once

#include "ui/browser.h"

typedef struct {
    size_t count; /* the owner sets it */
    size_t cursor, top;
    int height;   /* at the last scroll_fit */
    bool clicked; /* the window stays put, so that a second click finds the same row */
} Scroll;

/* Call it before drawing: keeps the cursor inside the list, and in sight. */
void scroll_fit(Scroll *scroll, int height);

/* Moves the cursor, and puts it near the middle if it was out of sight. */
void scroll_jump(Scroll *scroll, size_t position);

/* These take the actions that move up and down, and a click on row `y` of the window. */
bool scroll_act(Scroll *scroll, Action action);
bool scroll_click(Scroll *scroll, int y);

/* Takes ACTION_NEXT_MATCH and ACTION_PREVIOUS_MATCH: jumps to the nearest position that matches,
 * round the end if need be, or says that there is none. */
typedef bool ScrollMatch(const Browser *browser, const void *context, size_t position);
bool scroll_search(Scroll *scroll, Browser *browser, Action action, ScrollMatch *match,
                   const void *context);
