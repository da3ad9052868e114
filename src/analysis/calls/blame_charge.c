/* Where the charge of one function lies: in which callee, and at which line. */
#include "analysis/calls/blame.h"
#include "analysis/calls/comparison.h"
#include "analysis/calls/tally.h"
#include "base/alloc.h"
#include "base/portions.h"

/* Sums by key, of which only the greatest is wanted. */
typedef struct {
    Map rows;
    IntColumn keys, sums;
} Race;

static void race_add(Race *race, int64_t key, int64_t amount)
{
    const uint32_t row = map_intern(&race->rows, (uint64_t)key, 0, race->keys.count);
    if (row == race->keys.count) {
        column_push(&race->keys, key);
        column_push(&race->sums, 0);
    }
    race->sums.at[row] += amount;
}

static void race_free(Race *race)
{
    map_free(&race->rows);
    column_free(&race->keys);
    column_free(&race->sums);
}

/* What is asked about the charge of one function. */
typedef struct {
    const Blame *blame;
    FunctionId function;
    const Charge *charge; /* as far as it is known */
    Race races[MAX_JOBS]; /* by portion */
} Inquiry;

/* Returns the greatest sum that `task` finds in so many rows, and leaves `key` alone if none is
 * above 0. Of equal ones, the first to appear wins. */
static int64_t run_race(Inquiry *inquiry, size_t rows, PortionTask *task, int64_t *key)
{
    const Portions portions = portions_of(rows, 0, inquiry->blame->tree->profile->jobs);
    portions_run(portions, task, inquiry);
    Race *all = &inquiry->races[0];
    for (Race *race = all + 1; race < all + portions.count; race_free(race++))
        for (size_t i = 0; i < race->keys.count; i++)
            race_add(all, race->keys.at[i], race->sums.at[i]);
    int64_t most = 0;
    for (size_t i = 0; i < all->keys.count; i++)
        if (all->sums.at[i] > most)
            most = all->sums.at[i], *key = all->keys.at[i];
    race_free(all);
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

static void race_callees(void *context, Portion portion)
{
    Inquiry *inquiry = context;
    const Blame *blame = inquiry->blame;
    const CallTree *tree = blame->tree;
    const int64_t sign = blame_amount(blame, inquiry->function) < 0 ? -1 : 1;
    const Weights *base = &tree->measures[tree->compared ? SIDE_BASE : 0].self;
    Race callees = { 0 };
    for (NodeId node = (NodeId)MAX(portion.first, 1); node < portion.end; node++) {
        if (blame->charged.at[node] == node || !is_charged_to(blame, node, inquiry->function))
            continue;
        const int64_t amount =
            blame_amount_of(tree, tree->measures[0].self.at[node], &base->at[node]);
        if (amount)
            race_add(&callees, callee_at(blame, node), sign * amount);
    }
    inquiry->races[portion.index] = callees;
}

static void find_callee(const Blame *blame, FunctionId function, Charge *charge)
{
    const int64_t whole = blame_amount(blame, function), sign = whole < 0 ? -1 : 1;
    int64_t callee = NO_ID;
    charge->in_callee = sign * run_race(&(Inquiry){ blame, function, .charge = charge },
                                        blame->charged.count, race_callees, &callee);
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

static void race_lines(void *context, Portion portion)
{
    Inquiry *inquiry = context;
    const Blame *blame = inquiry->blame;
    const Charge *charge = inquiry->charge;
    const FunctionId function = inquiry->function;
    Race lines = { 0 };
    for (size_t i = portion.first; i < portion.end; i++) {
        const Total *stack = &blame->tree->measures[0].stacks.at[i];
        const NodeId node = call_tree_stack_node(blame->tree, stack->id);
        if (!is_charged_to(blame, node, function) ||
            (charge->is_in_callee && callee_at(blame, node) != charge->callee))
            continue;
        const Frame frame = innermost_frame(blame->tree, stack->id, function);
        if (frame.line)
            race_add(&lines, (int64_t)((uint64_t)frame.file << 32 | frame.line), stack->weight);
    }
    inquiry->races[portion.index] = lines;
}

static void find_line(const Blame *blame, FunctionId function, Charge *charge)
{
    int64_t line = 0;
    charge->at_line = run_race(&(Inquiry){ blame, function, .charge = charge },
                               blame->tree->measures[0].stacks.count, race_lines, &line);
    charge->line = (Frame){ function, (FileId)((uint64_t)line >> 32), (uint32_t)line, false };
}

static void find_changed_line(const Blame *blame, FunctionId function, Charge *charge)
{
    const int64_t sign = blame_amount(blame, function) < 0 ? -1 : 1;
    Tally lines = tally_lines(blame->tree, function);
    charge->line = (Frame){ .function = function };
    for (size_t row = 0; row < lines.keys.count; row++) {
        const TallyKey *key = &lines.keys.at[row];
        const Weight *self = tally_self(&lines, row);
        const int64_t change = blame_amount_of(blame->tree, self[0], self + 1);
        /* Only a row that the new side has is sure to hold one of its files. */
        if (key->line && !weight_is_zero(tally_total(&lines, row)[SIDE_NEW]) &&
            sign * change > sign * charge->at_line) {
            charge->at_line = change;
            charge->line = (Frame){ function, key->id, key->line, false };
        }
    }
    tally_free(&lines);
}

Charge blame_charge(const Blame *blame, FunctionId function)
{
    Charge charge = { 0 };
    find_callee(blame, function, &charge);
    if (blame->tree->compared && !charge.is_in_callee)
        find_changed_line(blame, function, &charge);
    else
        find_line(blame, function, &charge);
    return charge;
}
