/* Puts slices in time order and finds their parents. One that overlaps another without nesting in
 * it moves to a copy of its track. */
#include "base/alloc.h"
#include "base/sort.h"
#include "model/builder_state.h"

/* How many copies of a track a slice tries in order, before it tries one more in rotation. This
 * keeps few overlaps on few lanes, and very many from taking quadratic time. */
enum { COPIES_TRIED = 8 };

static int64_t end_of(const Slices *slices, SliceId slice)
{
    const int64_t dur = slices->dur.at[slice];
    return dur == UNFINISHED ? INT64_MAX : slices->ts.at[slice] + dur;
}

/* Orders slices that start together so that parents come first. */
static int compare_tied(const void *left, const void *right, void *context)
{
    const Builder *builder = context;
    const Slices *slices = &builder->trace->slices;
    const SliceId a = *(const SliceId *)left, b = *(const SliceId *)right;
    const TrackState *track_a = &builder->state->tracks.at[slices->track.at[a]];
    const TrackState *track_b = &builder->state->tracks.at[slices->track.at[b]];
    if (track_a->by_time != track_b->by_time)
        return track_a->by_time ? 1 : -1;
    /* As an unsigned number, UNFINISHED is the longest. */
    const uint64_t dur_a = (uint64_t)slices->dur.at[a], dur_b = (uint64_t)slices->dur.at[b];
    if (track_a->by_time && dur_a != dur_b)
        return dur_a > dur_b ? -1 : 1;
    const int64_t rank_a = track_a->by_time && track_a->children_first ? -(int64_t)a : a;
    const int64_t rank_b = track_b->by_time && track_b->children_first ? -(int64_t)b : b;
    return (rank_a > rank_b) - (rank_a < rank_b);
}

static bool is_in_order(Builder *builder)
{
    const IntColumn *ts = &builder->trace->slices.ts;
    for (SliceId before = 0, slice = 1; slice < ts->count; before = slice++)
        if (ts->at[slice] <= ts->at[before] &&
            (ts->at[slice] < ts->at[before] || compare_tied(&before, &slice, builder) > 0))
            return false;
    return true;
}

/* `ts` is already in the new order, and the other columns are not. */
static void break_ties(Builder *builder, IdColumn *order)
{
    const int64_t *ts = builder->trace->slices.ts.at;
    for (size_t first = 0, end; first < order->count; first = end) {
        for (end = first + 1; end < order->count && ts[end] == ts[first];)
            end++;
        if (end - first > 1)
            qsort_r(order->at + first, end - first, sizeof *order->at, compare_tied, builder);
    }
}

static void renumber_flows(BuilderState *state, const IdColumn *order)
{
    if (!state->flows.count)
        return;
    IdColumn new_ids = { 0 };
    column_resize(&new_ids, order->count);
    for (SliceId slice = 0; slice < order->count; slice++)
        new_ids.at[order->at[slice]] = slice;
    for (size_t i = 0; i < state->flows.count; i++) {
        FlowEnd *ends[] = { &state->flows.at[i].out, &state->flows.at[i].in };
        for (size_t side = 0; side < COUNT_OF(ends); side++)
            if (ends[side]->binding == FLOW_AT_SLICE && ends[side]->id != NO_ID)
                ends[side]->id = new_ids.at[ends[side]->id];
    }
    column_free(&new_ids);
}

static void sort_slices(Builder *builder, unsigned jobs)
{
    Slices *slices = &builder->trace->slices;
    column_free(&slices->parent);
    IdColumn order = sort_order(slices->ts.at, slices->ts.count, jobs);
    sort_apply(&slices->ts, &order);
    break_ties(builder, &order);
    sort_apply(&slices->dur, &order);
    sort_apply(&slices->track, &order);
    sort_apply(&slices->name, &order);
    sort_apply(&slices->category, &order);
    sort_apply(&slices->depth, &order);
    sort_apply(&slices->args, &order);
    sort_apply(&slices->thread_ts, &order);
    sort_apply(&slices->thread_dur, &order);
    renumber_flows(builder->state, &order);
    column_free(&order);
}

