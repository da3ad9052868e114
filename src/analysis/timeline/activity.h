/* What one thread did over time, as a single row of cells: the summary's timeline.
 * The cost follows the number of cells, not of events. */
#pragma once

#include "analysis/selection/scope.h"
#include "analysis/timeline/series.h"

/* Appends a row of block characters, or of ASCII, for a thread. Its height is the share of the time
 * that the metric's events cover, or the size of its heap. */
void activity_describe(Buffer *row, const Trace *trace, MetricId metric, ThreadId thread,
                       TimeAxis axis, bool ascii);

/* The sample that was in progress in the middle of a cell, or else the nearest in it. */
uint32_t activity_typical_sample(const Series *samples, Stretch stretch, int64_t middle);

/* The time that is worth drawing: all of `whole`, unless the metric's samples and the waits fill
 * only a small part of it, as when a ring buffer has dropped the older ones and other events
 * remain. */
Interval activity_span(const Trace *trace, MetricId metric, Interval whole);
