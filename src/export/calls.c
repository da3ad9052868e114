/* A node's path is what the selection left of a stack's frames, so each of its calls is found among
 * them in turn. */
#include "export/calls.h"

#include "base/sort.h"

void calls_find(Calls *calls, const CallTree *tree, StackId stack, NodeId node)
{
    const Stacks *stacks = &tree->profile->trace->stacks;
    const CallNodes *nodes = tree->nodes;
    Symbols *symbols = tree->profile->symbols;
    calls->count = 0;
    for (; stack != EMPTY_STACK && node != ROOT_NODE; stack = stacks->parent.at[stack]) {
        const LocationId location = stacks->location.at[stack];
        for (size_t level = symbols_frame_count(symbols, location); level-- && node != ROOT_NODE;) {
            const Frame frame = symbols_frame(symbols, location, level);
            if (frame.function != nodes->function.at[node] || (level && tree->selection.no_inline))
                continue;
            const bool at_home =
                frame.line && frame.file == symbols_definition(symbols, frame.function).file;
            column_push(calls, (Call){ frame.function, at_home ? frame.line : 0, frame.inlined });
            node = nodes->parent.at[node];
        }
    }
    for (; node != ROOT_NODE; node = nodes->parent.at[node])
        column_push(calls, (Call){ .function = nodes->function.at[node] });
}

typedef struct {
    CallCosts costs;
    Map ids;
    IntColumn last_stacks; /* by cost: the number of the stack that it last counted */
    int64_t stacks;
} Sums;

static void add_cost(Sums *sums, CallCost key, size_t measure, int64_t weight)
{
    const uint32_t id = map_intern(&sums->ids, (uint64_t)key.function << 32 | key.callee, key.line,
                                   sums->costs.count);
    if (id == sums->costs.count)
        column_push(&sums->costs, key);
    if (*column_reach(&sums->last_stacks, id) != sums->stacks)
        sums->costs.at[id].weights[measure] += weight;
    sums->last_stacks.at[id] = sums->stacks;
}

CallCosts calls_sum(const CallTree *tree, size_t measures, bool by_line)
{
    Sums sums = { 0 };
    Calls calls = { 0 };
    for (size_t measure = 0; measure < measures; measure++) {
        const StackTotals *stacks = &tree->measures[measure].stacks;
        for (size_t i = 0; i < stacks->count; i++) {
            const NodeId node = call_tree_stack_node(tree, stacks->at[i].id);
            if (node == NO_ID)
                continue;
            calls_find(&calls, tree, stacks->at[i].id, node);
            sums.stacks++;
            for (size_t k = 0; k < calls.count; k++) {
                const CallCost key = { .function = calls.at[k].function,
                                       .callee = k ? calls.at[k - 1].function : NO_ID,
                                       .line = by_line ? calls.at[k].line : 0 };
                add_cost(&sums, key, measure, stacks->at[i].weight);
            }
        }
    }
    column_free(&calls);
    map_free(&sums.ids);
    column_free(&sums.last_stacks);
    SORT_BY(&sums.costs, i, sums.costs.at[i].function, 1);
    return sums.costs;
}
