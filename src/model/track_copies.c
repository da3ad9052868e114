#include "model/track_copies.h"

#include "base/alloc.h"
#include "model/open_slices.h"

/* How many copies of a track a slice tries in order, before it tries one more in rotation. This
 * keeps few overlaps on few lanes, and very many from taking quadratic time. */
enum { COPIES_TRIED = 8 };

typedef struct {
    TrackId next;    /* the copy for what does not fit here */
    TrackId rotated; /* the copy that was last tried in rotation */
} Links;

typedef struct {
    Builder *builder;
    OpenSlices open;
    COLUMN(Links) links; /* by track */
} Copies;

static bool try_copy(Copies *copies, TrackId copy, SliceId slice)
{
    OpenStack *stack = &copies->open.stacks.at[copy];
    if (!open_try(&copies->open, stack, slice))
        return false;
    open_store(&copies->open, stack);
    copies->builder->trace->slices.track.at[slice] = copy;
    return true;
}

static TrackId insert_copy(Copies *copies, TrackId after)
{
    const TrackId copy = builder_copy_track(copies->builder, after);
    const Links links = { copies->links.at[after].next, NO_ID };
    column_push(&copies->links, links);
    open_slices_add_track(&copies->open);
    copies->links.at[after].next = copy;
    return copy;
}

static void place_on_copy(Copies *copies, TrackId original, SliceId slice)
{
    const Links *links = copies->links.at;
    TrackId track = original;
    for (unsigned tried = 0; tried < COPIES_TRIED && links[track].next != NO_ID; tried++) {
        track = links[track].next;
        if (try_copy(copies, track, slice))
            return;
    }
    if (links[track].next != NO_ID) {
        const TrackId rotated = links[original].rotated;
        const TrackId candidate = links[links[rotated].next != NO_ID ? rotated : track].next;
        if (try_copy(copies, candidate, slice)) {
            copies->links.at[original].rotated = candidate;
            return;
        }
        track = rotated;
    }
    const TrackId copy = insert_copy(copies, track);
    copies->links.at[original].rotated = copy;
    try_copy(copies, copy, slice);
}

void track_copies_take_overlaps(Builder *builder, const IdColumn *overlaps)
{
    const Trace *trace = builder->trace;
    if (!overlaps->count)
        return;
    Copies copies = { builder, .open = open_slices_new(&trace->slices, trace->tracks.count) };
    while (copies.links.count < trace->tracks.count)
        column_push(&copies.links, (Links){ NO_ID, NO_ID });
    uint64_t calls = 0;
    for (size_t i = 0; i < overlaps->count; i++) {
        const TrackId track = trace->slices.track.at[overlaps->at[i]];
        calls += track_is_of_calls(trace, track);
        place_on_copy(&copies, track, overlaps->at[i]);
    }
    open_slices_free(&copies.open);
    column_free(&copies.links);
    builder_warn(builder, WARNING_NOTE, calls,
                 "slices overlap others without nesting; they have lanes of their own, and count "
                 "in the metric async-slices");
}

void track_copies_take_sums(Builder *builder)
{
    Trace *trace = builder->trace;
    Slices *slices = &trace->slices;
    column_resize(&slices->role, slices->ts.count);
    bool *has_work = ALLOC(bool, trace->tracks.count), *has_sums = ALLOC(bool, trace->tracks.count);
    for (SliceId slice = 0; slice < slices->ts.count; slice++)
        (slices->role.at[slice] == SLICE_SUM ? has_sums : has_work)[slices->track.at[slice]] = true;

    /* In the order of the tracks, since that of the slices differs in a shard. */
    IdColumn homes = { 0 };
    for (TrackId track = 0, count = (TrackId)trace->tracks.count; track < count; track++) {
        const bool is_mixed = has_work[track] && has_sums[track];
        column_push(&homes, is_mixed ? builder_copy_track(builder, track) : track);
        builder->state->tracks.at[track].by_time |= is_mixed;
        builder->state->tracks.at[homes.at[track]].by_time |= is_mixed;
    }
    for (SliceId slice = 0; slice < slices->ts.count; slice++)
        if (slices->role.at[slice] == SLICE_SUM)
            slices->track.at[slice] = homes.at[slices->track.at[slice]];
    free(has_work);
    free(has_sums);
    column_free(&homes);
}
