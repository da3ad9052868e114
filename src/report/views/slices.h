/* The tables of slice statistics. They need the statistics' Trace for as long as they live. */
#pragma once

#include "analysis/slice_stats.h"
#include "report/table/table.h"

/* Row i is stats->rows.at[i]. It comes sorted by total. */
Table *slices_table(const SliceStats *stats, bool ascii);

/* The histogram of one row's durations. */
Table *slices_histogram_table(const SliceStats *stats, size_t row, size_t most_rows, bool ascii);

/* Adds the step that selects the time inside all slices of the row's name. */
void slices_narrow(const SliceStats *stats, size_t row, Selection *selection);
