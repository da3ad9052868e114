/* How the table of the Flame screen filters the graph. */
#pragma once

#include "ui/browser.h"

/* The selection that keeps only the table's marked rows, for the caller to free. False, with none,
 * if no row is marked. */
bool flame_table_filter(Browser *browser, Selection *selection);

/* Tells the graph that the marks have changed. */
void flame_refilter(Browser *browser);
