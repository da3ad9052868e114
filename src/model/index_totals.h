/* The parts of trace_index that add up what every stack and thread weighs in the whole trace. */
#pragma once

#include "base/numbers.h"
#include "model/trace.h"

typedef struct {
    int64_t weight, count;
} Sum;

static inline void sum_add(Sum *sum, Sum more)
{
    sum->weight = wrapping_add(sum->weight, more.weight);
    sum->count = wrapping_add(sum->count, more.count);
}

static inline bool sum_is_zero(Sum sum)
{
    return !(sum.weight | sum.count);
}

/* In this order, since the metrics of slices come last. */
void index_weigh_samples(Trace *trace, unsigned jobs);
/* Also gives each slice its stack. */
void index_weigh_slices(Trace *trace, unsigned jobs);
