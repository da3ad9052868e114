#include "analysis/calls/node_builder.h"

NodeBuilder node_builder_new(void)
{
    NodeBuilder builder = { 0 };
    node_builder_append(&builder, ROOT_NODE, NO_ID, false);
    return builder;
}

void node_builder_close(NodeBuilder *builder)
{
    map_free(&builder->further_children);
    for (size_t node = 0; node < builder->nodes.count; node++)
        builder->nodes.at[node].below = 0;
}

/* Going backward, a node's descendants are all counted when it is reached, and the count so far in
 * its parent is its offset among its siblings' subtrees. */
static void measure(NodeBuilder *builder)
{
    DraftNode *drafts = builder->nodes.at;
    for (size_t node = builder->nodes.count - 1; node > ROOT_NODE; node--) {
        DraftNode *parent = &drafts[drafts[node].parent];
        drafts[node].offset = parent->below + 1;
        if ((uint64_t)parent->below + drafts[node].below + 2 >= NO_ID)
            node_builder_overflow();
        parent->below += drafts[node].below + 1;
    }
}

/* With `trunk_places`, the builder is a graft. */
static IdColumn place(NodeBuilder *builder, const IdColumn *trunk_places, CallNodes *nodes)
{
    IdColumn places = { 0 };
    column_resize(&places, builder->nodes.count);
    for (size_t node = trunk_places ? 1 : 0; node < places.count; node++) {
        const DraftNode draft = builder->nodes.at[node];
        if (trunk_places && draft.parent == ROOT_NODE) {
            places.at[node] = trunk_places->at[draft.function];
            continue;
        }
        const NodeId parent = places.at[draft.parent],
                     place = places.at[node] = parent + draft.offset;
        nodes->parent.at[place] = parent;
        nodes->function.at[place] = draft.function;
        nodes->end.at[place] = place + draft.below + 1;
        if (builder->inlined.at[node])
            nodes->inlined.at[place] = true;
    }
    column_free(&builder->nodes);
    column_free(&builder->inlined);
    return places;
}

void node_builder_measure_graft(NodeBuilder *graft, NodeBuilder *trunk)
{
    node_builder_close(graft);
    measure(graft);
    for (size_t node = 1; node < graft->nodes.count; node++)
        if (graft->nodes.at[node].parent == ROOT_NODE)
            trunk->nodes.at[graft->nodes.at[node].function].below = graft->nodes.at[node].below;
}

IdColumn node_builder_place_trunk(NodeBuilder *trunk, CallNodes *nodes)
{
    measure(trunk);
    const size_t count = (size_t)trunk->nodes.at[ROOT_NODE].below + 1;
    *nodes = (CallNodes){ 0 };
    column_resize(&nodes->parent, count);
    column_resize(&nodes->function, count);
    column_resize(&nodes->end, count);
    column_resize(&nodes->inlined, count);
    return place(trunk, NULL, nodes);
}

IdColumn node_builder_place_graft(NodeBuilder *graft, const IdColumn *trunk_places,
                                  CallNodes *nodes)
{
    return place(graft, trunk_places, nodes);
}

IdColumn node_builder_finish(NodeBuilder *builder, CallNodes *nodes)
{
    node_builder_close(builder);
    return node_builder_place_trunk(builder, nodes);
}

void ids_translate(IdColumn *ids, const IdColumn *table)
{
    for (size_t i = 0; i < ids->count; i++)
        ids->at[i] = table->at[ids->at[i]];
}
