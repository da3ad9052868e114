/* Slices that cannot stay on their track continue on copies of it. */
#pragma once

#include "model/builder_state.h"

/* Whether it is a thread's own stack of calls, and no copy. */
static inline bool track_is_of_calls(const Trace *trace, TrackId track)
{
    return trace->tracks.at[track].kind == TRACK_CALLS && trace->tracks.at[track].first == track;
}

/* Moves sums that share a track with work, so that they are no one's caller. */
void track_copies_take_sums(Builder *builder);

/* Moves and nests the slices that overlap others on their track. They are listed in time order. */
void track_copies_take_overlaps(Builder *builder, const IdColumn *overlaps);
