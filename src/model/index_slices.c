/* Gives each slice a stack, and adds up what stacks and threads weigh. Each core grows a tree of
 * stacks from one portion of the slices. The trees are then joined in pairs, later into earlier,
 * which numbers the stacks as one core would. */
#include "base/portions.h"
#include "base/sort.h"
#include "model/index_keys.h"
#include "model/index_totals.h"

enum { BATCH = PORTION_GRAIN, LOOK_AHEAD = 12, FEW_TRACKS = 2048 };

/* A stack serves a single metric. */
typedef struct {
    StackId parent;
    LocationId location;
    MetricId metric;
} Branch;

/* Its stacks count from the first id that the trace has not used. */
typedef struct {
    StackId first;
    COLUMN(Branch) branches;
    COLUMN(Sum) sums; /* children included */
    Map known;
} Tree;

static inline uint64_t frame_of(Branch branch)
{
    return (uint64_t)branch.parent << 32 | branch.location;
}

static StackId append_branch(Tree *tree, Branch branch)
{
    const size_t stack = tree->first + tree->branches.count;
    if (stack >= NO_ID)
        exhausted("more than %u distinct stacks", NO_ID);
    column_push(&tree->branches, branch);
    column_push(&tree->sums, (Sum){ 0 });
    return (StackId)stack;
}

static inline StackId tree_stack(Tree *tree, Branch branch)
{
    StackId stack = map_get(&tree->known, frame_of(branch), branch.metric);
    if (stack == NO_ID) {
        stack = append_branch(tree, branch);
        map_put(&tree->known, frame_of(branch), branch.metric, stack);
    }
    return stack;
}

static void tree_free(Tree *tree)
{
    column_free(&tree->branches);
    column_free(&tree->sums);
    map_free(&tree->known);
}

/* ---- One portion ---- */

typedef struct {
    const Trace *trace;
    Portion portion;
    Tree tree;
    Sum *by_track;
    Map inherited;    /* by slice before the portion: its stack in this tree */
    IdColumn waiting; /* such slices whose stacks come next, the outermost last */
    IdColumn moved;   /* by its stack: that of the tree which it joined, if any */
} Grower;

static inline Branch branch_of(const Trace *trace, SliceId slice, StackId parent)
{
    return (Branch){ parent, trace->name_locations.at[trace->slices.name.at[slice]],
                     trace->tracks.at[trace->slices.track.at[slice]].metric };
}

static StackId inherited_stack(Grower *self, SliceId slice)
{
    const SliceId *parents = self->trace->slices.parent.at;
    for (; slice != NO_ID && map_get(&self->inherited, slice, 0) == NO_ID; slice = parents[slice])
        column_push(&self->waiting, slice);
    StackId stack = slice == NO_ID ? EMPTY_STACK : map_get(&self->inherited, slice, 0);
    while (self->waiting.count) {
        slice = self->waiting.at[--self->waiting.count];
        stack = tree_stack(&self->tree, branch_of(self->trace, slice, stack));
        map_put(&self->inherited, slice, 0, stack);
    }
    return stack;
}

static inline Branch find_branch(Grower *self, SliceId slice)
{
    const Trace *trace = self->trace;
    const SliceId parent = trace->slices.parent.at[slice];
    return branch_of(trace, slice,
                     parent == NO_ID                ? EMPTY_STACK
                     : parent < self->portion.first ? inherited_stack(self, parent)
                                                    : trace->index.slice_stack.at[parent]);
}

/* Among thousands of tracks, a parent lies far back. */
static inline __attribute__((always_inline)) void prefetch_branch(const Grower *self, SliceId slice)
{
    const Trace *trace = self->trace;
    const SliceId parent = trace->slices.parent.at[slice];
    __builtin_prefetch(&trace->tracks.at[trace->slices.track.at[slice]].metric);
    __builtin_prefetch(&trace->index.slice_stack.at[MIN(parent, slice)]);
    if (parent < self->portion.first)
        map_prefetch(&self->inherited, parent, 0);
}

/* Orders a batch by generation within it, and lists where each ends. A slice's look-up needs its
 * parent's result, so in time order each cache miss would wait for the one before. */
