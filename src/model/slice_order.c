#include "model/slice_order.h"

#include <stdatomic.h>

#include "base/alloc.h"
#include "base/portions.h"
#include "base/sort_order.h"
#include "model/tables.h"

enum { FEW_TIES = 40 };

/* What orders slices that start together: `major` first, then `minor`. */
typedef struct {
    int64_t major, minor;
} Rank;

/* Slices that were nested as they came keep their order; the rest follow, the longest first. */
static inline Rank rank_of(const Builder *builder, SliceId slice)
{
    const Slices *slices = &builder->trace->slices;
    const TrackState *track = &builder->state->tracks.at[slices->track.at[slice]];
    if (!track->by_time)
        return (Rank){ INT64_MIN, slice };
    const int64_t dur = slices->dur.at[slice];
    if (!dur && slice < slices->depth.count && slices->depth.at[slice] == DEPTH_OF_FORERUNNER)
        return (Rank){ INT64_MIN, slice };
    return (Rank){ dur == UNFINISHED ? INT64_MIN + 1 : -dur,
                   track->children_first ? -(int64_t)slice : slice };
}

static inline bool precedes(Rank a, Rank b)
{
    return (a.major < b.major) | ((a.major == b.major) & (a.minor < b.minor));
}

typedef struct {
    const Builder *builder;
    _Atomic bool has_failed;
} OrderCheck;

static void check_order(void *context, Portion portion)
{
    OrderCheck *check = context;
    const Builder *builder = check->builder;
    const int64_t *ts = builder->trace->slices.ts.at;
    for (SliceId slice = (SliceId)MAX(portion.first, 1); slice < portion.end; slice++) {
        if (ts[slice] <= ts[slice - 1] &&
            (ts[slice] < ts[slice - 1] ||
             precedes(rank_of(builder, slice), rank_of(builder, slice - 1)))) {
            check->has_failed = true;
            return;
        }
    }
}

/* The rows ascend, so those with a negative minor go before all earlier ones and the others after:
 * they are laid out from the middle, and then need only a stable sort. */
static void break_large_tie(const Builder *builder, uint32_t *rows, size_t count)
{
    IntColumn majors = { 0 };
    IdColumn slices = { 0 };
    column_reserve(&majors, 2 * count);
    column_reserve(&slices, 2 * count);
    size_t first = count, end = count;
    for (size_t i = 0; i < count; i++) {
        const Rank rank = rank_of(builder, rows[i]);
        const size_t place = rank.minor < 0 ? --first : end++;
        majors.at[place] = rank.major;
        slices.at[place] = rows[i];
    }
    IdColumn order = sort_order(majors.at + first, count, 1);
    for (size_t i = 0; i < count; i++)
        rows[i] = slices.at[first + order.at[i]];
    column_free(&order);
    column_free(&majors);
    column_free(&slices);
}

/* Among a few, counting those that precede each is quicker than branches that go either way. */
static void break_tie(const void *builder, uint32_t *rows, size_t count)
{
    if (count > FEW_TIES) {
        break_large_tie(builder, rows, count);
        return;
    }
    Rank ranks[FEW_TIES];
    for (size_t i = 0; i < count; i++)
        ranks[i] = rank_of(builder, rows[i]);
    for (size_t i = 0; i < count; i++) {
        size_t place = 0;
        for (size_t other = 0; other < count; other++)
            place += precedes(ranks[other], ranks[i]);
        rows[place] = (uint32_t)llabs(ranks[i].minor);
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

static void sort_slices(Builder *builder, TieBreaker ties, unsigned jobs)
{
    Slices *slices = &builder->trace->slices;
    column_free(&slices->parent);
    IdColumn order = sort_order_with(slices->ts.at, slices->ts.count, ties, jobs);
    stored_reorder(builder->trace, TRACE_SLICES, &order, jobs);
    renumber_flows(builder->state, &order);
    column_free(&order);
}

bool slice_order_sort(Builder *builder, unsigned jobs)
{
    OrderCheck check = { builder, false };
    portions_run(portions_fine(builder->trace->slices.ts.count, 0, jobs), check_order, &check);
    if (check.has_failed)
        sort_slices(builder, (TieBreaker){ break_tie, builder }, jobs);
    return check.has_failed;
}

void slice_order_presort(Builder *builder, unsigned jobs)
{
    sort_slices(builder, (TieBreaker){ 0 }, jobs);
}
