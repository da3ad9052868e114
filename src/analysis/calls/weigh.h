/* The one scan over events: sums the samples or slices of a Scope by stack, thread or state. */
#pragma once

#include "analysis/calls/call_tree.h"

typedef struct {
    const Scope *scope;
    MetricId metric;
    const ByteColumn *dropped; /* by StackId; empty if no stack is */
    unsigned jobs;
    const Progress *progress; /* after cancellation the results are incomplete */
} Scan;

/* The self weight of each stack that has any, dropped or not. The caller frees each result. */
StackTotals weigh_stacks(const Scan *scan);

/* By ThreadId, and one more for tracks without a thread. */
Weights weigh_threads(const Scan *scan);

/* By SampleState. Slices have none. */
Weights weigh_states(const Scan *scan);

static inline bool stack_is_dropped(const ByteColumn *dropped, StackId stack)
{
    return dropped->count && dropped->at[stack];
}
