/* Paths in outlines. */
#include "ui/call_path.h"

static void reverse(CallPath *path)
{
    for (size_t low = 0, high = path->count; low + 1 < high; low++, high--) {
        const PathStep step = path->at[low];
        path->at[low] = path->at[high - 1];
        path->at[high - 1] = step;
    }
}

void call_path_of_branch(CallPath *path, const Outline *outline, BranchId branch)
{
    path->count = 0;
    while (branch != ROOT_BRANCH) {
        const Branch step = outline_branch(outline, branch);
        column_push(path, (PathStep){ step.function, step.inlined });
        branch = step.parent;
    }
    reverse(path);
}

void call_path_of_node(CallPath *path, const CallTree *tree, NodeId node)
{
    const CallNodes *nodes = tree->nodes;
    path->count = 0;
    for (; node != ROOT_NODE; node = nodes->parent.at[node])
        column_push(path, (PathStep){ nodes->function.at[node], nodes->inlined.at[node] });
    reverse(path);
}

/* The child for that step, or failing that any of its function. */
static BranchId find_child(Outline *outline, BranchId parent, PathStep step)
{
    const BranchRange children = outline_children(outline, parent);
    BranchId found = NO_ID;
    for (BranchId id = children.first; id < children.first + children.count; id++) {
        const Branch child = outline_branch(outline, id);
        if (child.function == step.function && (found == NO_ID || child.inlined == step.inlined))
            found = id;
    }
    return found;
}

BranchId call_path_follow(const CallPath *path, Outline *outline)
{
    BranchId branch = ROOT_BRANCH;
    for (size_t i = 0; i < path->count && branch != NO_ID; i++)
        branch = find_child(outline, branch, path->at[i]);
    return branch;
}

BranchId call_path_find_function(Outline *outline, FunctionId function)
{
    const CallTree *tree = outline_tree(outline);
    if (tree->selection.invert)
        return find_child(outline, ROOT_BRANCH, (PathStep){ function, false });
    const Weight *total = tree->measures[0].total.at;
    NodeId best = ROOT_NODE;
    for (NodeId node = 1; node < tree->nodes->parent.count; node++)
        if (tree->nodes->function.at[node] == function && call_tree_has_weight(tree, node) &&
            (best == ROOT_NODE || total[node].value > total[best].value))
            best = node;
    if (best == ROOT_NODE)
        return NO_ID;
    CallPath path = { 0 };
    call_path_of_node(&path, tree, best);
    const BranchId branch = call_path_follow(&path, outline);
    column_free(&path);
    return branch;
}

BranchId call_path_find(const CallPath *path, Outline *outline, FunctionId function)
{
    const BranchId branch = path->count ? call_path_follow(path, outline) : NO_ID;
    return branch == NO_ID ? call_path_find_function(outline, function) : branch;
}

BranchId call_path_carry_over(const Outline *from, BranchId branch, Outline *to)
{
    CallPath path = { 0 };
    call_path_of_branch(&path, from, branch);
    branch = ROOT_BRANCH;
    for (size_t i = 0; i < path.count; i++) {
        const FunctionInfo function = call_tree_function(outline_tree(from), path.at[i].function);
        const BranchId child = outline_find_child(to, branch, function.name, function.object);
        if (child == NO_ID)
            break;
        branch = child;
    }
    column_free(&path);
    return branch;
}

uint64_t call_path_key(const Outline *outline, BranchId branch, uint64_t parent_key)
{
    const Branch step = outline_branch(outline, branch);
    const FunctionInfo function = call_tree_function(outline_tree(outline), step.function);
    const uint64_t parts[] = { parent_key, text_hash(function.name), text_hash(function.object),
                               step.inlined };
    return text_hash((Text){ (const char *)parts, sizeof parts });
}
