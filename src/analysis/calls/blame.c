#include "analysis/calls/blame.h"

#include "analysis/calls/comparison.h"
#include "analysis/calls/libraries.h"
#include "analysis/calls/origin.h"
#include "base/alloc.h"

/* What a function is, as bits. A slice that waits is idle itself, but not what it holds. */
enum { JUDGED = 1 << 0, OWN = 1 << 1, IDLE = 1 << 2, IDLE_ITSELF = 1 << 3 };

bool blame_is_own(const Blame *blame, FunctionId function)
{
    const FunctionInfo info = call_tree_function(blame->tree, function);
    return origin_of(info.profile, info.id) == ORIGIN_OWN;
}

static uint8_t judge(const Blame *blame, FunctionId function, BlameScope scope)
{
    const FunctionInfo info = call_tree_function(blame->tree, function);
    const Trace *trace = info.profile->trace;
    const LocationId location = symbols_function(info.profile->symbols, info.id)->location;
    const uint8_t bits = JUDGED | (blame_is_own(blame, function) ? OWN : 0);
    if (scope != BLAME_ALL && trace_location_role(trace, location) == SLICE_IDLE)
        return JUDGED | IDLE;
    if (scope != BLAME_RUNNING)
        return bits;
    if (location_is_slice(trace, location))
        return bits | (slice_name_is_waiting(info.name) ? IDLE_ITSELF : 0);
    return name_is_waiting(info.name) ? JUDGED | IDLE : bits;
}

static void charge(Blame *blame, NodeId node, NodeId payer)
{
    const CallTree *tree = blame->tree;
    Weight *weights = blame->weights.at + tree->nodes->function.at[payer] * tree->measure_count;
    blame->charged.at[node] = payer;
    for (size_t i = 0; i < tree->measure_count; i++) {
        weight_add(&weights[i], tree->measures[i].self.at[node]);
        weight_add(&blame->sums[i], tree->measures[i].self.at[node]);
    }
}

Blame blame_new(const CallTree *tree, BlameScope scope)
{
    const CallNodes *nodes = tree->nodes;
    Blame blame = { .tree = tree };
    column_resize(&blame.charged, nodes->parent.count);
    column_resize(&blame.weights, tree->function_count * tree->measure_count);
    uint8_t *kinds = ALLOC(uint8_t, tree->function_count);
    uint8_t *idle = ALLOC(uint8_t, nodes->parent.count);
    NodeId *owners = ALLOC(NodeId, nodes->parent.count);
    for (NodeId node = 1; node < nodes->parent.count; node++) {
        if (!call_tree_has_weight(tree, node))
            continue;
        const FunctionId function = nodes->function.at[node];
        const NodeId parent = nodes->parent.at[node];
        const uint8_t kind = kinds[function] ? kinds[function] : judge(&blame, function, scope);
        kinds[function] = kind;
        owners[node] = kind & OWN ? node : owners[parent];
        idle[node] = kind & IDLE || (idle[parent] && !(kind & OWN));
        if (!idle[node] && !(kind & IDLE_ITSELF))
            charge(&blame, node, owners[node] ? owners[node] : node);
    }
    for (size_t i = 0; i < tree->measure_count; i++)
        weight_add(&blame.sums[i], tree->measures[i].self.at[ROOT_NODE]);
    free(owners);
    free(idle);
    free(kinds);
    return blame;
}

void blame_free(Blame *blame)
{
    column_free(&blame->charged);
    column_free(&blame->weights);
}

FunctionId blame_heaviest(const Blame *blame)
{
    enum { PREFERENCE = 4 };
    FunctionId best = NO_ID;
    int64_t most = 0;
    for (FunctionId function = 0; function < blame->tree->function_count; function++) {
        int64_t weight = blame_weights(blame, function)->value;
        if (weight > most && !blame_is_own(blame, function))
            weight = (weight - 1) / PREFERENCE + 1;
        if (weight > most)
            best = function, most = weight;
    }
    return best;
}

/* ---- Within one function ---- */

/* Sums by key, of which only the greatest is wanted. */
typedef struct {
    Map rows;
    IntColumn keys, sums;
} Race;

