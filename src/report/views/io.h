/* The tables of I/O. They need the statistics' Trace for as long as they live. */
#pragma once

#include "analysis/io/io.h"
#include "report/table/table.h"

/* Row i is stats->groups[grouping].at[i]. Sizes and times come in their own order, and the rest
 * sorted by I/O time. */
Table *io_table(const IoStats *stats, IoGrouping grouping, bool ascii);

/* As --by spells it: "operation", "file" and so on. */
const char *io_grouping_name(IoGrouping grouping);

/* Appends one line about the whole, without a line feed, that is safe for a terminal. */
void io_describe(const IoStats *stats, Buffer *line);

/* Adds the step that selects a row's calls. False, with no change, for a row that no step can name:
 * a size, or an unknown file or host. */
bool io_narrow(const IoStats *stats, IoGrouping grouping, size_t row, Selection *selection);
