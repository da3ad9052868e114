/* The rows between the header and the panes: what is wrong with the config file, and the first
 * findings. Unlike a message, they cover nothing. */
#pragma once

#include "ui/browser.h"

/* How many rows it takes of a screen of that size. */
int banner_rows(Browser *browser, int width, int height);

void banner_draw(Browser *browser, Surface rows);

/* Opens the finding on row `y` of the banner, if there is one. */
void banner_click(Browser *browser, int width, int height, int y);

/* Of all the findings whose first ones it shows. */
size_t banner_finding_count(Browser *browser);
