/* Finds the parents of slices. One that overlaps another without nesting in it moves to a copy of
 * its track, unless a rounding explains the overlap. */
#include "base/alloc.h"
#include "base/workers.h"
#include "model/slice_order.h"
#include "model/tables.h"

/* How many copies of a track a slice tries in order, before it tries one more in rotation. This
 * keeps few overlaps on few lanes, and very many from taking quadratic time. */
enum { COPIES_TRIED = 8 };

/* Producers round starts and durations separately, to whole microseconds or to a double. */
enum { MAX_ROUNDING = 1000 };

static int64_t end_of(const Slices *slices, SliceId slice)
{
    const int64_t dur = slices->dur.at[slice];
    return dur == UNFINISHED ? INT64_MAX : slices->ts.at[slice] + dur;
}

/* A slice that may still get children. These are few, so they stay in the cache, which the rows of
 * a trace with thousands of threads would not. */
typedef struct {
    int64_t end;
    SliceId slice;
    uint32_t outer;  /* its parent; or, once it is closed, the next free one */
    uint32_t levels; /* one more than its depth */
} OpenSlice;

/* The open slice that stands above the roots of every track, and never ends. */
enum { OUTERMOST = 0 };

/* A track while its slices are placed. */
typedef struct {
    uint32_t innermost; /* in Nesting.open */
    TrackId next;       /* the copy for what does not fit here */
    TrackId rotated;    /* the copy that was last tried in rotation */
    bool by_time;
} Lane;

typedef struct {
    Builder *builder;
    Slices *slices;
    COLUMN(Lane) lanes;
    COLUMN(OpenSlice) open;
    uint32_t first_free; /* or OUTERMOST */
} Nesting;

static inline OpenSlice *innermost(const Nesting *nesting, const Lane *lane)
{
    return &nesting->open.at[lane->innermost];
}

static inline void close_innermost(Nesting *nesting, Lane *lane)
{
    OpenSlice *closed = innermost(nesting, lane);
    const uint32_t outer = closed->outer;
    closed->outer = nesting->first_free;
    nesting->first_free = lane->innermost;
    lane->innermost = outer;
}

/* Makes the slice a child of the track's innermost open one. */
static inline void adopt(Nesting *nesting, TrackId track, SliceId slice)
{
    Slices *slices = nesting->slices;
    Lane *lane = &nesting->lanes.at[track];
    const OpenSlice parent = *innermost(nesting, lane);
    slices->track.at[slice] = track;
    slices->parent.at[slice] = parent.slice;
    slices->depth.at[slice] = (uint16_t)parent.levels;
    if (nesting->first_free == OUTERMOST) {
        nesting->first_free = (uint32_t)nesting->open.count;
        column_push(&nesting->open, (OpenSlice){ .outer = OUTERMOST });
    }
    const uint32_t index = nesting->first_free;
    nesting->first_free = nesting->open.at[index].outer;
    nesting->open.at[index] =
        (OpenSlice){ end_of(slices, slice), slice, lane->innermost, parent.levels + 1 };
    lane->innermost = index;
}

static void place_by_depth(Nesting *nesting, TrackId track, SliceId slice)
{
    Lane *lane = &nesting->lanes.at[track];
    while (innermost(nesting, lane)->levels > nesting->slices->depth.at[slice])
        close_innermost(nesting, lane);
    adopt(nesting, track, slice);
}

static void shorten_innermost(Nesting *nesting, const Lane *lane, int64_t end)
{
    OpenSlice *open = innermost(nesting, lane);
    column_resize(&nesting->slices->overrun, nesting->slices->ts.count);
    nesting->slices->overrun.at[open->slice] =
        (uint16_t)(end_of(nesting->slices, open->slice) - end);
    open->end = end;
}

/* The calls of a thread cannot overlap. So one that juts out of another by a rounding is its child,
 * and one that reaches into it by a rounding follows it. */
static bool try_rounded(Nesting *nesting, TrackId track, SliceId slice)
{
    const int64_t start = nesting->slices->ts.at[slice], end = end_of(nesting->slices, slice);
    Lane *lane = &nesting->lanes.at[track];
    for (;; close_innermost(nesting, lane)) {
        const int64_t limit = innermost(nesting, lane)->end;
        if (innermost(nesting, lane)->levels > MAX_SLICE_DEPTH)
            return false;
        if (end <= limit || end - MIN(limit - start, MAX_ROUNDING) <= limit) {
            adopt(nesting, track, slice);
            if (end > limit)
                shorten_innermost(nesting, lane, limit);
            return true;
        }
        if (limit - start > MAX_ROUNDING)
            return false;
        shorten_innermost(nesting, lane, start);
    }
}

/* A slice that starts where another ends follows it, but two instants at one time nest. */
static inline bool try_track(Nesting *nesting, TrackId track, SliceId slice)
{
    const Slices *slices = nesting->slices;
    const int64_t start = slices->ts.at[slice], end = end_of(slices, slice);
    Lane *lane = &nesting->lanes.at[track];
    const OpenSlice *parent;
    while ((parent = innermost(nesting, lane))->end <= start &&
           (end != start || slices->ts.at[parent->slice] != start))
        close_innermost(nesting, lane);
    if (end > parent->end || parent->levels > MAX_SLICE_DEPTH)
        return false;
    adopt(nesting, track, slice);
    return true;
}

