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
#include "base/portions.h"

enum {
    LEAST_COUNT = 20,
    LEAST_LENGTH = 5000000, /* of an outlier */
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

typedef COLUMN(Instance) Instances;

/* What a portion of the slices holds of the wanted stacks, in the selection. */
typedef struct {
    Instances chosen;    /* later, only those that were drawn */
    Instances long_ones; /* later, only the outliers */
} Piece;

typedef struct {
    const CallTree *tree;
    const Trace *trace;
    ByteColumn wanted;  /* by stack */
    IdColumn counts;    /* by stack */
    IdColumn positions; /* by stack: in `repeats`, plus 1 */
    Portions portions;
    Piece *pieces;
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

static void scan_piece(void *context, Portion portion)
{
    const Search *search = context;
    const Trace *trace = search->trace;
    const uint32_t *stacks = trace->index.slice_stack.at;
    const uint8_t *wanted = search->wanted.at;
    Piece piece = { 0 };
    SliceId batch[PORTION_GRAIN];
    for (size_t first = portion.first; first < portion.end; first += PORTION_GRAIN) {
        size_t count = 0;
        for (size_t slice = first; slice < MIN(first + PORTION_GRAIN, portion.end); slice++) {
            batch[count] = (SliceId)slice;
            count += wanted[stacks[slice]];
        }
        for (const SliceId *slice = batch; slice < batch + count; slice++) {
            if (!is_chosen(search, *slice))
                continue;
            column_push(&piece.chosen, ((Instance){ *slice, stacks[*slice] }));
            if (trace->slices.dur.at[*slice] >= LEAST_LENGTH && is_plain_work(search, *slice))
                column_push(&piece.long_ones, *column_last(&piece.chosen));
        }
    }
    search->pieces[portion.index] = piece;
}

#define EACH_INSTANCE(each, search, list)                                \
    for (const Piece *piece_ = (search)->pieces;                         \
         piece_ < (search)->pieces + (search)->portions.count; piece_++) \
        for (const Instance *each = piece_->list.at;                     \
             each && each < piece_->list.at + piece_->list.count; each++)

static void count_slices(Search *search)
{
    EACH_INSTANCE (each, search, chosen)
        search->counts.at[each->stack]++;
    EACH_INSTANCE (each, search, long_ones) {
        const StackId stack = each->stack;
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
static void keep_drawn(void *context, Portion portion)
{
    const Search *search = context;
    Instances *chosen = &search->pieces[portion.index].chosen;
    size_t kept = 0;
    for (size_t i = 0; i < chosen->count; i++) {
        const Instance each = chosen->at[kept] = chosen->at[i];
        const Repeat *repeat = repeat_of(search, each.stack);
        kept += repeat && map_hash(each.slice, 0) * repeat->count >> 32 < DRAWN;
    }
    chosen->count = kept;
}

static void draw_slices(Search *search)
{
    portions_run(search->portions, keep_drawn, search);
    EACH_INSTANCE (each, search, chosen)
        column_push(&repeat_of(search, each->stack)->usual, each->slice);
}

static void find_limit(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const Search *search = context;
    const Trace *trace = search->trace;
    Repeat *repeat = &search->repeats.at[index];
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

static void keep_outliers(void *context, Portion portion)
{
    const Search *search = context;
    Instances *long_ones = &search->pieces[portion.index].long_ones;
    size_t kept = 0;
    for (size_t i = 0; i < long_ones->count; i++) {
        const Instance each = long_ones->at[kept] = long_ones->at[i];
        const Repeat *repeat = repeat_of(search, each.stack);
        kept += repeat && repeat->limit != INT64_MAX &&
                search->trace->slices.dur.at[each.slice] >= repeat->limit &&
                !is_inside_outlier(search, each.slice) &&
                follows_usual_one(search->trace, repeat, each.slice);
    }
    long_ones->count = kept;
}

static void gather_outliers(Search *search)
{
    const int64_t *lengths = search->trace->slices.dur.at;
    portions_run(search->portions, keep_outliers, search);
    EACH_INSTANCE (each, search, long_ones) {
        const SliceId slice = each->slice;
        Repeat *repeat = repeat_of(search, each->stack);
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
    search.portions = portions_fine(search.trace->slices.ts.count, 0, tree->profile->jobs);
    search.pieces = ALLOC(Piece, search.portions.count);
    portions_run(search.portions, scan_piece, &search);
    count_slices(&search);
    if (search.repeats.count) {
        if (!progress_cancelled(progress))
            draw_slices(&search);
        workers_run(search.portions.count > 1 ? search.portions.jobs : 1, search.repeats.count,
                    find_limit, &search);
        gather_outliers(&search);
        keep_those_with_outliers(&search.repeats);
    }
    column_free(&search.wanted);
    column_free(&search.counts);
    column_free(&search.positions);
    for (size_t i = 0; i < search.portions.count; i++)
        piece_free(&search.pieces[i]);
    free(search.pieces);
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
