/* Charges each weight of a tree to the user's function that was innermost in its stack, whatever
 * that had called. A stack without any is charged to its leaf. Where the weight is time,
 * that of idle and waiting threads is left out. The tree must not be flat. */
#pragma once

#include "analysis/calls/call_tree.h"

typedef struct {
    const CallTree *tree;
    IdColumn charged; /* by node: the node that is charged for its self weight; ROOT_NODE if none */
    Weights weights;  /* by function, one for each measure */
    Weight sums[MAX_MEASURES]; /* of all that is not left out */
} Blame;

/* Slow. */
Blame blame_new(const CallTree *tree);
void blame_free(Blame *blame);

static inline const Weight *blame_weights(const Blame *blame, FunctionId function)
{
    return blame->weights.at + function * blame->tree->measure_count;
}

/* A weight of the first measure; in a comparison, less that of the base. */
static inline int64_t blame_amount_of(const CallTree *tree, Weight first, const Weight *base)
{
    return first.value - (tree->compared ? base->value : 0);
}

/* The charge of a function in the first measure; in a comparison, how much that has changed. */
int64_t blame_amount(const Blame *blame, FunctionId function);

/* Adds the charges of the stacks that hold a function, for each measure. */
void blame_add_totals(const Blame *blame, FunctionId function, Weight *totals);

/* Leaves out the charge of a function that has turned out to be waiting. */
void blame_acquit(Blame *blame, FunctionId function);

/* Leaves out the self time of slices that do not show work: those that never ended, whose length
 * is not known, and asynchronous ones, unless there are no others. Slow. */
void blame_acquit_doubtful_slices(Blame *blame);

SliceRole blame_role(const Blame *blame, FunctionId function);

/* The function with the most of the first measure, or NO_ID. One of the user's comes before any
 * other that is not several times as heavy. Notes such as "(root)" are passed over, and so is
 * what has a role, of which more can be said than its weight. */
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
