/* When certain stacks ran: those that the filters keep, and those of the cursor's function. Unlike
 * a Series this reads every event on the axis, so that not one is missed; run it in a Job. */
#pragma once

#include "analysis/calls/call_tree.h"
#include "analysis/timeline/thread_rows.h"
#include "analysis/timeline/time_axis.h"

/* Shares of the time that a cell's events cover. 0 means none at all. */
typedef struct {
    float kept, marked;
} Coverage;

/* The cells of each row, in the tree's first metric, for the caller to free. `marks` is as
 * from call_tree_mark_stacks. `progress` may be NULL; if it is cancelled, rows are missing. */
Coverage *coverage_of(const CallTree *tree, const ByteColumn *marks, TimeAxis axis,
                      const ThreadRows *rows, const Progress *progress);
