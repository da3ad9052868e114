/* One pass gathers the slices of the stacks that are worth a look, and notes the long ones. Those
 * from which the usual length is told are then drawn from the first. */
#include "analysis/findings/repeats.h"
#include "analysis/android/marks.h"

#include <stdlib.h>

#include "analysis/calls/stack_map.h"
#include "analysis/calls/weigh.h"
#include "analysis/quantile.h"
#include "analysis/timeline/series.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "base/workers.h"

enum {
    LEAST_COUNT = 20,
    LEAST_LENGTH = 5000000, /* of an outlier */
    PIECE = 1 << 18,
    DRAWN = 256,
    LOOK_BACK = 256,
    MOST_SPREAD = 4, /* the 90th percentile, in medians */
    FAR = 4,         /* an outlier, in 90th percentiles */

    /* With more slices than this, only the stacks of about so many of the longest get a look. */
    MANY_SLICES = 1 << 19,
    LONGEST_SLICES = 512,
};

typedef struct {
    SliceId slice;
    StackId stack;
} Instance;

/* What a stretch of the slices holds of the wanted stacks, in the selection. */
typedef struct {
    COLUMN(Instance) chosen, long_ones;
} Piece;

typedef struct {
    const CallTree *tree;
    const Trace *trace;
    ByteColumn wanted;  /* by stack */
    IdColumn counts;    /* by stack */
    IdColumn positions; /* by stack: in `repeats`, plus 1 */
    Piece *pieces, all;
    Repeats repeats;
} Search;

static void piece_free(Piece *piece)
{
    column_free(&piece->chosen);
    column_free(&piece->long_ones);
}

/* Instants and slices that never ended have no length to compare. */
static inline bool is_chosen(const Search *search, SliceId slice)
{
    const Slices *slices = &search->trace->slices;
    const Scope *scope = &search->tree->scope;
    const int64_t ts = slices->ts.at[slice], dur = slices->dur.at[slice];
    return dur > 0 && ((scope->all_time && scope->all_threads) ||
                       intervals_touch(scope_track(scope, slices->track.at[slice]), ts, ts + dur));
}

/* Slices with a role have rules of their own, or are expected to vary; so are frames. */
static bool is_plain_work(const Search *search, SliceId slice)
{
    const Trace *trace = search->trace;
    const TrackKind kind = trace->tracks.at[trace->slices.track.at[slice]].kind;
    return (kind == TRACK_CALLS || kind == TRACK_ASYNC) &&
           trace_slice_role(trace, slice) == SLICE_WORK && !slice_is_within_frame(trace, slice) &&
           !stack_is_dropped(&search->tree->map->dropped, trace->index.slice_stack.at[slice]);
}

/* The index knows the longest of each block of slices, and of each block of those. */
static void want_longest(Search *search)
{
    const TraceIndex *index = &search->trace->index;
    const Peak *blocks = index->lanes.peaks.tree.at;
    const size_t count = (index->lanes.rows.count + PEAK_BLOCK - 1) / PEAK_BLOCK;
    IntColumn keys = { 0 };
    for (size_t i = 0; i < count / PEAK_BLOCK; i++)
        column_push(&keys, (int64_t)blocks[count + i].key);
    const unsigned percent = (unsigned)MAX(100 * (size_t)LONGEST_SLICES / keys.count, 1);
    const int64_t key = quantile(keys.at, keys.count, 100 - percent);
    const uint64_t least = (uint64_t)MAX(key, LEAST_LENGTH);
    for (size_t i = 0; i < count; i++)
        if (blocks[i].key >= least)
            search->wanted.at[index->slice_stack.at[index->lanes.rows.at[blocks[i].position]]] =
                true;
    column_free(&keys);
}

static void want_stacks(Search *search)
{
    const Scope *scope = &search->tree->scope;
    column_resize(&search->wanted, search->trace->stacks.parent.count);
    if (search->trace->slices.dur.count > MANY_SLICES && scope->all_time && scope->all_threads)
        want_longest(search);
    else
        memset(search->wanted.at, true, search->wanted.count);
}

static void scan_piece(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const Search *search = context;
    const Trace *trace = search->trace;
    const uint32_t *stacks = trace->index.slice_stack.at;
    const uint8_t *wanted = search->wanted.at;
    const SliceId end = (SliceId)MIN((index + 1) * PIECE, trace->slices.dur.count);
    Piece piece = { 0 };
    for (SliceId slice = (SliceId)(index * PIECE); slice < end; slice++) {
        if (!wanted[stacks[slice]] || !is_chosen(search, slice))
            continue;
        column_push(&piece.chosen, ((Instance){ slice, stacks[slice] }));
        if (trace->slices.dur.at[slice] >= LEAST_LENGTH && is_plain_work(search, slice))
            column_push(&piece.long_ones, *column_last(&piece.chosen));
    }
    search->pieces[index] = piece;
}

static void scan_slices(Search *search)
{
    const size_t count = (search->trace->slices.dur.count + PIECE - 1) / PIECE;
    search->pieces = ALLOC(Piece, count);
    workers_run(search->tree->profile->jobs, count, scan_piece, search);
    for (Piece *piece = search->pieces; piece < search->pieces + count; piece++) {
        column_append(&search->all.chosen, piece->chosen.at, piece->chosen.count);
        column_append(&search->all.long_ones, piece->long_ones.at, piece->long_ones.count);
        piece_free(piece);
    }
    free(search->pieces);
}

