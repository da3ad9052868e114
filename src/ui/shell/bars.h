/* The first row of the screen, and the last. */
#pragma once

#include "ui/browser.h"

void header_draw(Browser *browser, Surface row);
void key_bar_draw(const Browser *browser, Surface row);

/* These take a click at column `x` of a row of that width, and give the action that it asks for, or
 * ACTION_NONE. A breadcrumb undoes those after it, and a preview becomes one. */
Action header_click(Browser *browser, int width, int x);
Action key_bar_click(const Browser *browser, int width, int x);
