/* From the leaves up, each unit is weighed, and the calls into it are cut to fit. From the roots
 * down, each path into a unit is then shared out among its costs, in whole numbers, so that the
 * parts of a path add up to the path and the parts of a cost to the cost. */
#include "formats/common/call_graph.h"

#include "base/alloc.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "formats/common/call_cycles.h"

/* A path with less than this part of the whole is not divided further than it must be, or the
 * number of paths would grow exponentially. */
enum { LIGHT = 2000 };

/* Nor does any path take less than this part of the whole from a cost that has more. Or each of the
 * paths into a large cycle would take a little of each of its costs. */
enum { CRUMB = 20000 };

uint32_t call_graph_metric(CallGraph *graph, Text name, Unit unit)
{
    const MetricId metric = builder_metric(graph->builder, name, unit);
    for (uint32_t i = 0; i < graph->metrics.count; i++)
        if (graph->metrics.at[i] == metric)
            return i;
    graph->builder->trace->metrics.at[metric].flags |= METRIC_TRACED;
    column_push(&graph->metrics, metric);
    column_push(&graph->values, (IntColumn){ 0 });
    return (uint32_t)graph->metrics.count - 1;
}

uint32_t call_graph_cost(CallGraph *graph, GraphCost cost)
{
    const uint32_t id = map_intern(&graph->cost_ids, (uint64_t)cost.function << 32 | cost.callee,
                                   cost.place, graph->costs.count);
    if (id == graph->costs.count) {
        column_push(&graph->costs, cost);
        graph->functions = MAX(graph->functions, MAX(cost.function + 1, cost.callee + 1));
    }
    return id;
}

void call_graph_add(CallGraph *graph, uint32_t cost, uint32_t metric, int64_t value)
{
    int64_t *sum = column_reach(&graph->values.at[metric], cost);
    *sum = saturating_add(*sum, value);
}

typedef struct {
    int64_t weight;
    StackId above;
    uint32_t function; /* at which it enters its unit */
} Path;

typedef COLUMN(Path) Paths;

/* How a member of a cycle is reached from the entry. */
typedef struct {
    uint32_t call; /* the last on the way, or NO_ID */
    StackId above; /* the stack that ends in that call, for the path with this number */
    uint64_t path;
    int64_t heaviest; /* of the calls to it within the cycle */
} Route;

typedef struct {
    const CallGraph *graph;
    const CallUnits *units;
    Sample sample;
    int64_t *left; /* by cost: what no path has taken yet */
    int64_t light, crumb;
    uint64_t path;  /* the number of that which is being shared out, from 1 */
    Paths *paths;   /* by unit */
    uint32_t entry; /* of the cycle that is being shared out */
    Route *routes;  /* by function */
    IdColumn reached, detours, pending;
} Unfolding;

/* Exactly `whole * some / all`, rounded down, where neither factor exceeds `all`. */
static int64_t part_of(int64_t whole, int64_t some, int64_t all)
{
    int64_t product;
    if (!__builtin_mul_overflow(whole, some, &product))
        return product / all;
    uint64_t quotient = 0, rest = 0;
    for (int bit = 62; bit >= 0; bit--) {
        quotient = 2 * quotient + 2 * rest / (uint64_t)all;
        rest = 2 * rest % (uint64_t)all + (some >> bit & 1 ? (uint64_t)whole : 0);
        quotient += rest / (uint64_t)all;
        rest %= (uint64_t)all;
    }
    return (int64_t)quotient;
}

/* The part of `whole` that falls to the next of some parts, when `taken` of `all` came before. */
static int64_t next_share(int64_t whole, int64_t *taken, int64_t part, int64_t all)
{
    const int64_t before = part_of(whole, *taken, all);
    *taken += part;
    return part_of(whole, *taken, all) - before;
}

static int64_t sum_left(const Unfolding *self, const CostLists *lists, uint32_t unit)
{
    int64_t sum = 0;
    EACH_COST (cost, lists, unit) {
        self->left[*cost] = MAX(0, MIN(self->left[*cost], INT64_MAX - sum));
        sum += self->left[*cost];
    }
    return sum;
}

/* ---- Up ---- */

/* In a cycle, that with the greatest cost, which is likely to be a call of all the rest. */
static uint32_t first_function(const Unfolding *self, uint32_t unit)
{
    uint32_t greatest = NO_ID;
    EACH_COST (spent, &self->units->spent, unit) {
        greatest = greatest == NO_ID ? *spent : greatest;
        EACH_COST (call, &self->units->inner, self->graph->costs.at[*spent].function)
            greatest = self->left[*call] > self->left[greatest] ? *call : greatest;
    }
    return self->graph->costs.at[greatest].function;
}

/* What the calls into a unit do not account for is a root. Returns that. */
static int64_t weigh_unit(Unfolding *self, uint32_t unit)
{
    const int64_t weight = sum_left(self, &self->units->spent, unit);
    const int64_t called = sum_left(self, &self->units->entering, unit);
    int64_t taken = 0;
    if (called > weight)
        EACH_COST (call, &self->units->entering, unit)
            self->left[*call] = next_share(weight, &taken, self->left[*call], called);
    if (called < weight)
        column_push(&self->paths[unit],
                    (Path){ weight - called, EMPTY_STACK, first_function(self, unit) });
    return MAX(weight - called, 0);
}

/* ---- Down ---- */

static void weigh_inner_calls(Unfolding *self)
{
    for (uint32_t function = 0; function < self->graph->functions; function++)
        self->routes[function] = (Route){ .call = NO_ID };
    self->entry = NO_ID;
    for (uint32_t function = 0; function < self->graph->functions; function++)
        EACH_COST (call, &self->units->inner, function) {
            Route *route = &self->routes[self->graph->costs.at[*call].callee];
            route->heaviest = MAX(route->heaviest, self->left[*call]);
        }
}

