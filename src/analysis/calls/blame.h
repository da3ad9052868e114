/* Charges each weight of a tree to the user's function that was innermost in its stack, whatever
 * that had called. A stack without any is charged to its leaf. The tree must not be flat. */
#pragma once

#include "analysis/calls/call_tree.h"

typedef enum {
    BLAME_ALL,
    BLAME_WORK,    /* leaves out what the model calls idle */
    BLAME_RUNNING, /* and what waits, going by its name: for clocks that run while threads do not */
} BlameScope;

typedef struct {
    const CallTree *tree;
    IdColumn charged; /* by node: the node that is charged for its self weight; ROOT_NODE if none */
    Weights weights;  /* by function, one for each measure */
    Weight sums[MAX_MEASURES]; /* of all that is in scope */
} Blame;

/* Slow. */
Blame blame_new(const CallTree *tree, BlameScope scope);
void blame_free(Blame *blame);

static inline const Weight *blame_weights(const Blame *blame, FunctionId function)
{
    return blame->weights.at + function * blame->tree->measure_count;
}

bool blame_is_own(const Blame *blame, FunctionId function);

/* The function with the most of the first measure, or NO_ID. One of the user's comes before any
 * other that is not several times as heavy. */
FunctionId blame_heaviest(const Blame *blame);

/* Where a function's charge lies. In a comparison the amounts are changes, and the callee is the
 * one that moved furthest in the function's own direction. */
typedef struct {
    FunctionId callee; /* the library function that it called with the most; or NO_ID */
    int64_t in_callee;
    Frame line; /* the heaviest: of that call, if the callee has most of the charge */
    int64_t at_line;
    bool is_in_callee;
} Charge;

Charge blame_charge(const Blame *blame, FunctionId function);
