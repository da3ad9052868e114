/* Walks stacks on all cores, each with sums of its own. Neighbours share most of their frames, so a
 * walker changes only the end of its path. A key's total is what was passed while it was on it. */
#include "analysis/calls/flat_sum.h"

#include "analysis/calls/stack_map.h"
#include "base/alloc.h"
#include "base/workers.h"

enum {
    STACKS_A_TASK = 1 << 13,
    /* Making a call node costs about as much as this many steps of a walk. */
    NODE_COST = 16,
};

static bool is_measured(const CallTree *tree, MetricId metric)
{
    for (size_t i = 0; i < tree->measure_count; i++)
        if (tree->measures[i].metric == metric)
            return true;
    return false;
}

bool flat_sum_suits(const CallTree *tree)
{
    if (tree->compared)
        return false;
    for (int kind = FIRST_STACK_STEP; kind < STEP_KIND_COUNT; kind++)
        if (selection_has(&tree->selection, (StepKind)kind))
            return false;
    const Trace *trace = tree->profile->trace;
    uint64_t steps = 0;
    for (size_t i = 0; i < trace->index.stack_totals.count; i++) {
        const Total *total = &trace->index.stack_totals.at[i];
        steps += is_measured(tree, total->metric) ? trace->stacks.depth.at[total->id] : 0;
    }
    return steps <= (uint64_t)NODE_COST * trace->stacks.parent.count;
}

typedef struct {
    Weight self, total;
    bool is_on_path;
} KeyWeights;

typedef struct {
    StackId stack;
    uint32_t key_count; /* in Walker.keys, down to here */
    uint32_t leaf;      /* the key of the innermost frame so far */
} Level;

typedef struct {
    KeyWeights *weights; /* one more than there are keys, for none */
    COLUMN(Level) path;  /* from the empty stack on */
    uint32_t *keys;      /* those on the path, each once, the outermost first */
    Weight passed;
    char apart[64]; /* from the next core's walker */
} Walker;

typedef struct {
    const Stacks *stacks;
    const uint32_t *first_frame;
    const StackTotals *totals;
    const KeySums *sums;
    Walker *walkers; /* by worker */
} Walk;

static inline void leave_keys(Walker *walker, uint32_t kept, uint32_t count)
{
    const Weight passed = walker->passed;
    for (uint32_t i = kept; i < count; i++) {
        KeyWeights *key = &walker->weights[walker->keys[i]];
        key->is_on_path = false;
        weight_add(&key->total, passed);
    }
}

/* Takes in the frames of the stacks on the path that are deeper than `depth`. */
static inline void enter_keys(const Walk *walk, Walker *walker, size_t depth)
{
    const uint32_t *first_frame = walk->first_frame, *keys = walk->sums->keys;
    const uint32_t *locations = walk->stacks->location.at, none = (uint32_t)walk->sums->key_count;
    const Weight unpassed = { wrapping_subtract(0, walker->passed.value),
                              wrapping_subtract(0, walker->passed.count) };
    uint32_t count = walker->path.at[depth].key_count, leaf = walker->path.at[depth].leaf;
    for (Level *level = walker->path.at + depth + 1; level < walker->path.at + walker->path.count;
         level++) {
        const LocationId location = locations[level->stack];
        for (uint32_t frame = first_frame[location], end = first_frame[location + 1]; frame < end;
             frame++) {
            leaf = walker->keys[count] = MIN(keys[frame], none);
            KeyWeights *key = &walker->weights[leaf];
            /* Recursion is unpredictable, so a mask beats a branch. */
            const int64_t mask = (int64_t)key->is_on_path - 1;
            count += !key->is_on_path;
            key->is_on_path = true;
            weight_add(&key->total, (Weight){ unpassed.value & mask, unpassed.count & mask });
        }
        level->key_count = count;
        level->leaf = leaf;
    }
}

static inline void walk_to(const Walk *walk, Walker *walker, StackId stack)
{
    const uint32_t key_count = column_last(&walker->path)->key_count;
    const size_t old_length = walker->path.count;
    size_t depth = walk->stacks->depth.at[stack];
    column_reserve(&walker->path, depth + 1);
    walker->path.count = depth + 1;
    Level *path = walker->path.at;
    for (; depth >= old_length || path[depth].stack != stack;
         stack = walk->stacks->parent.at[stack])
        path[depth--].stack = stack;
    leave_keys(walker, path[depth].key_count, key_count);
    enter_keys(walk, walker, depth);
}

static void walk_task(void *context, size_t task, unsigned worker)
{
    const Walk *walk = context;
    Walker *walker = &walk->walkers[worker];
    const size_t none = walk->sums->key_count;
    if (!walker->weights) {
        walker->weights = ALLOC(KeyWeights, none + 1);
        walker->keys = ALLOC(uint32_t, none + 2);
        column_push(&walker->path, (Level){ EMPTY_STACK, .leaf = (uint32_t)none });
    }
    const size_t last = MIN((task + 1) * STACKS_A_TASK, walk->totals->count);
    for (size_t index = task * STACKS_A_TASK; index < last; index++) {
        const Total total = walk->totals->at[index];
        walk_to(walk, walker, total.id);
        weight_add(&walker->weights[column_last(&walker->path)->leaf].self,
                   (Weight){ total.weight, total.count });
        weight_add(&walker->passed, (Weight){ total.weight, total.count });
    }
    leave_keys(walker, 0, column_last(&walker->path)->key_count);
    walker->path.count = 1;
}

void flat_sum(const CallTree *tree, const Measure *measure, const uint32_t *first_frame,
              const KeySums *sums)
{
    const size_t count = measure->stacks.count;
    const size_t worthwhile = 1 + count / (STACKS_A_TASK + sums->key_count);
    const unsigned jobs = (unsigned)MIN(tree->profile->jobs, worthwhile);
    Walk walk = { &tree->profile->trace->stacks, first_frame, &measure->stacks, sums,
                  ALLOC(Walker, jobs) };
    workers_run(jobs, (count + STACKS_A_TASK - 1) / STACKS_A_TASK, walk_task, &walk);
    for (Walker *walker = walk.walkers; walker < walk.walkers + jobs; walker++) {
        for (size_t key = 0; walker->weights && key < sums->key_count; key++) {
            weight_add(&sums->self[key * sums->stride], walker->weights[key].self);
            weight_add(&sums->total[key * sums->stride], walker->weights[key].total);
        }
        free(walker->weights);
        free(walker->keys);
        column_free(&walker->path);
    }
    free(walk.walkers);
}