static void count_slices(Search *search)
{
    for (size_t i = 0; i < search->all.chosen.count; i++)
        search->counts.at[search->all.chosen.at[i].stack]++;
    for (size_t i = 0; i < search->all.long_ones.count; i++) {
        const StackId stack = search->all.long_ones.at[i].stack;
        if (search->counts.at[stack] >= LEAST_COUNT && !search->positions.at[stack]) {
            column_push(&search->repeats, (Repeat){ stack, .count = search->counts.at[stack] });
            search->positions.at[stack] = (uint32_t)search->repeats.count;
        }
    }
}

static Repeat *repeat_of(const Search *search, StackId stack)
{
    const uint32_t position = search->positions.at[stack];
    return position ? &search->repeats.at[position - 1] : NULL;
}

/* By a hash, because every nth could keep step with a pattern in the program. */
static void draw_slices(Search *search)
{
    for (size_t i = 0; i < search->all.chosen.count; i++) {
        const SliceId slice = search->all.chosen.at[i].slice;
        Repeat *repeat = repeat_of(search, search->all.chosen.at[i].stack);
        if (repeat && map_hash(slice, 0) * repeat->count >> 32 < DRAWN)
            column_push(&repeat->usual, slice);
    }
}

static void find_limit(Repeat *repeat, const Trace *trace)
{
    repeat->limit = INT64_MAX;
    if (!repeat->usual.count)
        return;
    IntColumn lengths = { 0 };
    for (size_t i = 0; i < repeat->usual.count; i++)
        column_push(&lengths, trace->slices.dur.at[repeat->usual.at[i]]);
    repeat->median = quantile(lengths.at, lengths.count, 50);
    repeat->p90 = quantile(lengths.at, lengths.count, 90);
    if (repeat->p90 / MOST_SPREAD <= repeat->median)
        repeat->limit = MAX(saturating_multiply(repeat->p90, FAR), LEAST_LENGTH);
    repeat->usual.count = 0;
    for (size_t i = 0; i < lengths.count; i++)
        if (lengths.at[i] <= repeat->p90)
            repeat->usual.at[repeat->usual.count++] = repeat->usual.at[i];
    column_free(&lengths);
}

/* Until its track has seen a usual one, a slice is still warming up. */
static bool follows_usual_one(const Trace *trace, const Repeat *repeat, SliceId slice)
{
    const Slices *slices = &trace->slices;
    const Series lane = series_of_lane(trace, slices->track.at[slice], slices->depth.at[slice]);
    uint32_t position = series_find(&lane, slice);
    for (int seen = 0; position > lane.first && seen < LOOK_BACK; seen++) {
        const SliceId earlier = series_row(&lane, --position);
        if (trace->index.slice_stack.at[earlier] == repeat->stack &&
            slices->dur.at[earlier] < repeat->limit)
            return true;
    }
    return false;
}

static bool is_inside_outlier(const Search *search, SliceId slice)
{
    const Slices *slices = &search->trace->slices;
    while ((slice = slices->parent.at[slice]) != NO_ID) {
        const Repeat *outer = repeat_of(search, search->trace->index.slice_stack.at[slice]);
        if (outer && slices->dur.at[slice] >= outer->limit)
            return true;
    }
    return false;
}

static void gather_outliers(Search *search)
{
    const int64_t *lengths = search->trace->slices.dur.at;
    for (size_t i = 0; i < search->all.long_ones.count; i++) {
        const SliceId slice = search->all.long_ones.at[i].slice;
        Repeat *repeat = repeat_of(search, search->all.long_ones.at[i].stack);
        if (!repeat || repeat->limit == INT64_MAX || lengths[slice] < repeat->limit ||
            is_inside_outlier(search, slice) || !follows_usual_one(search->trace, repeat, slice))
            continue;
        if (!repeat->outliers.count || lengths[slice] > lengths[repeat->longest])
            repeat->longest = slice;
        column_push(&repeat->outliers, slice);
        repeat->excess = saturating_add(repeat->excess, lengths[slice] - repeat->median);
    }
}

static int compare_repeats(const void *first, const void *second)
{
    const Repeat *a = first, *b = second;
    return a->excess != b->excess ? (a->excess < b->excess) - (a->excess > b->excess)
                                  : (a->stack > b->stack) - (a->stack < b->stack);
}

static void keep_those_with_outliers(Repeats *repeats)
{
    qsort(repeats->at, repeats->count, sizeof *repeats->at, compare_repeats);
    for (; repeats->count && !column_last(repeats)->outliers.count; repeats->count--)
        column_free(&column_last(repeats)->usual);
}

Repeats repeats_find(const CallTree *tree, const Progress *progress)
{
    Search search = { .tree = tree, .trace = tree->profile->trace };
    column_resize(&search.counts, search.trace->stacks.parent.count);
    column_resize(&search.positions, search.trace->stacks.parent.count);
    want_stacks(&search);
    scan_slices(&search);
    count_slices(&search);
    if (search.repeats.count) {
        if (!progress_cancelled(progress))
            draw_slices(&search);
        for (size_t i = 0; i < search.repeats.count; i++)
            find_limit(&search.repeats.at[i], search.trace);
        gather_outliers(&search);
        keep_those_with_outliers(&search.repeats);
    }
    column_free(&search.wanted);
    column_free(&search.counts);
    column_free(&search.positions);
    piece_free(&search.all);
    return search.repeats;
}

void repeats_free(Repeats *repeats)
{
    for (size_t i = 0; i < repeats->count; i++) {
        column_free(&repeats->at[i].usual);
        column_free(&repeats->at[i].outliers);
    }
    column_free(repeats);
}
