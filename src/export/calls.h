/* The calls of a selection with their lines: one stack at a time, or summed as a graph. */
#pragma once

#include "analysis/calls/call_tree.h"

typedef struct {
    FunctionId function;
    uint32_t line;
    bool inlined;
} Call;

typedef COLUMN(Call) Calls;

/* Replaces `calls` with those of a stack that has this node in the tree, the leaf first. A line is
 * kept only if it is in the file that defines its function. */
void calls_find(Calls *calls, const CallTree *tree, StackId stack, NodeId node);

/* What a function spent at one line: itself, or in calls of another. A stack counts once for each,
 * however often it recurs. */
typedef struct {
    FunctionId function;
    FunctionId callee; /* or NO_ID */
    uint32_t line;
    int64_t weights[MAX_MEASURES];
} CallCost;

typedef COLUMN(CallCost) CallCosts;

/* For the first `measures` of the tree, by function. Unless `by_line`, all lines are 0. */
CallCosts calls_sum(const CallTree *tree, size_t measures, bool by_line);
