/* The events that a Selection chooses in one Trace: time intervals for each thread and track. */
#pragma once

#include "analysis/selection/selection.h"

/* On the trace's clock. `end` is exclusive; the whole trace ends at facts.end + 1. */
typedef struct {
    int64_t start, end;
} Interval;

/* In time order, and apart from each other. There are none for what is not selected. */
typedef struct {
    const Interval *at;
    size_t count;
} Intervals;

typedef struct {
    uint32_t first, count;
} IntervalSpan;

enum { ALL_SAMPLE_STATES = (1 << SAMPLE_STATE_COUNT) - 1 };

typedef struct {
    const Trace *trace;
    Interval bounds;  /* around all intervals */
    bool all_time;    /* what is selected at all is selected throughout */
    bool all_threads; /* no step chooses among threads and tracks */
    ByteColumn cpus;  /* by CPU; empty if no step chooses CPUs */
    uint32_t states;  /* a bit for each SampleState */
    float least_lag;  /* of a selected sample; 0 for any */
    COLUMN(Interval) intervals;
    COLUMN(IntervalSpan) by_thread;
    COLUMN(IntervalSpan) by_track;
} Scope;

/* Never fails: a step that matches nothing selects nothing. The trace must be indexed. */
Scope scope_resolve(const Trace *trace, const Selection *selection);
void scope_free(Scope *scope);

static inline Intervals scope_thread(const Scope *scope, ThreadId thread)
{
    const IntervalSpan span = scope->by_thread.at[thread];
    return (Intervals){ scope->intervals.at + span.first, span.count };
}

/* A track follows its thread; without one, its process or CPU. */
static inline Intervals scope_track(const Scope *scope, TrackId track)
{
    const IntervalSpan span = scope->by_track.at[track];
    return (Intervals){ scope->intervals.at + span.first, span.count };
}

static inline bool scope_has_cpu(const Scope *scope, int cpu)
{
    return !scope->cpus.count ||
           (cpu >= 0 && (size_t)cpu < scope->cpus.count && scope->cpus.at[cpu]);
}

/* Whether a row of Trace.samples passes the steps on CPU, state and lag. */
static inline bool scope_has_sample(const Scope *scope, size_t row)
{
    const Samples *samples = &scope->trace->samples;
    return scope_has_cpu(scope, samples->cpu.at[row]) &&
           (scope->states >> samples->state.at[row] & 1) &&
           (scope->least_lag <= 0 ||
            (samples->lag.count && samples->lag.at[row] >= scope->least_lag));
}

/* Whether the time from `start` to `end` meets an interval; if they are equal, that instant. */
bool intervals_touch(Intervals intervals, int64_t start, int64_t end);

/* Those that it meets. */
Intervals intervals_touching(Intervals intervals, int64_t start, int64_t end);

/* How much of the time from `start` to `end` lies inside the intervals. */
int64_t intervals_overlap(Intervals intervals, int64_t start, int64_t end);

/* One STEP_TIME, for drawing. */
typedef struct {
    Interval time;
    ByteColumn threads; /* by ThreadId; empty for all. The caller frees it. */
} Region;

Region region_resolve(const Trace *trace, const char *value);

/* As STEP_STATE spells it. */
const char *sample_state_name(SampleState state);
