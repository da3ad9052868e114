/* Which branches of an outline are open, and the rows that this gives. It goes by the names on a
 * branch's path, so it carries over to the outline of another selection or trace. */
#pragma once

#include "ui/call_path.h"

typedef struct {
    Outline *outline;      /* borrowed */
    Map open;              /* by key, and whether inverted */
    COLUMN(uint64_t) keys; /* by BranchId; 0 until needed */
} Folds;

/* A row is a chain of open branches, each of which passes all its weight to the next. */
typedef struct {
    BranchId first, last;
    uint32_t level; /* the rows that it hangs from */
} FoldRow;

typedef COLUMN(FoldRow) FoldRows;

void folds_set_outline(Folds *folds, Outline *outline);
void folds_free(Folds *folds);

/* What identifies a branch in any outline. */
uint64_t folds_key(Folds *folds, BranchId branch);

bool folds_is_open(Folds *folds, BranchId branch);
void folds_set_open(Folds *folds, BranchId branch, bool open);

/* Opens all above a branch; or it and all below, nearest first, up to a generous limit. The second
 * returns false if it met that limit. */
void folds_reveal(Folds *folds, BranchId branch);
bool folds_open_all(Folds *folds, BranchId branch);

/* Opens a branch and the chain that starts there, down to its next fork. */
void folds_open_chain(Folds *folds, BranchId branch);

/* Replaces `rows` with those in sight, depth first. */
void folds_list(Folds *folds, FoldRows *rows);

bool folds_row_holds(const Folds *folds, FoldRow row, BranchId branch);
