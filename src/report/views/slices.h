/* The histogram that goes with a row of the view of slices. */
#pragma once

#include "report/table/table.h"

/* `slices` is the view's first table. */
Table *slices_histogram_table(const Table *slices, size_t row, size_t most_rows, bool ascii);
