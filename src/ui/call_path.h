/* The way from an outline's root to one of its branches, by which a cursor is handed from one
 * outline of a tree to another; and a key for it that holds in any tree. */
#pragma once

#include "analysis/calls/outline.h"

typedef struct {
    FunctionId function;
    bool inlined;
} PathStep;

typedef COLUMN(PathStep) CallPath;

/* Both replace what the path held. A node's path is that of a direct outline. */
void call_path_of_branch(CallPath *path, const Outline *outline, BranchId branch);
void call_path_of_node(CallPath *path, const CallTree *tree, NodeId node);

/* NO_ID if the outline has no such branch. */
BranchId call_path_follow(const CallPath *path, Outline *outline);

/* The branch at which a function weighs most; inverted, where it is the leaf. NO_ID if none. */
BranchId call_path_find_function(Outline *outline, FunctionId function);

/* The branch at the end of the path if it is not empty and leads to one, else the function's. */
BranchId call_path_find(const CallPath *path, Outline *outline, FunctionId function);

/* The branch with the same names on its path in another outline, or the deepest on the way there.
 */
BranchId call_path_carry_over(const Outline *from, BranchId branch, Outline *to);

/* A hash of the names from the root down to a branch, given that of its parent. */
uint64_t call_path_key(const Outline *outline, BranchId branch, uint64_t parent_key);
