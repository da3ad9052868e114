/* Matches the functions and call paths of two profiles. */
#include "analysis/calls/comparison.h"

#include <math.h>

#include "analysis/calls/match_names.h"
#include "analysis/calls/node_builder.h"
#include "analysis/calls/tally.h"
#include "base/alloc.h"

/* A change within this many standard deviations is put down to sampling. */
#define NOISE_DEVIATIONS 2.0

typedef struct {
    MatchNames names;
    Map by_name_and_object;
    Map by_name; /* the first of the new side's functions that has it */
} Matcher;

typedef struct {
    StringId name, object;
} FunctionKey;

static FunctionKey key_of(Matcher *matcher, Profile *profile, FunctionId id)
{
    const FunctionInfo function = function_info(profile, id);
    return (FunctionKey){ match_name(&matcher->names, profile, id),
                          string_pool_intern(matcher->names.pool, function.object) };
}

/* Functions that look the same become one, since the other side could not tell them apart. */
static void list_new_functions(Comparison *self, Matcher *matcher, const CallTree *tree)
{
    for (FunctionId id = 0; id < tree->map->function_count; id++) {
        const FunctionKey key = key_of(matcher, tree->profile, id);
        if (map_get(&matcher->by_name_and_object, key.name, key.object) == NO_ID)
            map_put(&matcher->by_name_and_object, key.name, key.object, id);
        if (map_get(&matcher->by_name, key.name, 0) == NO_ID)
            map_put(&matcher->by_name, key.name, 0, id);
        column_push(&self->function_of[SIDE_NEW],
                    map_get(&matcher->by_name_and_object, key.name, key.object));
    }
}

/* The name alone decides where the object has no counterpart: the binary was renamed, or one
 * format knows no objects. */
static void match_base_functions(Comparison *self, Matcher *matcher, size_t new_count)
{
    IdColumn *matches = &self->function_of[SIDE_BASE];
    uint8_t *taken = ALLOC(uint8_t, new_count);
    for (FunctionId id = 0; id < self->base_map->function_count; id++) {
        const FunctionKey key = key_of(matcher, self->base, id);
        const FunctionId match = map_get(&matcher->by_name_and_object, key.name, key.object);
        column_push(matches, match);
        if (match != NO_ID)
            taken[match] = true;
    }
    for (FunctionId id = 0; id < matches->count; id++) {
        if (matches->at[id] != NO_ID)
            continue;
        const FunctionKey key = key_of(matcher, self->base, id);
        FunctionId match = map_get(&matcher->by_name, key.name, 0);
        if (match == NO_ID || taken[match])
            match = map_get(&matcher->by_name_and_object, key.name, key.object);
        if (match == NO_ID) {
            match = (FunctionId)(new_count + self->base_only.count);
            column_push(&self->base_only, id);
            map_put(&matcher->by_name_and_object, key.name, key.object, match);
        }
        matches->at[id] = match;
    }
    free(taken);
}

static void unite_nodes(Comparison *self, const StackMap *new_map)
{
    NodeBuilder builder = node_builder_new();
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        const CallNodes *nodes = side == SIDE_NEW ? &new_map->nodes : &self->base_map->nodes;
        IdColumn *node_of = &self->node_of[side];
        column_resize(node_of, nodes->parent.count);
        for (size_t node = 1; node < node_of->count; node++)
            node_of->at[node] = node_builder_child(
                &builder, node_of->at[nodes->parent.at[node]],
                self->function_of[side].at[nodes->function.at[node]], nodes->inlined.at[node]);
    }
    IdColumn places = node_builder_finish(&builder, &self->nodes);
    for (size_t side = 0; side < SIDE_COUNT; side++)
        ids_translate(&self->node_of[side], &places);
    column_free(&places);
}

static Selection selection_of_base(const Selection *selection)
{
    Selection copy = selection_copy(selection);
    if (copy.base_time) {
        selection_remove_kind(&copy, STEP_TIME);
        column_push(&copy.steps, (Step){ STEP_TIME, copy.base_time, false });
        copy.base_time = NULL;
    }
    return copy;
}

