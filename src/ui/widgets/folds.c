/* Open and closed branches. */
#include "ui/widgets/folds.h"

enum { OPEN_ALL_LIMIT = 50000 };

void folds_set_outline(Folds *folds, Outline *outline)
{
    folds->outline = outline;
    column_free(&folds->keys);
}

void folds_free(Folds *folds)
{
    map_free(&folds->open);
    column_free(&folds->keys);
}

static uint64_t known_key(const Folds *folds, BranchId branch)
{
    return branch < folds->keys.count ? folds->keys.at[branch] : 0;
}

uint64_t folds_key(Folds *folds, BranchId branch)
{
    IdColumn unknown = { 0 };
    for (; branch != ROOT_BRANCH && !known_key(folds, branch);
         branch = outline_branch(folds->outline, branch).parent)
        column_push(&unknown, branch);
    uint64_t key = known_key(folds, branch);
    while (unknown.count) {
        branch = unknown.at[--unknown.count];
        key = call_path_key(folds->outline, branch, key) | 1;
        column_put(&folds->keys, branch, key);
    }
    column_free(&unknown);
    return key;
}

static uint32_t direction(const Folds *folds)
{
    return outline_tree(folds->outline)->selection.invert;
}

bool folds_is_open(Folds *folds, BranchId branch)
{
    return outline_branch(folds->outline, branch).has_children &&
           map_get(&folds->open, folds_key(folds, branch), direction(folds)) != NO_ID;
}

void folds_set_open(Folds *folds, BranchId branch, bool open)
{
    if (open)
        map_put(&folds->open, folds_key(folds, branch), direction(folds), true);
    else
        map_remove(&folds->open, folds_key(folds, branch), direction(folds));
}

void folds_reveal(Folds *folds, BranchId branch)
{
    while (branch != ROOT_BRANCH) {
        branch = outline_branch(folds->outline, branch).parent;
        folds_set_open(folds, branch, true);
    }
}

bool folds_open_all(Folds *folds, BranchId branch)
{
    IdColumn queue = { 0 };
    column_push(&queue, branch);
    size_t next = 0;
    for (; next < queue.count && queue.count < OPEN_ALL_LIMIT; next++) {
        const BranchRange children = outline_children(folds->outline, queue.at[next]);
        if (children.count)
            folds_set_open(folds, queue.at[next], true);
        for (uint32_t i = 0; i < children.count; i++)
            column_push(&queue, children.first + i);
    }
    const bool complete = next == queue.count;
    column_free(&queue);
    return complete;
}

/* The only child, if it has all of the branch's weight; else NO_ID. */
static BranchId next_link(Outline *outline, BranchId branch)
{
    const BranchRange children = outline_children(outline, branch);
    if (children.count != 1)
        return NO_ID;
    for (size_t i = 0; i < outline_tree(outline)->measure_count; i++)
        if (outline_total(outline, branch)[i].value !=
            outline_total(outline, children.first)[i].value)
            return NO_ID;
    return children.first;
}

void folds_open_chain(Folds *folds, BranchId branch)
{
    for (; branch != NO_ID; branch = next_link(folds->outline, branch))
        folds_set_open(folds, branch, true);
}

static BranchId chain_end(Folds *folds, BranchId branch)
{
    for (BranchId next;
         folds_is_open(folds, branch) && (next = next_link(folds->outline, branch)) != NO_ID;)
        branch = next;
    return branch;
}

void folds_list(Folds *folds, FoldRows *rows)
{
    COLUMN(BranchRange) unlisted = { 0 };
    rows->count = 0;
    column_push(&unlisted, outline_children(folds->outline, ROOT_BRANCH));
    while (unlisted.count) {
        BranchRange *siblings = column_last(&unlisted);
        if (!siblings->count) {
            unlisted.count--;
            continue;
        }
        const BranchId first = siblings->first++, last = chain_end(folds, first);
        siblings->count--;
        column_push(rows, (FoldRow){ first, last, (uint32_t)unlisted.count - 1 });
        if (folds_is_open(folds, last))
            column_push(&unlisted, outline_children(folds->outline, last));
    }
    column_free(&unlisted);
}

/* A child's id is greater than its parent's. */
bool folds_row_holds(const Folds *folds, FoldRow row, BranchId branch)
{
    BranchId link = row.last;
    while (link > branch && link != row.first)
        link = outline_branch(folds->outline, link).parent;
    return link == branch;
}
