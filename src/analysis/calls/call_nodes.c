/* Sums weights over call trees, on all cores. Each takes a range of nodes, which only the ancestors
 * of its first one reach into. */
#include "analysis/calls/call_nodes.h"

#include <string.h>

#include "base/alloc.h"
#include "base/portions.h"

void call_nodes_free(CallNodes *nodes)
{
    column_free(&nodes->parent);
    column_free(&nodes->function);
    column_free(&nodes->end);
    column_free(&nodes->inlined);
}

typedef struct {
    const CallNodes *nodes;
    const Weight *self;
    Weight *total;
} Accumulation;

static void accumulate_portion(void *context, Portion portion)
{
    const Accumulation *pass = context;
    const NodeId *parents = pass->nodes->parent.at;
    memcpy(pass->total + portion.first, pass->self + portion.first,
           (portion.end - portion.first) * sizeof(Weight));
    for (size_t node = portion.end - 1; node > portion.first; node--)
        if (parents[node] >= portion.first)
            weight_add(&pass->total[parents[node]], pass->total[node]);
}

/* Gives the weight of a portion to the ancestors of its first node, before it has any from later
 * ones. Each of its subtrees hangs from the same ancestor as the one before, or from a higher. */
static void carry_up(const CallNodes *nodes, Weight *total, Portion portion)
{
    Weight carried = { 0 };
    size_t top = portion.first;
    for (NodeId above = nodes->parent.at[top];; above = nodes->parent.at[above]) {
        for (; top < portion.end && nodes->parent.at[top] == above; top = nodes->end.at[top])
            weight_add(&carried, total[top]);
        weight_add(&total[above], carried);
        if (above == ROOT_NODE)
            return;
    }
}

Weights call_nodes_accumulate(const CallNodes *nodes, const Weights *self, unsigned jobs)
{
    Weights total = { 0 };
    column_resize(&total, self->count);
    const Portions portions = portions_of(total.count, 0, jobs);
    portions_run(portions, accumulate_portion, &(Accumulation){ nodes, self->at, total.at });
    for (size_t i = 1; i < portions.count; i++)
        carry_up(nodes, total.at, portions_at(portions, i));
    return total;
}

typedef struct {
    Weight self, total;
    NodeId counted_until;
} KeyWeights;

typedef struct {
    const CallNodes *nodes;
    const Weight *self, *total;
    const KeySums *sums;
    KeyWeights *by_portion[MAX_JOBS];
} Summing;

static void sum_portion(void *context, Portion portion)
{
    Summing *pass = context;
    const NodeId *parents = pass->nodes->parent.at, *ends = pass->nodes->end.at;
    const uint32_t *keys = pass->sums->keys;
    KeyWeights *weights = pass->by_portion[portion.index] =
        ALLOC(KeyWeights, pass->sums->key_count);
    for (NodeId above = parents[portion.first]; above != ROOT_NODE; above = parents[above])
        if (keys[above] != NO_ID)
            weights[keys[above]].counted_until = ends[above];
    for (size_t node = MAX(portion.first, ROOT_NODE + 1); node < portion.end; node++) {
        if (keys[node] == NO_ID)
            continue;
        KeyWeights *key = &weights[keys[node]];
        weight_add(&key->self, pass->self[node]);
        if (node >= key->counted_until) {
            key->counted_until = ends[node];
            weight_add(&key->total, pass->total[node]);
        }
    }
}

void call_nodes_sum(const CallNodes *nodes, const Weights *self, const Weights *total,
                    const KeySums *sums, unsigned jobs)
{
    const Portions portions = portions_of(total->count, sums->key_count, jobs);
    Summing pass = { nodes, self->at, total->at, .sums = sums };
    portions_run(portions, sum_portion, &pass);
    for (size_t i = 0; i < portions.count; i++) {
        for (size_t key = 0; key < sums->key_count; key++) {
            weight_add(&sums->self[key * sums->stride], pass.by_portion[i][key].self);
            weight_add(&sums->total[key * sums->stride], pass.by_portion[i][key].total);
        }
        free(pass.by_portion[i]);
    }
}
