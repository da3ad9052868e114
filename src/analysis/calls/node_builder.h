/* Collects call nodes in any order, parents first, and then numbers them depth first. Of siblings,
 * the one that was made last comes first. */
#pragma once

#include "analysis/calls/call_nodes.h"
#include "base/alloc.h"

typedef struct {
    NodeId parent;
    uint32_t function;
    union {
        struct {
            NodeId child, sibling; /* its first few children, the latest first, up to ROOT_NODE */
        };
        struct {
            uint32_t below;  /* once it is closed: its descendants */
            uint32_t offset; /* and its id less its parent's */
        };
    };
} DraftNode;

/* Its ids hold until it is finished. */
typedef struct {
    COLUMN(DraftNode) nodes;
    ByteColumn inlined;
    Map further_children;
} NodeBuilder;

NodeBuilder node_builder_new(void);

static inline _Noreturn void node_builder_overflow(void)
{
    exhausted("more than %u call paths", NO_ID);
}

/* A new child, whatever others there are. node_builder_child will not find it. */
static inline NodeId node_builder_append(NodeBuilder *builder, NodeId parent, uint32_t function,
                                         bool inlined)
{
    if (builder->nodes.count >= NO_ID)
        node_builder_overflow();
    column_push(&builder->nodes, (DraftNode){ parent, .function = function });
    column_push(&builder->inlined, inlined);
    return (NodeId)(builder->nodes.count - 1);
}

/* The child with that function, made if there is none. It is inlined if it always was. */
static inline NodeId node_builder_child(NodeBuilder *builder, NodeId parent, uint32_t function,
                                        bool inlined)
{
    /* Nearly all nodes have fewer, and a list is in the cache when a map is not. */
    enum { LISTED = 4 };
    const NodeId latest = builder->nodes.at[parent].child;
    NodeId node = latest;
    unsigned passed = 0;
    for (; node != ROOT_NODE && builder->nodes.at[node].function != function; passed++)
        node = builder->nodes.at[node].sibling;
    if (passed == LISTED)
        node = map_intern(&builder->further_children, parent, function, builder->nodes.count);
    if (node != ROOT_NODE && node < builder->nodes.count) {
        builder->inlined.at[node] &= inlined;
        return node;
    }
    node = node_builder_append(builder, parent, function, inlined);
    if (passed < LISTED) {
        builder->nodes.at[node].sibling = latest;
        builder->nodes.at[parent].child = node;
    }
    return node;
}

/* Consumes the builder. Returns the final id of each of its nodes, for the caller to free. */
IdColumn node_builder_finish(NodeBuilder *builder, CallNodes *nodes);

/* ---- The same in four steps, for a trunk and grafts that were built apart ----
 *
 * Each child of a graft's root stands for a leaf of the trunk, which it has as its function.
 * Different grafts may take a step side by side. */

void node_builder_close(NodeBuilder *trunk);
void node_builder_measure_graft(NodeBuilder *graft, NodeBuilder *trunk);

/* These two consume their builder, and return as node_builder_finish does. */
IdColumn node_builder_place_trunk(NodeBuilder *trunk, CallNodes *nodes);
IdColumn node_builder_place_graft(NodeBuilder *graft, const IdColumn *trunk_places,
                                  CallNodes *nodes);

/* Replaces each id by its entry in `table`. */
void ids_translate(IdColumn *ids, const IdColumn *table);
