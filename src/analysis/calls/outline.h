/* A CallTree as people browse it: from the roots or inverted from the leaves, heaviest first and
 * without empty branches. Branches are made as they are opened, so one thread at a time uses it. */
#pragma once

#include "analysis/calls/call_tree.h"

/* Dense, and stable for as long as the Outline. The root stands for the whole selection. */
typedef uint32_t BranchId;
enum { ROOT_BRANCH = 0 };

typedef struct Outline Outline;

typedef struct {
    BranchId parent;
    FunctionId function; /* NO_ID at the root */
    uint32_t depth;      /* 0 at the root */
    bool inlined;
    bool has_children;
} Branch;

/* Children have consecutive ids. */
typedef struct {
    BranchId first;
    uint32_t count;
} BranchRange;

/* The tree must outlive the result. */
Outline *outline_new(const CallTree *tree, bool inverted);
void outline_free(Outline *outline);

const CallTree *outline_tree(const Outline *outline);
Branch outline_branch(const Outline *outline, BranchId branch);

/* By total weight, or in a comparison by the size of the change; then by name. */
BranchRange outline_children(Outline *outline, BranchId branch);

/* One for each measure, valid until more branches are made. When inverted, only the first level has
 * self weight. */
const Weight *outline_self(const Outline *outline, BranchId branch);
const Weight *outline_total(const Outline *outline, BranchId branch);

/* The child with that name, or NO_ID. An empty `object` matches any. */
BranchId outline_find_child(Outline *outline, BranchId branch, Text name, Text object);

/* The end of the path that always takes the first child. */
BranchId outline_heaviest_leaf(Outline *outline, BranchId from);

/* The branch with the most self weight from `leaf` up to the root. */
BranchId outline_hottest_above(const Outline *outline, BranchId leaf);

/* Where to look first: the hottest branch of the heaviest path; or, if the path frays out without
 * any hot one, its last that still has a good part of the weight. */
BranchId outline_first_sight(Outline *outline);

/* As call_tree_mark_stacks, for the stacks that make up a branch's total. */
ByteColumn outline_mark_stacks(const Outline *outline, BranchId branch);
