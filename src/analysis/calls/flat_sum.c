/* Walks stacks on all cores, each with sums of its own. */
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
    size_t last_walk; /* from 1: the latest that met this key */
} KeyWeights;

typedef struct {
    const Stacks *stacks;
    const uint32_t *first_frame;
    const StackTotals *totals;
    const KeySums *sums;
    KeyWeights **by_worker;
} Walk;

static void walk_stack(const Walk *walk, size_t index, KeyWeights *weights)
{
    const uint32_t *parents = walk->stacks->parent.at, *locations = walk->stacks->location.at;
    const uint32_t *first_frame = walk->first_frame, *keys = walk->sums->keys;
    const Total total = walk->totals->at[index];
    KeyWeights *leaf = NULL;
    for (StackId stack = total.id; stack != EMPTY_STACK; stack = parents[stack]) {
        const uint32_t first = first_frame[locations[stack]];
        for (uint32_t frame = first_frame[locations[stack] + 1]; frame-- > first;) {
            KeyWeights *key = &weights[keys[frame]];
            /* Recursion is unpredictable, so a mask beats a branch. */
            const int64_t mask = -(int64_t)(key->last_walk != index + 1);
            key->last_walk = index + 1;
            weight_add(&key->total, (Weight){ total.weight & mask, total.count & mask });
            leaf = leaf ? leaf : key;
        }
    }
    if (leaf)
        weight_add(&leaf->self, (Weight){ total.weight, total.count });
}

static void walk_task(void *context, size_t task, unsigned worker)
{
    const Walk *walk = context;
    if (!walk->by_worker[worker])
        walk->by_worker[worker] = ALLOC(KeyWeights, walk->sums->key_count);
    const size_t last = MIN((task + 1) * STACKS_A_TASK, walk->totals->count);
    for (size_t index = task * STACKS_A_TASK; index < last; index++)
        walk_stack(walk, index, walk->by_worker[worker]);
}

void flat_sum(const CallTree *tree, const Measure *measure, const KeySums *sums)
{
    const size_t count = measure->stacks.count;
    const size_t worthwhile = 1 + count / (STACKS_A_TASK + sums->key_count);
    const unsigned jobs = (unsigned)MIN(tree->profile->jobs, worthwhile);
    Walk walk = { &tree->profile->trace->stacks, tree->map->frames.first.at, &measure->stacks, sums,
                  ALLOC(KeyWeights *, jobs) };
    workers_run(jobs, (count + STACKS_A_TASK - 1) / STACKS_A_TASK, walk_task, &walk);
    for (unsigned worker = 0; worker < jobs; worker++) {
        const KeyWeights *weights = walk.by_worker[worker];
        for (size_t key = 0; weights && key < sums->key_count; key++) {
            weight_add(&sums->self[key * sums->stride], weights[key].self);
            weight_add(&sums->total[key * sums->stride], weights[key].total);
        }
        free(walk.by_worker[worker]);
    }
    free(walk.by_worker);
}
