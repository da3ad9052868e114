/* All that is on the terminal. */
#pragma once

#include "ui/browser.h"

/* Arranges the panes for the terminal's size, which brings them up to date. */
void frame_arrange(Browser *browser);
void frame_draw(Browser *browser, Canvas *canvas);

/* What shows instead until there is a tree; `elapsed` is in milliseconds. */
void frame_draw_loading(const Browser *browser, Canvas *canvas, int64_t elapsed);
