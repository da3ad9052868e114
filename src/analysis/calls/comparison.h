/* Two StackMaps united in one tree, with functions matched by name and object. */
#pragma once

#include "analysis/calls/stack_map.h"

enum { SIDE_NEW, SIDE_BASE, SIDE_COUNT };

struct Comparison {
    Profile *base; /* the profile itself, when two of its ranges are compared */
    StackMap *base_map;
    Scope base_scope;
    CallNodes nodes;
    IdColumn node_of[SIDE_COUNT];     /* by the nodes of that side's map */
    IdColumn function_of[SIDE_COUNT]; /* by that side's functions */
    IdColumn base_only;               /* its functions that the new side lacks */
};

/* NULL on cancellation. */
Comparison *comparison_new(const CallTree *tree, const Progress *progress);
void comparison_free(Comparison *comparison);

/* What selects the same in the measure's profile alone, for the caller to free. */
Selection selection_of_measure(const CallTree *tree, const Measure *measure);

/* One measure's way from the ids of its profile to those of the tree. */
typedef struct {
    const StackMap *map;
    const Scope *scope;
    const IdColumn *nodes, *functions; /* NULL where ids stay as they are */
} Side;

Side call_tree_side(const CallTree *tree, const Measure *measure);

static inline NodeId side_node(const Side *side, StackId stack)
{
    const NodeId node = side->map->stack_nodes.at[stack];
    return side->nodes ? side->nodes->at[node] : node;
}

static inline FunctionId side_function(const Side *side, FunctionId function)
{
    return side->functions ? side->functions->at[function] : function;
}
