/* What views need and loading does not: the stacks of slices, rows by track, thread and CPU, block
 * summaries and totals. It is built once, on request, so that a plain SQL query never pays for it.
 */
#pragma once

#include "model/ids.h"
#include "model/peaks.h"

typedef struct Trace Trace;

/* The rows of group g are rows[first[g]] up to rows[first[g + 1]], in time order. */
typedef struct {
    IdColumn first;
    IdColumn rows;
    Peaks peaks; /* by position in `rows`, of the keys that index_keys.h defines */
} RowGroups;

#define ROW_GROUPS_COLUMNS(X, groups) X(groups.first) X(groups.rows) PEAKS_COLUMNS(X, groups.peaks)

/* What one metric weighs, with this stack as the leaf or on this thread, over the whole trace. */
typedef struct {
    int64_t weight;
    int64_t count;
    MetricId metric;
    uint32_t id; /* a StackId or a ThreadId, which is NO_ID for tracks without a thread */
} Total;

typedef struct {
    IdColumn slice_stack; /* a slice's parent has this stack's parent */
    IdColumn first_lane;  /* by track; the slices at depth d are in lane first_lane + d */
    RowGroups lanes;
    RowGroups sched_by_cpu;
    RowGroups states_by_thread;
    RowGroups counters_by_track;
    Peaks counter_troughs;       /* of the inverted keys of counters_by_track */
    Peaks sample_depths;         /* by row of Trace.samples */
    COLUMN(Total) stack_totals;  /* by metric, then id; only those with events */
    COLUMN(Total) thread_totals; /* likewise */
} TraceIndex;

/* Every column of TraceIndex, for trace_slots. */
#define INDEX_COLUMNS(X)                           \
    X(index.slice_stack)                           \
    X(index.first_lane)                            \
    ROW_GROUPS_COLUMNS(X, index.lanes)             \
    ROW_GROUPS_COLUMNS(X, index.sched_by_cpu)      \
    ROW_GROUPS_COLUMNS(X, index.states_by_thread)  \
    ROW_GROUPS_COLUMNS(X, index.counters_by_track) \
    PEAKS_COLUMNS(X, index.counter_troughs)        \
    PEAKS_COLUMNS(X, index.sample_depths)          \
    X(index.stack_totals)                          \
    X(index.thread_totals)

/* Builds the index unless the trace has one. This adds to the table of stacks, so it must happen
 * before the trace is shared between threads. */
void trace_index(Trace *trace, unsigned jobs);