static void follow(Unfolding *self, uint32_t call)
{
    const uint32_t callee = self->graph->costs.at[call].callee;
    if (callee != self->entry && self->routes[callee].call == NO_ID) {
        self->routes[callee].call = call;
        column_push(&self->reached, callee);
    }
}

/* Finds a way from the entry to each other member of its cycle: by the heaviest call to each, and
 * by another only when those lead no further. */
static void find_routes(Unfolding *self, uint32_t entry)
{
    for (size_t i = 0; i < self->reached.count; i++)
        self->routes[self->reached.at[i]].call = NO_ID;
    self->reached.count = self->detours.count = 0;
    self->entry = entry;
    column_push(&self->reached, entry);
    for (size_t i = 0, detour = 0; i < self->reached.count; i++) {
        const uint32_t caller = self->reached.at[i];
        EACH_COST (call, &self->units->inner, caller) {
            const Route *route = &self->routes[self->graph->costs.at[*call].callee];
            if (self->left[*call] >= route->heaviest)
                follow(self, *call);
            else if (route->call == NO_ID)
                column_push(&self->detours, *call);
        }
        while (i + 1 == self->reached.count && detour < self->detours.count)
            follow(self, self->detours.at[detour++]);
    }
}

/* The callers of a function of the unit, on that path. */
static StackId stack_above(Unfolding *self, const Path *path, uint32_t function)
{
    const GraphCost *costs = self->graph->costs.at;
    if (function != path->function && self->entry != path->function)
        find_routes(self, path->function);
    for (; function != path->function && self->routes[function].path != self->path;
         function = costs[self->routes[function].call].function)
        column_push(&self->pending, function);
    StackId stack = function == path->function ? path->above : self->routes[function].above;
    while (self->pending.count) {
        Route *route = &self->routes[self->pending.at[--self->pending.count]];
        route->above = stack = builder_stack(self->graph->builder, stack, costs[route->call].place);
        route->path = self->path;
    }
    return stack;
}

static void give(Unfolding *self, Path *path, uint32_t id, int64_t weight)
{
    if (!weight)
        return;
    const GraphCost *cost = &self->graph->costs.at[id];
    const StackId stack =
        builder_stack(self->graph->builder, stack_above(self, path, cost->function), cost->place);
    path->weight -= weight;
    self->left[id] -= weight;
    if (cost->callee != NO_ID) {
        column_push(&self->paths[self->units->of_function.at[cost->callee]],
                    (Path){ weight, stack, cost->callee });
    } else {
        self->sample.stack = stack;
        self->sample.weight = weight;
        builder_sample(self->graph->builder, &self->sample);
    }
}

/* Shares that are too small are saved up, so the path may be left with a little. */
static void give_in_proportion(Unfolding *self, Path *path, uint32_t unit, int64_t all)
{
    const int64_t whole = path->weight;
    int64_t taken = 0;
    EACH_COST (cost, &self->units->spent, unit) {
        const int64_t left = self->left[*cost];
        taken += left;
        const int64_t due = left ? part_of(whole, taken, all) - (whole - path->weight) : 0;
        if (due >= MIN(left, self->crumb))
            give(self, path, *cost, MIN(due, left));
    }
}

static void share_out(Unfolding *self, uint32_t unit)
{
    const CostLists *spent = &self->units->spent;
    Paths *paths = &self->paths[unit];
    SORT_BY(paths, i, (int64_t)(paths->at[i].weight < self->light) << 32 | paths->at[i].function,
            1);
    int64_t all = sum_left(self, spent, unit);
    const uint32_t *first = &spent->costs.at[spent->starts.at[unit]];
    for (size_t i = 0; i < paths->count; i++) {
        Path path = paths->at[i];
        self->path++;
        if (path.weight >= self->light)
            give_in_proportion(self, &path, unit, all);
        all -= paths->at[i].weight;
        for (; path.weight; first += !self->left[*first])
            give(self, &path, *first, MIN(path.weight, self->left[*first]));
    }
    column_free(paths);
}

static void unfold(Unfolding *self)
{
    int64_t total = 0;
    for (uint32_t unit = 0; unit < self->units->count; unit++)
        total = saturating_add(total, weigh_unit(self, unit));
    self->light = MAX(total / LIGHT, 1);
    self->crumb = total / CRUMB;
    weigh_inner_calls(self);
    for (uint32_t unit = self->units->count; unit--;)
        share_out(self, unit);
}

void call_graph_finish(CallGraph *graph, ThreadId thread)
{
    CallUnits units = call_units_find(graph);
    Unfolding unfolding = {
        .graph = graph,
        .units = &units,
        .sample = { .ts = NO_NUMBER, .thread = thread, .cpu = NO_CPU },
        .paths = ALLOC(Paths, units.count),
        .routes = ALLOC(Route, graph->functions),
    };
    for (size_t i = 0; i < graph->metrics.count; i++) {
        column_resize(&graph->values.at[i], graph->costs.count);
        unfolding.left = graph->values.at[i].at;
        unfolding.sample.metric = graph->metrics.at[i];
        unfold(&unfolding);
        if (units.entering.starts.at[units.count])
            graph->builder->trace->metrics.at[graph->metrics.at[i]].flags |= METRIC_UNFOLDED;
        column_free(&graph->values.at[i]);
    }
    free(unfolding.paths);
    free(unfolding.routes);
    column_free(&unfolding.reached);
    column_free(&unfolding.detours);
    column_free(&unfolding.pending);
    call_units_free(&units);
    column_free(&graph->values);
    column_free(&graph->metrics);
    column_free(&graph->costs);
    map_free(&graph->cost_ids);
}
