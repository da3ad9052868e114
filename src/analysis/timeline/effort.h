/* How busy some threads were over time, and how much they waited: a row of the strip. The cost
 * follows the number of cells, not of events. */
#pragma once

#include "analysis/timeline/time_axis.h"

typedef struct {
    float work, wait; /* how many threads did so, on average; any event gives more than 0 */
    float lag;        /* the worst of their means, in milliseconds */
    bool has_events;  /* of the metric; the rest may be known from the threads' states alone */
} Effort;

/* Fills a cell for each of the axis. A thread may be NO_ID, for the slices of no thread, and so may
 * the metric. A wait is time off the CPU or idle within a sample or slice, or any time that a
 * thread was runnable or blocked. */
void effort_of(const Trace *trace, MetricId metric, const ThreadId *threads, size_t count,
               TimeAxis axis, Effort *cells);
