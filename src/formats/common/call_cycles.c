/* Tarjan's algorithm, with a stack of its own. */
#include "formats/common/call_cycles.h"

#include "base/alloc.h"

typedef uint32_t KeyOf(const CallUnits *units, const GraphCost *cost); /* NO_ID leaves it out */

static CostLists list_costs(const CallGraph *graph, const CallUnits *units, size_t keys,
                            KeyOf *key_of)
{
    CostLists lists = { 0 };
    column_resize(&lists.starts, keys + 2);
    column_resize(&lists.costs, graph->costs.count + 1);
    uint32_t *starts = lists.starts.at;
    for (size_t i = 0; i < graph->costs.count; i++)
        if (key_of(units, &graph->costs.at[i]) != NO_ID)
            starts[key_of(units, &graph->costs.at[i]) + 2]++;
    for (size_t key = 2; key < keys + 2; key++)
        starts[key] += starts[key - 1];
    for (uint32_t i = 0; i < graph->costs.count; i++)
        if (key_of(units, &graph->costs.at[i]) != NO_ID)
            lists.costs.at[starts[key_of(units, &graph->costs.at[i]) + 1]++] = i;
    return lists;
}

static void lists_free(CostLists *lists)
{
    column_free(&lists->starts);
    column_free(&lists->costs);
}

static bool is_inner(const CallUnits *units, const GraphCost *cost)
{
    return cost->callee != NO_ID &&
           units->of_function.at[cost->callee] == units->of_function.at[cost->function];
}

static uint32_t caller_of(const CallUnits *units, const GraphCost *cost)
{
    (void)units;
    return cost->callee == NO_ID ? NO_ID : cost->function;
}

static uint32_t inner_caller_of(const CallUnits *units, const GraphCost *cost)
{
    return is_inner(units, cost) && cost->callee != cost->function ? cost->function : NO_ID;
}

static uint32_t spender_of(const CallUnits *units, const GraphCost *cost)
{
    return is_inner(units, cost) ? NO_ID : units->of_function.at[cost->function];
}

static uint32_t entered_by(const CallUnits *units, const GraphCost *cost)
{
    return cost->callee == NO_ID || is_inner(units, cost) ? NO_ID
                                                          : units->of_function.at[cost->callee];
}

typedef struct {
    uint32_t number; /* from 1, in the order of the visits */
    uint32_t lowest; /* the least number that it reaches among those without a unit */
    uint32_t next;   /* of its calls */
} Visit;

typedef struct {
    const CallGraph *graph;
    CallUnits *units;
    CostLists calls;
    Visit *visits;
    uint32_t visited;
    IdColumn path, open;
} Search;

static void enter(Search *self, uint32_t function)
{
    self->visited++;
    self->visits[function] =
        (Visit){ self->visited, self->visited, self->calls.starts.at[function] };
    column_push(&self->path, function);
    column_push(&self->open, function);
}

static void leave(Search *self)
{
    const uint32_t function = self->path.at[--self->path.count];
    const Visit *visit = &self->visits[function];
    if (visit->lowest < visit->number) {
        Visit *caller = &self->visits[*column_last(&self->path)];
        caller->lowest = MIN(caller->lowest, visit->lowest);
        return;
    }
    for (uint32_t member = NO_ID; member != function;) {
        member = self->open.at[--self->open.count];
        self->units->of_function.at[member] = self->units->count;
    }
    self->units->count++;
}

static void search_from(Search *self, uint32_t root)
{
    for (enter(self, root); self->path.count;) {
        const uint32_t function = *column_last(&self->path);
        Visit *visit = &self->visits[function];
        if (visit->next == self->calls.starts.at[function + 1]) {
            leave(self);
            continue;
        }
        const uint32_t callee = self->graph->costs.at[self->calls.costs.at[visit->next++]].callee;
        if (!self->visits[callee].number)
            enter(self, callee);
        else if (self->units->of_function.at[callee] == NO_ID)
            visit->lowest = MIN(visit->lowest, self->visits[callee].number);
    }
}

CallUnits call_units_find(const CallGraph *graph)
{
    CallUnits units = { 0 };
    for (uint32_t function = 0; function < graph->functions; function++)
        column_push(&units.of_function, NO_ID);
    Search search = { graph, &units, list_costs(graph, &units, graph->functions, caller_of),
                      .visits = ALLOC(Visit, graph->functions) };
    for (uint32_t function = 0; function < graph->functions; function++)
        if (!search.visits[function].number)
            search_from(&search, function);
    lists_free(&search.calls);
    free(search.visits);
    column_free(&search.path);
    column_free(&search.open);

    units.inner = list_costs(graph, &units, graph->functions, inner_caller_of);
    units.spent = list_costs(graph, &units, units.count, spender_of);
    units.entering = list_costs(graph, &units, units.count, entered_by);
    return units;
}

void call_units_free(CallUnits *units)
{
    column_free(&units->of_function);
    lists_free(&units->inner);
    lists_free(&units->spent);
    lists_free(&units->entering);
}
