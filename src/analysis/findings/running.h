/* The samples that tell what the selected threads ran, and when. */
#pragma once

#include "analysis/calls/stack_map.h"
#include "analysis/calls/weigh.h"
#include "analysis/findings/survey.h"
#include "base/alloc.h"

typedef struct {
    const Trace *trace;
    const CallTree *tree; /* not flat; NULL if there are no such samples */
    MetricId metric;
    int64_t interval; /* the time for which a sample stands, unless its weight is time */
    ByteColumn roles; /* SliceRole by StackId */
} Running;

/* Slow the first time. */
Running running_open(Survey *survey);
void running_free(Running *running);

typedef struct {
    uint32_t first, end;
} Rows;

/* The rows of Trace.samples of one thread: all, or those taken during a time. */
Rows running_rows(const Running *running, ThreadId thread);
Rows running_rows_during(const Running *running, ThreadId thread, Interval time);

/* Whether the selection keeps a row of that thread. */
static inline bool running_has(const Running *running, ThreadId thread, uint32_t row)
{
    const Scope *scope = &running->tree->scope;
    const Samples *samples = &running->trace->samples;
    const Intervals intervals = scope_thread(scope, thread);
    const int64_t ts = samples->ts.at[row];
    return (scope->all_time ? intervals.count > 0 : intervals_touch(intervals, ts, ts)) &&
           scope_has_sample(scope, row) &&
           !stack_is_dropped(&running->tree->map->dropped, samples->stack.at[row]);
}

/* For how long a row stands. */
static inline int64_t running_time(const Running *running, uint32_t row)
{
    return running->tree->measures[0].unit == UNIT_NANOSECONDS
               ? MAX(running->trace->samples.weight.at[row], 0)
               : running->interval;
}

static inline SliceRole running_role(const Running *running, uint32_t row)
{
    return running->roles.at[running->trace->samples.stack.at[row]];
}

/* The thread in a sentence. */
const char *thread_in_words(Survey *survey, ThreadId thread);

/* A lead to a stretch of a thread's time, and to a function, which may be NO_ID. */
Lead lead_to_stretch(const Trace *trace, ThreadId thread, Interval time, FunctionId function);