/* A track while its slices are placed. */
typedef struct {
    SliceId last;    /* the latest one; those that may still be open are it and its ancestors */
    TrackId next;    /* the copy for what does not fit here */
    TrackId rotated; /* the copy that was last tried in rotation */
} Lane;

typedef struct {
    Builder *builder;
    Slices *slices;
    COLUMN(Lane) lanes;
} Nesting;

static void adopt(Nesting *nesting, TrackId track, SliceId slice, SliceId parent)
{
    Slices *slices = nesting->slices;
    slices->track.at[slice] = track;
    slices->parent.at[slice] = parent;
    slices->depth.at[slice] = parent == NO_ID ? 0 : (uint16_t)(slices->depth.at[parent] + 1);
    nesting->lanes.at[track].last = slice;
}

static void place_by_depth(Nesting *nesting, TrackId track, SliceId slice)
{
    const Slices *slices = nesting->slices;
    SliceId parent = nesting->lanes.at[track].last;
    while (parent != NO_ID && slices->depth.at[parent] >= slices->depth.at[slice])
        parent = slices->parent.at[parent];
    adopt(nesting, track, slice, parent);
}

/* A slice that starts where another ends follows it, but two instants at one time nest. */
static inline bool try_track(Nesting *nesting, TrackId track, SliceId slice)
{
    const Slices *slices = nesting->slices;
    const int64_t start = slices->ts.at[slice], end = end_of(slices, slice);
    SliceId parent = nesting->lanes.at[track].last;
    while (parent != NO_ID && end_of(slices, parent) <= start && slices->ts.at[parent] != end)
        parent = slices->parent.at[parent];
    nesting->lanes.at[track].last = parent;
    if (parent != NO_ID &&
        (end > end_of(slices, parent) || slices->depth.at[parent] == MAX_SLICE_DEPTH))
        return false;
    adopt(nesting, track, slice, parent);
    return true;
}

static TrackId insert_copy(Nesting *nesting, TrackId after)
{
    const TrackId copy = builder_copy_track(nesting->builder, after);
    const Lane lane = { NO_ID, nesting->lanes.at[after].next, NO_ID };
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
    adopt(nesting, copy, slice, NO_ID);
}

static void find_parents(Builder *builder)
{
    Nesting nesting = { builder, &builder->trace->slices, { { 0 } } };
    for (size_t i = 0; i < builder->trace->tracks.count; i++)
        column_push(&nesting.lanes, (Lane){ NO_ID, NO_ID, NO_ID });

    uint64_t overlaps = 0;
    for (SliceId slice = 0; slice < nesting.slices->ts.count; slice++) {
        const TrackId track = nesting.slices->track.at[slice];
        if (!builder->state->tracks.at[track].by_time) {
            place_by_depth(&nesting, track, slice);
        } else if (!try_track(&nesting, track, slice)) {
            overlaps += builder->trace->tracks.at[track].kind == TRACK_CALLS;
            place_on_copy(&nesting, track, slice);
        }
    }
    column_free(&nesting.lanes);
    builder_warn(builder, WARNING_NOTE, overlaps,
                 "slices overlap others without nesting; they have lanes of their own, and count "
                 "in the metric async-slices");
}

static bool any_track_by_time(const BuilderState *state)
{
    for (size_t i = 0; i < state->tracks.count; i++)
        if (state->tracks.at[i].by_time)
            return true;
    return false;
}

void builder_nest_slices(Builder *builder, unsigned jobs)
{
    Slices *slices = &builder->trace->slices;
    const size_t count = slices->ts.count;
    const bool in_order = is_in_order(builder);
    if (!in_order)
        sort_slices(builder, jobs);

    column_resize(&slices->category, count);
    column_resize(&slices->args, count);
    column_resize(&slices->parent, count);
    column_resize(&slices->depth, count);
    if (slices->thread_ts.count) {
        column_resize(&slices->thread_ts, count);
        column_resize(&slices->thread_dur, count);
    }
    if (!in_order || builder->state->parents_lost || any_track_by_time(builder->state))
        find_parents(builder);
}
