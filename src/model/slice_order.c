#include "model/slice_order.h"

#include <stdatomic.h>

#include "base/alloc.h"
#include "base/portions.h"
#include "base/sort.h"
#include "model/tables.h"

enum { FEW_TIES = 24 };

/* What orders slices that start together: `major` first, then `minor`. */
typedef struct {
    uint64_t major;
    int64_t minor;
} Rank;

/* Slices that were nested as they came keep their order; the rest follow, the longest first. */
static inline Rank rank_of(const Builder *builder, SliceId slice)
{
    const Slices *slices = &builder->trace->slices;
    const TrackState *track = &builder->state->tracks.at[slices->track.at[slice]];
    if (!track->by_time)
        return (Rank){ 0, slice };
    const int64_t dur = slices->dur.at[slice];
    if (!dur && slice < slices->depth.count && slices->depth.at[slice] == DEPTH_OF_FORERUNNER)
        return (Rank){ 0, slice };
    return (Rank){ dur == UNFINISHED ? 1 : UINT64_MAX - (uint64_t)dur,
                   track->children_first ? -(int64_t)slice : slice };
}

static inline bool precedes(Rank a, Rank b)
{
    return a.major < b.major || (a.major == b.major && a.minor < b.minor);
}

static int compare_ranks(const void *left, const void *right)
{
    const Rank *a = left, *b = right;
    return precedes(*b, *a) - precedes(*a, *b);
}

static void sort_ranks(Rank *ranks, size_t count)
{
    if (count > FEW_TIES) {
        qsort(ranks, count, sizeof *ranks, compare_ranks);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        const Rank moving = ranks[i];
        size_t at = i;
        for (; at && precedes(moving, ranks[at - 1]); at--)
            ranks[at] = ranks[at - 1];
        ranks[at] = moving;
    }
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

/* `ts` is already in the new order, and the other columns are not. */
typedef struct {
    const Builder *builder;
    IdColumn *order;
} Ties;

/* Sorts the groups of equal times that begin in a portion. */
static void break_ties(void *context, Portion portion)
{
    const Ties *ties = context;
    const int64_t *ts = ties->builder->trace->slices.ts.at;
    uint32_t *rows = ties->order->at;
    const size_t count = ties->order->count, last = portion.end;
    COLUMN(Rank) ranks = { 0 };
    size_t first = portion.first;
    while (first && first < last && ts[first] == ts[first - 1])
        first++;
    for (size_t end; first < last; first = end) {
        for (end = first + 1; end < count && ts[end] == ts[first];)
            end++;
        if (end - first == 1)
            continue;
        ranks.count = 0;
        for (size_t i = first; i < end; i++)
            column_push(&ranks, rank_of(ties->builder, rows[i]));
        sort_ranks(ranks.at, ranks.count);
        for (size_t i = first; i < end; i++)
            rows[i] = (uint32_t)llabs(ranks.at[i - first].minor);
    }
    column_free(&ranks);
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

bool slice_order_sort(Builder *builder, unsigned jobs)
{
    Slices *slices = &builder->trace->slices;
    const Portions portions = portions_of(slices->ts.count, 0, jobs);
    OrderCheck check = { builder, false };
    portions_run(portions, check_order, &check);
    if (!check.has_failed)
        return false;
    column_free(&slices->parent);
    IdColumn order = sort_order(slices->ts.at, slices->ts.count, jobs);
    sort_apply_all(&SORTED(&slices->ts), 1, &order, jobs);
    portions_run(portions, break_ties, &(Ties){ builder, &order });
    stored_reorder(builder->trace, TRACE_SLICES, COL_ORDERS, 0, &order, jobs);
    renumber_flows(builder->state, &order);
    column_free(&order);
    return true;
}