static void race_add(Race *race, int64_t key, int64_t amount)
{
    if (map_get(&race->rows, (uint64_t)key, 0) == NO_ID) {
        map_put(&race->rows, (uint64_t)key, 0, (uint32_t)race->keys.count);
        column_push(&race->keys, key);
        column_push(&race->sums, 0);
    }
    race->sums.at[map_get(&race->rows, (uint64_t)key, 0)] += amount;
}

/* Consumes the race. Returns the greatest sum, and leaves `key` alone if none is above 0. */
static int64_t race_finish(Race *race, int64_t *key)
{
    int64_t most = 0;
    for (size_t i = 0; i < race->keys.count; i++)
        if (race->sums.at[i] > most)
            most = race->sums.at[i], *key = race->keys.at[i];
    map_free(&race->rows);
    column_free(&race->keys);
    column_free(&race->sums);
    return most;
}

static bool is_charged_to(const Blame *blame, NodeId node, FunctionId function)
{
    return node != NO_ID && blame->tree->nodes->function.at[blame->charged.at[node]] == function;
}

/* What the node's payer called on the way to it; NO_ID if it is the payer. */
static FunctionId callee_at(const Blame *blame, NodeId node)
{
    const CallNodes *nodes = blame->tree->nodes;
    const NodeId payer = blame->charged.at[node];
    while (node != payer && nodes->parent.at[node] != payer)
        node = nodes->parent.at[node];
    return node == payer ? NO_ID : nodes->function.at[node];
}

static int64_t amount_of(const CallTree *tree, Weight first, const Weight *base)
{
    return first.value - (tree->compared ? base->value : 0);
}

static void find_callee(const Blame *blame, FunctionId function, Charge *charge)
{
    const CallTree *tree = blame->tree;
    const Weight *weights = blame_weights(blame, function);
    const int64_t whole = amount_of(tree, weights[0], weights + 1), sign = whole < 0 ? -1 : 1;
    const Weights *base = &tree->measures[tree->compared ? SIDE_BASE : 0].self;
    Race callees = { 0 };
    for (NodeId node = 1; node < blame->charged.count; node++) {
        const int64_t amount = amount_of(tree, tree->measures[0].self.at[node], &base->at[node]);
        if (amount && is_charged_to(blame, node, function) && blame->charged.at[node] != node)
            race_add(&callees, callee_at(blame, node), sign * amount);
    }
    int64_t callee = NO_ID;
    charge->in_callee = sign * race_finish(&callees, &callee);
    charge->callee = (FunctionId)callee;
    charge->is_in_callee = sign * charge->in_callee > sign * whole / 2;
}

static Frame innermost_frame(const CallTree *tree, StackId stack, FunctionId function)
{
    const Stacks *stacks = &tree->profile->trace->stacks;
    Symbols *symbols = tree->profile->symbols;
    for (; stack != EMPTY_STACK; stack = stacks->parent.at[stack]) {
        const LocationId location = stacks->location.at[stack];
        for (size_t level = symbols_frame_count(symbols, location); level-- > 0;)
            if (symbols_frame(symbols, location, level).function == function)
                return symbols_frame(symbols, location, level);
    }
    return (Frame){ .function = function };
}

static void find_line(const Blame *blame, FunctionId function, Charge *charge)
{
    const StackTotals *stacks = &blame->tree->measures[0].stacks;
    Race lines = { 0 };
    for (const Total *stack = stacks->at; stack < stacks->at + stacks->count; stack++) {
        const NodeId node = call_tree_stack_node(blame->tree, stack->id);
        if (!is_charged_to(blame, node, function) ||
            (charge->is_in_callee && callee_at(blame, node) != charge->callee))
            continue;
        const Frame frame = innermost_frame(blame->tree, stack->id, function);
        if (frame.line)
            race_add(&lines, (int64_t)((uint64_t)frame.file << 32 | frame.line), stack->weight);
    }
    int64_t line = 0;
    charge->at_line = race_finish(&lines, &line);
    charge->line = (Frame){ function, (FileId)((uint64_t)line >> 32), (uint32_t)line, false };
}

Charge blame_charge(const Blame *blame, FunctionId function)
{
    Charge charge = { 0 };
    find_callee(blame, function, &charge);
    find_line(blame, function, &charge);
    return charge;
}
