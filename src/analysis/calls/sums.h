/* Tells the profiles that their producer has summed up from those that have events. */
#pragma once

#include "analysis/calls/call_tree.h"
#include "model/heap_builder.h"

static inline bool heap_is_summed(const Trace *trace)
{
    return trace_metric_that(trace, MEASURES_PEAK_BYTES) != NO_ID && !heap_is_paired(trace);
}

/* Whether its samples are only the rows of such a profile, so that their number means nothing. */
static inline bool measure_is_summed(const Measure *measure)
{
    const Trace *trace = measure->profile->trace;
    return measure->metric != NO_ID && trace->metrics.at[measure->metric].flags & METRIC_TRACED &&
           (!trace->facts.has_time || measure_is_unfolded(measure) || heap_is_summed(trace));
}
