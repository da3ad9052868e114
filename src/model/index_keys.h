/* The key under which each kind of row enters the index's block summaries. */
#pragma once

#include "base/alloc.h"
#include "model/task_state.h"
#include "model/trace.h"

/* How long the slice lasts in views. */
static inline uint64_t slice_key(const Trace *trace, uint32_t row)
{
    const int64_t dur = trace_slice_duration(trace, row);
    return (uint64_t)(dur >= 0 ? dur
                               : MAX(trace_unfinished_end(trace, (SliceId)row) -
                                         trace->slices.ts.at[row],
                                     0));
}

/* Time for which the CPU was busy. Only 0 means idle, so an unfinished row counts as 1. */
static inline uint64_t sched_key(const Trace *trace, uint32_t row)
{
    const bool idle = trace->sched.thread.at[row] == IDLE_THREAD;
    return idle ? 0 : (uint64_t)MAX(trace->sched.dur.at[row], 1);
}

/* Likewise, time for which the thread ran or was held up. */
static inline uint64_t state_key(const Trace *trace, uint32_t row)
{
    const StateClass which = task_state_class(trace->states.state.at[row]);
    const uint64_t is_active = (which != STATE_SLEEPING) & (which != STATE_GONE);
    return is_active * (uint64_t)MAX(trace->states.dur.at[row], 1);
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
