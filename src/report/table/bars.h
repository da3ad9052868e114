/* Small graphs as text, for cells of tables. */
#pragma once

#include "report/table/table.h"

/* Appends one cell for each value, as high as its share of the largest. Only 0 is blank. */
void bars_sparkline(Buffer *line, const int64_t *values, size_t count, bool ascii);

/* A bar of up to `width` cells for a share from 0 to 1. Only 0 is empty. */
Text bars_horizontal(Table *table, double share, size_t width, bool ascii);
