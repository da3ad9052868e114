/* Opens a CallTree branch by branch. An inverted branch is a range of the nodes that have self
 * weight; opening it partitions that range by the next caller. */
#include "analysis/calls/outline.h"

#include "analysis/selection/pattern.h"
#include "base/alloc.h"

typedef struct {
    NodeId leaf;
    NodeId next; /* its nearest frame that no branch shows yet */
} Member;

typedef struct {
    Branch branch;
    BranchRange children;
    bool opened;
    uint32_t first, count; /* the node, or the range of members */
} Entry;

struct Outline {
    const CallTree *tree;
    bool inverted;
    COLUMN(Entry) entries;
    Weights weights; /* for each branch: its self weights, then its totals */
    COLUMN(Member) members;
    IdColumn groups; /* by function: one more than its place among the new branches; else 0 */
};

static Weight *weights_of(const Outline *outline, size_t branch)
{
    return outline->weights.at + branch * 2 * outline->tree->measure_count;
}

const Weight *outline_self(const Outline *outline, BranchId branch)
{
    return weights_of(outline, branch);
}

const Weight *outline_total(const Outline *outline, BranchId branch)
{
    return weights_of(outline, branch) + outline->tree->measure_count;
}

static Entry *add_entry(Outline *outline, BranchId parent, FunctionId function)
{
    const uint32_t depth =
        outline->entries.count ? outline->entries.at[parent].branch.depth + 1 : 0;
    column_push(&outline->entries, (Entry){ .branch = { parent, function, .depth = depth } });
    column_resize(&outline->weights, outline->entries.count * 2 * outline->tree->measure_count);
    return column_last(&outline->entries);
}

static void add_node(Outline *outline, BranchId parent, NodeId node)
{
    const CallTree *tree = outline->tree;
    const NodeId *end = tree->nodes->end.at;
    Entry *entry = add_entry(outline, parent, tree->nodes->function.at[node]);
    entry->first = node;
    entry->branch.inlined = tree->nodes->inlined.at[node];
    for (NodeId child = node + 1; child < end[node] && !entry->branch.has_children;
         child = end[child])
        entry->branch.has_children = call_tree_has_weight(tree, child);

    Weight *weights = weights_of(outline, outline->entries.count - 1);
    for (size_t i = 0; i < tree->measure_count; i++) {
        weights[i] = tree->measures[i].self.at[node];
        weights[tree->measure_count + i] = tree->measures[i].total.at[node];
    }
}

static bool has_self_weight(const CallTree *tree, NodeId node)
{
    for (size_t i = 0; i < tree->measure_count; i++)
        if (!weight_is_zero(tree->measures[i].self.at[node]))
            return true;
    return false;
}

Outline *outline_new(const CallTree *tree, bool inverted)
{
    Outline *outline = ALLOC(Outline, 1);
    outline->tree = tree;
    outline->inverted = inverted;
    add_node(outline, ROOT_BRANCH, ROOT_NODE);
    if (inverted) {
        for (NodeId node = 1; node < tree->nodes->parent.count; node++)
            if (has_self_weight(tree, node))
                column_push(&outline->members, (Member){ node, node });
        outline->entries.at[ROOT_BRANCH].count = (uint32_t)outline->members.count;
        column_resize(&outline->groups, tree->function_count);
    }
    return outline;
}

void outline_free(Outline *outline)
{
    if (!outline)
        return;
    column_free(&outline->entries);
    column_free(&outline->weights);
    column_free(&outline->members);
    column_free(&outline->groups);
    free(outline);
}

const CallTree *outline_tree(const Outline *outline)
{
    return outline->tree;
}

Branch outline_branch(const Outline *outline, BranchId branch)
{
    return outline->entries.at[branch].branch;
}

static void add_callees(Outline *outline, BranchId branch)
{
    const NodeId *end = outline->tree->nodes->end.at;
    const NodeId node = outline->entries.at[branch].first;
    for (NodeId child = node + 1; child < end[node]; child = end[child])
        if (call_tree_has_weight(outline->tree, child))
            add_node(outline, branch, child);
}

/* Counts a member in the branch of its next frame, which is made if need be. */
static void count_member(Outline *outline, BranchId parent, size_t first_child, Member member)
{
    const CallTree *tree = outline->tree;
    const FunctionId function = tree->nodes->function.at[member.next];
    if (!outline->groups.at[function]) {
        add_entry(outline, parent, function)->branch.inlined = true;
        outline->groups.at[function] = (uint32_t)(outline->entries.count - first_child);
    }
    const size_t child = first_child + outline->groups.at[function] - 1;
    Entry *entry = &outline->entries.at[child];
    entry->count++;
    entry->branch.inlined &= tree->nodes->inlined.at[member.next];
    entry->branch.has_children |= tree->nodes->parent.at[member.next] != ROOT_NODE;
    Weight *weights = weights_of(outline, child);
    for (size_t i = 0; i < tree->measure_count; i++) {
        const Weight weight = tree->measures[i].self.at[member.leaf];
        weight_add(&weights[tree->measure_count + i], weight);
        if (parent == ROOT_BRANCH)
            weight_add(&weights[i], weight);
    }
}