static void order_batch(const Trace *trace, size_t first, size_t count, uint16_t *order,
                        uint16_t *ends)
{
    uint16_t generations[BATCH + 1]; /* from 1; the last stands for all slices before the batch */
    generations[BATCH] = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t parent = trace->slices.parent.at[first + i] - first;
        generations[i] = (uint16_t)(generations[parent < i ? parent : BATCH] + 1);
        ends[generations[i]]++;
    }
    for (size_t i = 1; i < count && ends[i]; i++)
        ends[i] = (uint16_t)(ends[i] + ends[i - 1]);
    for (size_t i = 0; i < count; i++)
        order[ends[generations[i] - 1]++] = (uint16_t)i;
}

static void stack_generation(Grower *self, size_t first, const uint16_t *members, size_t count)
{
    Tree *tree = &self->tree;
    Branch branches[BATCH];
    for (size_t i = 0; i < count; i++) {
        branches[i] = find_branch(self, (SliceId)(first + members[i]));
        map_prefetch(&tree->known, frame_of(branches[i]), branches[i].metric);
    }
    for (size_t i = 0; i < count; i++) {
        const StackId stack = tree_stack(tree, branches[i]);
        self->trace->index.slice_stack.at[first + members[i]] = stack;
        __builtin_prefetch(&tree->sums.at[stack - tree->first]);
    }
}

static void grow_batch(Grower *self, size_t first, size_t count)
{
    const Trace *trace = self->trace;
    uint16_t order[BATCH], ends[BATCH + 1] = { 0 };
    order_batch(trace, first, count, order, ends);
    for (size_t slice = first; trace->tracks.count > FEW_TRACKS && slice < first + count; slice++)
        prefetch_branch(self, (SliceId)slice);
    for (size_t done = 0, generation = 0; done < count; done = ends[generation++])
        stack_generation(self, first, order + done, ends[generation] - done);

    for (size_t slice = first; slice < first + count; slice++) {
        const int64_t length = (int64_t)slice_key(trace, (SliceId)slice);
        sum_add(&self->tree.sums.at[trace->index.slice_stack.at[slice] - self->tree.first],
                (Sum){ length, 1 });
        sum_add(&self->by_track[trace->slices.track.at[slice]],
                (Sum){ trace->slices.depth.at[slice] ? 0 : length, 1 });
    }
}

/* ---- All portions ---- */

typedef struct {
    Trace *trace;
    Portions portions;
    Grower *growers;
    size_t step; /* how many portions each tree has joined */
} Forest;

static void grow_tree(void *context, Portion portion)
{
    const Forest *forest = context;
    const Trace *trace = forest->trace;
    Grower grower = { trace, portion, .tree.first = (StackId)trace->stacks.parent.count,
                      .by_track = ALLOC(Sum, trace->tracks.count) };
    for (size_t first = portion.first; first < portion.end; first += BATCH)
        grow_batch(&grower, first, MIN((size_t)BATCH, portion.end - first));
    map_free(&grower.inherited);
    column_free(&grower.waiting);
    forest->growers[portion.index] = grower;
}

static inline Branch moved_branch(const Tree *tree, size_t index, const IdColumn *moved)
{
    Branch branch = tree->branches.at[index];
    if (branch.parent != EMPTY_STACK)
        branch.parent = moved->at[branch.parent - tree->first];
    return branch;
}

/* Consumes `from`, and returns its stacks' new ids. What the last join adds is never looked up. */
static IdColumn join_trees(Tree *into, Tree *from, bool is_last)
{
    IdColumn moved = { 0 };
    map_free(&from->known);
    column_resize(&moved, from->branches.count);
    for (size_t i = 0; i < moved.count; i++) {
        const Branch later = moved_branch(from, MIN(i + LOOK_AHEAD, moved.count - 1), &moved);
        map_prefetch(&into->known, frame_of(later), later.metric);
        const Branch branch = moved_branch(from, i, &moved);
        const StackId stack = is_last ? map_get(&into->known, frame_of(branch), branch.metric)
                                      : tree_stack(into, branch);
        moved.at[i] = stack == NO_ID ? append_branch(into, branch) : stack;
    }
    for (size_t i = 0; i < moved.count; i++)
        sum_add(&into->sums.at[moved.at[i] - into->first], from->sums.at[i]);
    tree_free(from);
    return moved;
}

static void translate(StackId *stacks, size_t count, StackId first, const IdColumn *moved)
{
    for (size_t i = 0; i < count; i++)
        stacks[i] = moved->at[stacks[i] - first];
}

