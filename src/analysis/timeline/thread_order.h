/* The order in which threads stand in the strip. */
#pragma once

#include "analysis/selection/scope.h"

/* The threads that have events of a metric, or with NO_ID states, for the caller to free. One of
 * them may be NO_ID. A process's threads stay together; the heaviest process, like threads and
 * thread come first, and those that hardly ran follow all others. */
IdColumn thread_order(const Trace *trace, MetricId metric);

/* Moves the threads that the scope selects to the front, and returns how many they are. */
size_t thread_order_select(IdColumn *threads, const Scope *scope);