/* One that never ended stays in the slice under which it was begun, and ends with that in views. */
static bool try_abandoned(Nesting *nesting, TrackId track, SliceId slice)
{
    const Slices *slices = nesting->slices;
    const Lane *lane = &nesting->lanes.at[track];
    const OpenSlice parent = *innermost(nesting, lane);
    if (slices->dur.at[slice] != UNFINISHED || slices->depth.at[slice] != parent.levels)
        return false;
    adopt(nesting, track, slice);
    innermost(nesting, lane)->end = parent.end;
    nesting->builder->trace->facts.has_abandoned = true;
    return true;
}

static TrackId insert_copy(Nesting *nesting, TrackId after)
{
    const TrackId copy = builder_copy_track(nesting->builder, after);
    const Lane lane = { OUTERMOST, nesting->lanes.at[after].next, NO_ID, true };
    column_push(&nesting->lanes, lane);
    nesting->lanes.at[after].next = copy;
    return copy;
}

static void place_on_copy(Nesting *nesting, TrackId original, SliceId slice)
{
    const Lane *lanes = nesting->lanes.at;
    TrackId track = original;
    for (unsigned tried = 0; tried < COPIES_TRIED && lanes[track].next != NO_ID; tried++) {
        track = lanes[track].next;
        if (try_track(nesting, track, slice))
            return;
    }
    if (lanes[track].next != NO_ID) {
        const TrackId rotated = lanes[original].rotated;
        const TrackId candidate = lanes[lanes[rotated].next != NO_ID ? rotated : track].next;
        if (try_track(nesting, candidate, slice)) {
            nesting->lanes.at[original].rotated = candidate;
            return;
        }
        track = rotated;
    }
    const TrackId copy = insert_copy(nesting, track);
    nesting->lanes.at[original].rotated = copy;
    adopt(nesting, copy, slice);
}

static void find_parents(Builder *builder)
{
    Nesting nesting = { .builder = builder, .slices = &builder->trace->slices };
    column_push(&nesting.open, (OpenSlice){ INT64_MAX, NO_ID, OUTERMOST, 0 });
    for (size_t i = 0; i < builder->trace->tracks.count; i++)
        column_push(&nesting.lanes,
                    (Lane){ OUTERMOST, NO_ID, NO_ID, builder->state->tracks.at[i].by_time });

    uint64_t overlaps = 0;
    for (SliceId slice = 0; slice < nesting.slices->ts.count; slice++) {
        const TrackId track = nesting.slices->track.at[slice];
        if (!nesting.lanes.at[track].by_time) {
            place_by_depth(&nesting, track, slice);
        } else if (!try_track(&nesting, track, slice) && !try_abandoned(&nesting, track, slice)) {
            const Track *info = &builder->trace->tracks.at[track];
            const bool of_calls = info->kind == TRACK_CALLS && info->first == track;
            if (of_calls && try_rounded(&nesting, track, slice))
                continue;
            overlaps += of_calls;
            place_on_copy(&nesting, track, slice);
        }
    }
    column_free(&nesting.lanes);
    column_free(&nesting.open);
    builder_warn(builder, WARNING_NOTE, overlaps,
                 "slices overlap others without nesting; they have lanes of their own, and count "
                 "in the metric async-slices");
}

/* Moves sums that share a track with work to a copy of it, so that they are no one's caller. */
static void set_sums_apart(Builder *builder)
{
    Trace *trace = builder->trace;
    Slices *slices = &trace->slices;
    column_resize(&slices->role, slices->ts.count);
    bool *has_work = ALLOC(bool, trace->tracks.count);
    TrackId *copies = ALLOC(TrackId, trace->tracks.count);
    for (SliceId slice = 0; slice < slices->ts.count; slice++)
        has_work[slices->track.at[slice]] |= slices->role.at[slice] != SLICE_SUM;
    for (SliceId slice = 0; slice < slices->ts.count; slice++) {
        const TrackId track = slices->track.at[slice];
        if (slices->role.at[slice] != SLICE_SUM || !has_work[track])
            continue;
        if (!copies[track])
            copies[track] = builder_copy_track(builder, track);
        slices->track.at[slice] = copies[track];
        builder->state->tracks.at[track].by_time = true;
        builder->state->tracks.at[copies[track]].by_time = true;
    }
    free(has_work);
    free(copies);
}

static bool any_track_by_time(const BuilderState *state)
{
    for (size_t i = 0; i < state->tracks.count; i++)
        if (state->tracks.at[i].by_time)
            return true;
    return false;
}

typedef struct {
    Builder *builder;
    IdColumn order; /* empty if the slices came in order */
    unsigned jobs;
} Finish;

/* Finding parents takes one core, so the others sort what it does not look at meanwhile. */
static void finish_half(void *context, size_t half, unsigned worker)
{
    (void)worker;
    const Finish *finish = context;
    if (half == 0)
        find_parents(finish->builder);
    else
        slice_order_sort_details(finish->builder, &finish->order, MAX(finish->jobs, 2) - 1);
}

void builder_nest_slices(Builder *builder, unsigned jobs)
{
    Slices *slices = &builder->trace->slices;
    const size_t count = slices->ts.count;
    Finish finish = { .builder = builder, .jobs = jobs };
    if (slices->role.count)
        set_sums_apart(builder);
    finish.order = slice_order_sort_times(builder, jobs);
    column_resize(&slices->parent, count);
    column_resize(&slices->depth, count);
    if (finish.order.count)
        workers_run(jobs, 2, finish_half, &finish);
    else if (builder->state->parents_lost || any_track_by_time(builder->state))
        find_parents(builder);
    column_free(&finish.order);
    stored_pad(builder->trace, TRACE_SLICES);
}