static void join_pair(void *context, size_t pair, unsigned worker)
{
    (void)worker;
    const Forest *forest = context;
    const size_t step = forest->step, later = (2 * pair + 1) * step;
    Grower *into = &forest->growers[later - step], *from = &forest->growers[later];
    from->moved = join_trees(&into->tree, &from->tree, 2 * step >= forest->portions.count);
    for (size_t i = later + 1; i < MIN(later + step, forest->portions.count); i++)
        translate(forest->growers[i].moved.at, forest->growers[i].moved.count, into->tree.first,
                  &from->moved);
    for (size_t track = 0; track < forest->trace->tracks.count; track++)
        sum_add(&into->by_track[track], from->by_track[track]);
}

static void store_stacks(Trace *trace, Tree *tree)
{
    Stacks *stacks = &trace->stacks;
    const size_t count = tree->branches.count;
    column_resize(&stacks->parent, tree->first + count);
    column_resize(&stacks->location, tree->first + count);
    column_resize(&stacks->depth, tree->first + count);
    for (size_t i = 0; i < count; i++) {
        const Branch branch = tree->branches.at[i];
        stacks->parent.at[tree->first + i] = branch.parent;
        stacks->location.at[tree->first + i] = branch.location;
        stacks->depth.at[tree->first + i] = stacks->depth.at[branch.parent] + 1;
    }
}

static void store_stack_totals(Trace *trace, Tree *tree)
{
    /* Parents come first, so a stack's own weight still includes its children when it is taken
     * from its parent's. */
    Sum *sums = tree->sums.at;
    for (size_t i = 0; i < tree->branches.count; i++) {
        const StackId parent = tree->branches.at[i].parent;
        if (parent != EMPTY_STACK) {
            Sum *above = &sums[parent - tree->first];
            above->weight = wrapping_subtract(above->weight, sums[i].weight);
        }
    }
    column_reserve(&trace->index.stack_totals,
                   trace->index.stack_totals.count + tree->branches.count);
    for (MetricId metric = 0; metric < trace->metrics.count; metric++) {
        const bool is_of_slices = trace->metrics.at[metric].flags & METRIC_SLICES;
        for (uint32_t i = 0; is_of_slices && i < tree->branches.count; i++)
            if (tree->branches.at[i].metric == metric)
                column_push(&trace->index.stack_totals,
                            (Total){ sums[i].weight, sums[i].count, metric, tree->first + i });
    }
}

static void store_thread_totals(Trace *trace, const Sum *by_track)
{
    const Track *tracks = trace->tracks.at;
    IdColumn order = { 0 };
    for (TrackId id = 0; id < trace->tracks.count; id++)
        if (tracks[id].metric != NO_ID)
            column_push(&order, id);
    SORT_BY(&order, i, (int64_t)tracks[order.at[i]].metric << 32 | tracks[order.at[i]].thread, 1);
    for (size_t i = 0; i < order.count;) {
        const Track *track = &tracks[order.at[i]];
        Sum sum = { 0 };
        for (; i < order.count && tracks[order.at[i]].metric == track->metric &&
               tracks[order.at[i]].thread == track->thread;
             i++)
            sum_add(&sum, by_track[order.at[i]]);
        column_push(&trace->index.thread_totals,
                    (Total){ sum.weight, sum.count, track->metric, track->thread });
    }
    column_free(&order);
}

/* The first portion's stacks keep their ids, which leaves its core free for the totals. */
static void store_results(void *context, Portion portion)
{
    const Forest *forest = context;
    Trace *trace = forest->trace;
    Grower *grower = &forest->growers[portion.index];
    Tree *tree = &forest->growers[0].tree;
    if (portion.index) {
        translate(trace->index.slice_stack.at + portion.first, portion.end - portion.first,
                  tree->first, &grower->moved);
    } else {
        store_stack_totals(trace, tree);
        store_thread_totals(trace, grower->by_track);
    }
    if (portion.index == forest->portions.count - 1)
        store_stacks(trace, tree);
    column_free(&grower->moved);
    free(grower->by_track);
}

void index_weigh_slices(Trace *trace, unsigned jobs)
{
    const Portions portions = portions_of(trace->slices.ts.count, trace->tracks.count, jobs);
    Forest forest = { trace, portions, ALLOC(Grower, portions.count), 1 };
    column_resize(&trace->index.slice_stack, portions.rows);
    portions_run(portions, grow_tree, &forest);
    for (; forest.step < portions.count; forest.step *= 2)
        workers_run(jobs, (portions.count + forest.step - 1) / (2 * forest.step), join_pair,
                    &forest);
    map_free(&forest.growers[0].tree.known);
    portions_run(portions, store_results, &forest);
    tree_free(&forest.growers[0].tree);
    free(forest.growers);
}
