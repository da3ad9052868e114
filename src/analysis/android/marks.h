/* Reads Trace.apps.slices. */
#pragma once

#include "base/sort.h"
#include "model/trace.h"

/* NULL if the slice, which may be NO_ID, has no AppRole. */
static inline const AppSlice *mark_of(const Trace *trace, SliceId slice)
{
    const AppSlice *marks = trace->apps.slices.at;
    size_t at = 0;
    BISECT(at, trace->apps.slices.count, marks[at].slice < slice);
    return at < trace->apps.slices.count && marks[at].slice == slice ? &marks[at] : NULL;
}

/* For walking on from one mark; false past the last. */
static inline bool mark_starts_before(const Trace *trace, const AppSlice *mark, int64_t ts)
{
    return mark < trace->apps.slices.at + trace->apps.slices.count &&
           trace->slices.ts.at[mark->slice] < ts;
}

static inline ThreadId slice_own_thread(const Trace *trace, SliceId slice)
{
    return slice == NO_ID ? NO_ID : trace->tracks.at[trace->slices.track.at[slice]].thread;
}

static inline ThreadId mark_thread(const Trace *trace, const AppSlice *mark)
{
    return slice_own_thread(trace, mark->slice);
}

static inline ProcessId mark_process(const Trace *trace, const AppSlice *mark)
{
    return trace_track_process(trace, trace->slices.track.at[mark->slice]);
}

static inline bool role_is_of_frame(AppRole role)
{
    return role <= APP_RENDER_FRAME;
}

static inline bool slice_draws_frame(const Trace *trace, SliceId slice)
{
    const AppSlice *mark = mark_of(trace, slice);
    return mark && role_is_of_frame(mark->role);
}

/* Whether the slice is a thread's work on a frame, or a part of that. */
static inline bool slice_is_within_frame(const Trace *trace, SliceId slice)
{
    for (; trace->apps.slices.count && slice != NO_ID; slice = trace->slices.parent.at[slice])
        if (slice_draws_frame(trace, slice))
            return true;
    return false;
}
