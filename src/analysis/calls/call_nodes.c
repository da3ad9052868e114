/* Builds call trees in depth-first order, and sums weights over them. */
#include "analysis/calls/call_nodes.h"

#include "base/alloc.h"

void call_nodes_free(CallNodes *nodes)
{
    column_free(&nodes->parent);
    column_free(&nodes->function);
    column_free(&nodes->end);
    column_free(&nodes->inlined);
}

NodeBuilder node_builder_new(void)
{
    NodeBuilder builder = { 0 };
    node_builder_append(&builder, ROOT_NODE, NO_ID, false);
    return builder;
}

NodeId node_builder_append(NodeBuilder *builder, NodeId parent, uint32_t function, bool inlined)
{
    if (builder->parent.count >= NO_ID)
        exhausted("more than %u call paths", NO_ID);
    column_push(&builder->parent, parent);
    column_push(&builder->function, function);
    column_push(&builder->inlined, inlined);
    return (NodeId)(builder->parent.count - 1);
}

/* Most nodes of a large profile lie on unbranched paths, which arrive in order. A child that
 * directly follows its parent is found by that, and stays out of the hash map. */
NodeId node_builder_child(NodeBuilder *builder, NodeId parent, uint32_t function, bool inlined)
{
    NodeId node = parent + 1;
    if (node == builder->parent.count)
        return node_builder_append(builder, parent, function, inlined);
    if (builder->parent.at[node] != parent || builder->function.at[node] != function)
        node = map_get(&builder->known, parent, function);
    if (node == NO_ID) {
        node = node_builder_append(builder, parent, function, inlined);
        map_put(&builder->known, parent, function, node);
    } else if (!inlined) {
        builder->inlined.at[node] = false;
    }
    return node;
}

IdColumn node_builder_finish(NodeBuilder *builder, CallNodes *nodes)
{
    const size_t count = builder->parent.count;
    const NodeId *parents = builder->parent.at;
    map_free(&builder->known);

    /* Going backward, a node's descendants are all counted when it is reached, and the count so
     * far in its parent is its offset among its siblings' subtrees. */
    IdColumn below = { 0 }, places = { 0 };
    column_resize(&below, count);
    column_resize(&places, count);
    for (size_t node = count - 1; node > ROOT_NODE; node--) {
        places.at[node] = below.at[parents[node]] + 1;
        below.at[parents[node]] += below.at[node] + 1;
    }

    *nodes = (CallNodes){ 0 };
    column_resize(&nodes->parent, count);
    column_resize(&nodes->function, count);
    column_resize(&nodes->end, count);
    column_resize(&nodes->inlined, count);
    for (size_t node = 0; node < count; node++) {
        const NodeId parent = places.at[parents[node]];
        const NodeId place = places.at[node] += parent;
        nodes->parent.at[place] = parent;
        nodes->function.at[place] = builder->function.at[node];
        nodes->end.at[place] = place + below.at[node] + 1;
        if (builder->inlined.at[node])
            nodes->inlined.at[place] = true;
    }
    column_free(&below);
    column_free(&builder->parent);
    column_free(&builder->function);
    column_free(&builder->inlined);
    return places;
}

void ids_translate(IdColumn *ids, const IdColumn *table)
{
    for (size_t i = 0; i < ids->count; i++)
        ids->at[i] = table->at[ids->at[i]];
}

Weights call_nodes_accumulate(const CallNodes *nodes, const Weights *self)
{
    Weights total = { 0 };
    column_append(&total, self->at, self->count);
    for (size_t node = total.count - 1; node > ROOT_NODE; node--)
        weight_add(&total.at[nodes->parent.at[node]], total.at[node]);
    return total;
}

void call_nodes_sum(const CallNodes *nodes, const Weights *self, const Weights *total,
                    const KeySums *sums)
{
    NodeId *counted_until = ALLOC(NodeId, sums->key_count);
    for (size_t node = ROOT_NODE + 1; node < total->count; node++) {
        const uint32_t key = sums->keys[node];
        if (key == NO_ID)
            continue;
        weight_add(&sums->self[key * sums->stride], self->at[node]);
        if (node >= counted_until[key]) {
            counted_until[key] = nodes->end.at[node];
            weight_add(&sums->total[key * sums->stride], total->at[node]);
        }
    }
    free(counted_until);
}