static void add_callers(Outline *outline, BranchId branch)
{
    const CallNodes *nodes = outline->tree->nodes;
    const Entry parent = outline->entries.at[branch];
    const size_t first_child = outline->entries.count;
    Member *members = ALLOC(Member, parent.count);
    for (size_t i = 0; i < parent.count; i++) {
        members[i] = outline->members.at[parent.first + i];
        if (members[i].next != ROOT_NODE)
            count_member(outline, branch, first_child, members[i]);
    }

    /* Each child's range is filled from its end; members without a caller come after them all. */
    uint32_t end = parent.first;
    for (size_t child = first_child; child < outline->entries.count; child++)
        outline->entries.at[child].first = end += outline->entries.at[child].count;
    for (size_t i = 0; i < parent.count; i++) {
        const NodeId next = members[i].next;
        const size_t group = next == ROOT_NODE ? 0 : outline->groups.at[nodes->function.at[next]];
        const size_t place = group ? --outline->entries.at[first_child + group - 1].first : end++;
        outline->members.at[place] = (Member){ members[i].leaf, nodes->parent.at[next] };
    }
    for (size_t child = first_child; child < outline->entries.count; child++)
        outline->groups.at[outline->entries.at[child].branch.function] = 0;
    free(members);
}

static int64_t importance(const CallTree *tree, const Weight *weights)
{
    if (!tree->compared)
        return weights[0].value;
    const int64_t change = wrapping_subtract(weights[0].value, weights[1].value);
    return change < 0 ? wrapping_subtract(0, change) : change;
}

typedef struct {
    int64_t importance, weight;
    Text name;
    BranchId branch;
} Rank;

static int compare_ranks(const void *first, const void *second)
{
    const Rank *a = first, *b = second;
    if (a->importance != b->importance)
        return a->importance > b->importance ? -1 : 1;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    const int names = name_order(a->name, b->name);
    return names ? names : a->branch < b->branch ? -1 : 1;
}

static void sort_branches(Outline *outline, BranchRange range)
{
    const CallTree *tree = outline->tree;
    const size_t stride = 2 * tree->measure_count;
    Rank *ranks = ALLOC(Rank, range.count);
    for (uint32_t i = 0; i < range.count; i++) {
        const Weight *total = outline_total(outline, range.first + i);
        const FunctionId function = outline->entries.at[range.first + i].branch.function;
        ranks[i] = (Rank){ importance(tree, total), total->value,
                           call_tree_function(tree, function).name, i };
    }
    qsort(ranks, range.count, sizeof *ranks, compare_ranks);

    Entry *entries = ALLOC(Entry, range.count);
    Weight *weights = ALLOC(Weight, range.count * stride);
    memcpy(entries, outline->entries.at + range.first, range.count * sizeof *entries);
    memcpy(weights, weights_of(outline, range.first), range.count * stride * sizeof *weights);
    for (size_t i = 0; i < range.count; i++) {
        outline->entries.at[range.first + i] = entries[ranks[i].branch];
        memcpy(weights_of(outline, range.first + i), weights + ranks[i].branch * stride,
               stride * sizeof *weights);
    }
    free(weights);
    free(entries);
    free(ranks);
}

BranchRange outline_children(Outline *outline, BranchId branch)
{
    if (!outline->entries.at[branch].opened) {
        BranchRange range = { .first = (BranchId)outline->entries.count };
        if (outline->inverted)
            add_callers(outline, branch);
        else
            add_callees(outline, branch);
        range.count = (uint32_t)outline->entries.count - range.first;
        if (range.count > 1)
            sort_branches(outline, range);
        outline->entries.at[branch].children = range;
        outline->entries.at[branch].opened = true;
    }
    return outline->entries.at[branch].children;
}

BranchId outline_find_child(Outline *outline, BranchId branch, Text name, Text object)
{
    const BranchRange children = outline_children(outline, branch);
    for (BranchId child = children.first; child < children.first + children.count; child++) {
        const FunctionInfo function =
            call_tree_function(outline->tree, outline->entries.at[child].branch.function);
        if (text_equal(function.name, name) &&
            (!object.size || text_equal(function.object, object)))
            return child;
    }
    return NO_ID;
}

BranchId outline_heaviest_leaf(Outline *outline, BranchId from)
{
    for (BranchRange children; (children = outline_children(outline, from)).count;)
        from = children.first;
    return from;
}

BranchId outline_hottest_above(const Outline *outline, BranchId leaf)
{
    BranchId hottest = leaf;
    for (BranchId at = leaf; at != ROOT_BRANCH; at = outline->entries.at[at].branch.parent)
        if (importance(outline->tree, outline_self(outline, at)) >
            importance(outline->tree, outline_self(outline, hottest)))
            hottest = at;
    return hottest;
}

BranchId outline_first_sight(Outline *outline)
{
    enum { HOT_PART = 100, GOOD_PART = 10 };
    const CallTree *tree = outline->tree;
    const int64_t whole = importance(tree, outline_total(outline, ROOT_BRANCH));
    BranchId at = outline_heaviest_leaf(outline, ROOT_BRANCH);
    const BranchId hottest = outline_hottest_above(outline, at);
    if (importance(tree, outline_self(outline, hottest)) >= whole / HOT_PART)
        return hottest;
    while (outline_branch(outline, at).depth > 1 &&
           importance(tree, outline_total(outline, at)) < whole / GOOD_PART)
        at = outline_branch(outline, at).parent;
    return at;
}

ByteColumn outline_mark_stacks(const Outline *outline, BranchId branch)
{
    const CallNodes *nodes = outline->tree->nodes;
    const Entry *entry = &outline->entries.at[branch];
    uint8_t *inside = ALLOC(uint8_t, nodes->parent.count);
    if (!outline->inverted)
        memset(inside + entry->first, true, nodes->end.at[entry->first] - entry->first);
    for (size_t i = 0; outline->inverted && i < entry->count; i++)
        inside[outline->members.at[entry->first + i].leaf] = true;
    const ByteColumn marks = call_tree_mark_nodes(outline->tree, inside);
    free(inside);
    return marks;
}
