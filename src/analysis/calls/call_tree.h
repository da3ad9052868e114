/* The call tree of a Selection, with a column of weights for each metric. Once computed it does not
 * change, so any thread may read it. It needs its Profile, but not the Selection that was given. */
#pragma once

#include "analysis/calls/call_nodes.h"
#include "analysis/profile.h"
#include "analysis/selection/scope.h"

typedef COLUMN(Total) StackTotals;

/* One column of weights: a metric of the profile, or of its base. */
typedef struct {
    Profile *profile;
    MetricId metric; /* NO_ID only in a trace that has no metric */
    Text name;
    Unit unit;
    MetricShow show;
    bool is_base;
    bool is_normalized; /* a base that was scaled to the same total */
    double scale; /* by which weights were multiplied, for that or for the other side's unit */
    Weight sum;   /* of the selection */
    Weight whole; /* of the whole trace */
    Weights self, total; /* by NodeId */
    StackTotals stacks;  /* self weights in `profile`, unscaled and before any is dropped */
} Measure;

typedef struct StackMap StackMap;
typedef struct Comparison Comparison;

typedef struct {
    Profile *profile;
    Selection selection;
    Scope scope;
    const CallNodes *nodes; /* it also holds nodes without weight */
    size_t function_count;

    /* At least one. A comparison has exactly two: the first metric, and its base. */
    Measure measures[MAX_MEASURES];
    size_t measure_count;
    bool compared;
    bool flat; /* see call_tree_new_flat */

    StackMap *map;
    Comparison *comparison;
} CallTree;

/* NULL if a metric does not exist, or on cancellation. `progress` may be NULL. Unless the selection
 * has no_inline this reads DWARF, which can be slow the first time. */
CallTree *call_tree_new(Profile *profile, const Selection *selection, const Progress *progress,
                        Error *error);
void call_tree_free(CallTree *tree);

/* The same, for a caller that wants only the `tally_` functions and the measures' sums. Where that
 * is quicker the tree is flat: it has no node but the root, and tallies walk the stacks. */
CallTree *call_tree_new_flat(Profile *profile, const Selection *selection, const Progress *progress,
                             Error *error);

/* A whole tree that compares nothing, whatever base there is. */
CallTree *call_tree_new_uncompared(Profile *profile, const Selection *selection,
                                   const Progress *progress, Error *error);

/* The same, as flat as it can be. */
CallTree *call_tree_new_alone(Profile *profile, const Selection *selection, Error *error);

/* The FunctionIds of a tree are those of its profile's Symbols, and in a comparison, after them,
 * those of functions that only the base has. */
typedef struct {
    Text name;
    Text object;       /* as shown */
    Text category;     /* may be empty */
    uint32_t flags;    /* of its first Location */
    Language language; /* likewise */
    bool unknown;      /* code without a symbol */
    Profile *profile;  /* in which `id` is valid */
    FunctionId id;
} FunctionInfo;

FunctionInfo call_tree_function(const CallTree *tree, FunctionId function);

/* The heaviest function that FN matches, by its exact name if there is one; or NO_ID. If `object`
 * is not empty, the function must be in the load object of that name. */
FunctionId call_tree_find_function(const CallTree *tree, Text pattern, Text object);

/* Whether any event of any measure lies at or below the node. */
bool call_tree_has_weight(const CallTree *tree, NodeId node);

/* The node at which a stack of the profile ends, or NO_ID if the steps drop it. */
NodeId call_tree_stack_node(const CallTree *tree, StackId stack);

enum { STACK_KEPT = 1 << 0, STACK_MARKED = 1 << 1 };

/* A byte of those bits for each StackId, for the caller to free. Marked stacks hold `function`,
 * which may be NO_ID. See also outline_mark_stacks. */
ByteColumn call_tree_mark_stacks(const CallTree *tree, FunctionId function);

/* The same, where marked stacks end at a node whose byte is set. */
ByteColumn call_tree_mark_nodes(const CallTree *tree, const uint8_t *nodes);

/* Fails with a message that lists the metrics that there are. */
bool metric_is_missing(const Trace *trace, const char *name, Error *error);

/* What is left of the first metric after each step and those before it, from 0 to 1: one for each
 * of selection->steps. False on failure or cancellation. */
bool selection_shares(Profile *profile, const Selection *selection, const Progress *progress,
                      double *shares);

/* Whether its paths of three or more functions are estimates, and it has no samples to count. */
static inline bool measure_is_unfolded(const Measure *measure)
{
    return measure->metric != NO_ID &&
           measure->profile->trace->metrics.at[measure->metric].flags & METRIC_UNFOLDED;
}
