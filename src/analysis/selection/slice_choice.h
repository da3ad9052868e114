/* The slices that a Selection chooses, for analyses that look at each instead of at their stacks.
 */
#pragma once

#include "analysis/calls/call_tree.h"

typedef struct {
    const Trace *trace;
    Scope scope;
    ByteColumn stacks; /* STACK_KEPT by StackId; empty if no step drops stacks */
    SliceId end;       /* none from here on is chosen */
} SliceChoice;

/* Fails on cancellation, and if the selection names a metric that does not exist. */
bool slice_choice_open(SliceChoice *choice, Profile *profile, const Selection *selection,
                       const Progress *progress, Error *error);
void slice_choice_free(SliceChoice *choice);

static inline Intervals slice_choice_intervals(const SliceChoice *choice, SliceId slice)
{
    return scope_track(&choice->scope, choice->trace->slices.track.at[slice]);
}

/* Whether any of the slice lies in the selected time of its track, and its stack is kept. */
static inline bool slice_choice_has(const SliceChoice *choice, SliceId slice)
{
    const Trace *trace = choice->trace;
    const Intervals intervals = slice_choice_intervals(choice, slice);
    if (choice->stacks.count &&
        !(choice->stacks.at[trace->index.slice_stack.at[slice]] & STACK_KEPT))
        return false;
    return choice->scope.all_time ? intervals.count > 0
                                  : intervals_touch(intervals, trace->slices.ts.at[slice],
                                                    trace_slice_end(trace, slice));
}

/* How much of the slice lies in the selected time of its track. */
static inline int64_t slice_choice_length(const SliceChoice *choice, SliceId slice)
{
    const Intervals intervals = slice_choice_intervals(choice, slice);
    const int64_t start = choice->trace->slices.ts.at[slice];
    const int64_t end = trace_slice_end(choice->trace, slice);
    if (choice->scope.all_time)
        return intervals.count ? end - start : 0;
    return intervals_overlap(intervals, start, end);
}