static Scope resolve_base_scope(const Trace *trace, const Selection *selection)
{
    Selection own = selection_of_base(selection);
    const Scope scope = scope_resolve(trace, &own);
    selection_free(&own);
    return scope;
}

Comparison *comparison_new(const CallTree *tree, const Progress *progress)
{
    Profile *base = tree->profile->base ? tree->profile->base : tree->profile;
    StackMap *base_map = stack_map_get(base, &tree->selection, false, progress);
    if (!base_map)
        return NULL;
    Comparison *self = ALLOC(Comparison, 1);
    self->base = base;
    self->base_map = base_map;
    self->base_scope = resolve_base_scope(base->trace, &tree->selection);

    Matcher matcher = { .names = match_names_new(tree->profile, base) };
    list_new_functions(self, &matcher, tree);
    match_base_functions(self, &matcher, tree->map->function_count);
    match_names_free(&matcher.names);
    map_free(&matcher.by_name_and_object);
    map_free(&matcher.by_name);
    unite_nodes(self, tree->map);
    return self;
}

void comparison_free(Comparison *comparison)
{
    if (!comparison)
        return;
    stack_map_release(comparison->base_map);
    scope_free(&comparison->base_scope);
    call_nodes_free(&comparison->nodes);
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        column_free(&comparison->node_of[side]);
        column_free(&comparison->function_of[side]);
    }
    column_free(&comparison->base_only);
    free(comparison);
}

Selection selection_of_measure(const CallTree *tree, const Measure *measure)
{
    Selection own =
        measure->is_base ? selection_of_base(&tree->selection) : selection_copy(&tree->selection);
    if (measure->metric != NO_ID)
        selection_set_metric(&own, measure->name.at);
    return own;
}

Side call_tree_side(const CallTree *tree, const Measure *measure)
{
    const Comparison *comparison = tree->comparison;
    if (!comparison)
        return (Side){ tree->map, &tree->scope, NULL, NULL };
    const size_t side = measure->is_base ? SIDE_BASE : SIDE_NEW;
    return (Side){ measure->is_base ? comparison->base_map : tree->map,
                   measure->is_base ? &comparison->base_scope : &tree->scope,
                   &comparison->node_of[side], &comparison->function_of[side] };
}

/* Slices are measured, not sampled, and so are waits where each switch was recorded. */
static bool is_measured(const Trace *trace, const Metric *metric)
{
    return metric->flags & METRIC_SLICES ||
           (metric->role == MEASURES_OFF_CPU_TIME && trace->states.ts.count);
}

/* Samples arrive as a Poisson process, so a weight made of n of them has a variance of n times the
 * square of one. */
static double sampling_variance(const Measure *measure, Weight weight)
{
    const Trace *trace = measure->profile->trace;
    if (measure->metric == NO_ID || is_measured(trace, &trace->metrics.at[measure->metric]) ||
        weight.count <= 0)
        return 0;
    const double value = (double)weight.value;
    /* A row of an aggregate sums samples of unknown number: take the interval, or one, as each. */
    if (!trace->facts.has_time) {
        const int64_t interval = trace->metrics.at[measure->metric].interval;
        const double each =
            measure->unit == UNIT_NANOSECONDS && interval > 0 ? (double)interval : 1;
        return fabs(value) * each * measure->scale;
    }
    return value * value / (double)weight.count;
}

bool change_is_noise(const CallTree *tree, const Weight *weights)
{
    if (!tree->compared)
        return false;
    const double change = (double)weights[SIDE_NEW].value - (double)weights[SIDE_BASE].value;
    const double variance = sampling_variance(&tree->measures[SIDE_NEW], weights[SIDE_NEW]) +
                            sampling_variance(&tree->measures[SIDE_BASE], weights[SIDE_BASE]);
    return fabs(change) <= NOISE_DEVIATIONS * sqrt(variance);
}
