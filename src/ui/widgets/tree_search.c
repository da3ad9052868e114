/* One pass over the nodes finds the matches and their share. Each function's name is tried once. */
#include "ui/widgets/tree_search.h"

#include "base/alloc.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "model/units.h"

enum { UNTRIED, FAILS, MATCHES };

typedef struct {
    uint8_t *verdicts; /* by function */
    IdColumn found;    /* nodes; or for an inverted outline, branches */
    int64_t weight;
} Matches;

static void match_nodes(const Browser *browser, const CallTree *tree, Matches *matches)
{
    const CallNodes *nodes = tree->nodes;
    bool *covered = ALLOC(bool, nodes->parent.count);
    IntColumn keys = { 0 };
    for (NodeId node = 1; node < nodes->parent.count; node++) {
        if (!call_tree_has_weight(tree, node))
            continue;
        const FunctionId function = nodes->function.at[node];
        uint8_t *verdict = &matches->verdicts[function];
        if (*verdict == UNTRIED)
            *verdict =
                browser_matches(browser, call_tree_function(tree, function).name) ? MATCHES : FAILS;
        covered[node] = covered[nodes->parent.at[node]] || *verdict == MATCHES;
        if (covered[node])
            matches->weight = wrapping_add(matches->weight, tree->measures[0].self.at[node].value);
        if (*verdict == MATCHES) {
            column_push(&matches->found, node);
            column_push(&keys, ~tree->measures[0].total.at[node].value);
        }
    }
    IdColumn order = sort_order(keys.at, keys.count, 1);
    sort_apply(&matches->found, &order);
    column_free(&order);
    column_free(&keys);
    free(covered);
}

static void match_leaves(Outline *outline, Matches *matches)
{
    const BranchRange leaves = outline_children(outline, ROOT_BRANCH);
    matches->found.count = 0;
    for (BranchId leaf = leaves.first; leaf < leaves.first + leaves.count; leaf++)
        if (matches->verdicts[outline_branch(outline, leaf).function] == MATCHES)
            column_push(&matches->found, leaf);
}

static BranchId branch_of_node(Outline *outline, NodeId node)
{
    CallPath path = { 0 };
    call_path_of_node(&path, outline_tree(outline), node);
    const BranchId branch = call_path_follow(&path, outline);
    column_free(&path);
    return branch;
}

BranchId tree_search_next(Browser *browser, Outline *outline, bool forward)
{
    const CallTree *tree = outline_tree(outline);
    Matches matches = { .verdicts = ALLOC(uint8_t, tree->function_count) };
    match_nodes(browser, tree, &matches);
    const bool any = matches.found.count;
    if (tree->selection.invert)
        match_leaves(outline, &matches);
    const Figure share = units_percent(units_share(matches.weight, tree->measures[0].sum.value));
    BranchId branch = NO_ID;
    if (matches.found.count) {
        const size_t at = browser_next_match(browser, matches.found.count, forward);
        branch = tree->selection.invert ? matches.found.at[at]
                                        : branch_of_node(outline, matches.found.at[at]);
        browser_say(browser, "Match %zu of %zu; together they hold %s", at + 1, matches.found.count,
                    share.text);
    } else if (any) {
        browser_say(browser, "No leaf matches; callers that do hold %s", share.text);
    } else {
        browser_say_no_match(browser);
    }
    column_free(&matches.found);
    free(matches.verdicts);
    return branch;
}
