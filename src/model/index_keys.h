/* The key under which each kind of row enters the index's block summaries. */
#pragma once

#include "model/trace.h"

/* How long a row lasts in views: an unfinished one runs to the end of the trace. */
static inline int64_t trace_length(const Trace *trace, int64_t ts, int64_t dur)
{
    return dur >= 0 ? dur : trace->facts.end > ts ? trace->facts.end - ts : 0;
}

static inline uint64_t slice_key(const Trace *trace, uint32_t row)
{
    const int64_t dur = trace->slices.dur.at[row];
    return (uint64_t)(dur >= 0 ? dur : trace_length(trace, trace->slices.ts.at[row], dur));
}

/* Time for which the CPU was busy. */
static inline uint64_t sched_key(const Trace *trace, uint32_t row)
{
    const Sched *sched = &trace->sched;
    if (sched->thread.at[row] == IDLE_THREAD)
        return 0;
    return (uint64_t)trace_length(trace, sched->ts.at[row], sched->dur.at[row]);
}

/* Whether a thread in this state has nothing to do, as opposed to running or being held up. */
static inline bool task_is_resting(TaskState state)
{
    return state & (TASK_SLEEPING | TASK_NO_LOAD | TASK_PARKED | TASK_EXITED | TASK_ZOMBIE |
                    TASK_DEAD | TASK_UNKNOWN);
}

/* Time for which the thread was not resting. */
static inline uint64_t state_key(const Trace *trace, uint32_t row)
{
    const ThreadStates *states = &trace->states;
    if (task_is_resting(states->state.at[row]))
        return 0;
    return (uint64_t)trace_length(trace, states->ts.at[row], states->dur.at[row]);
}

/* A counter's value, as graphs take it: 0 unless it is finite. */
static inline double counter_value(const Trace *trace, uint32_t row)
{
    const double value = trace->counters.value.at[row];
    return __builtin_isfinite(value) ? value : 0;
}

/* Ordered as the values are. */
static inline uint64_t counter_key(const Trace *trace, uint32_t row)
{
    const double value = counter_value(trace, row);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static inline uint64_t sample_key(const Trace *trace, uint32_t row)
{
    return trace->stacks.depth.at[trace->samples.stack.at[row]];
}
