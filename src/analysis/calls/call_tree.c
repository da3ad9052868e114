/* From a Selection to weights on call nodes. */
#include "analysis/calls/call_tree.h"

#include <math.h>

#include "analysis/calls/comparison.h"
#include "analysis/calls/flat_sum.h"
#include "analysis/calls/tally.h"
#include "analysis/calls/weigh.h"
#include "analysis/selection/pattern.h"
#include "base/alloc.h"
#include "base/portions.h"

static Measure measure_of(Profile *profile, MetricId metric, MetricShow show)
{
    Measure measure = { profile, metric, TEXT(""), .show = show, .scale = 1 };
    if (metric != NO_ID) {
        const Metric *about = &profile->trace->metrics.at[metric];
        measure.name = trace_text(profile->trace, about->name);
        measure.unit = (Unit)about->unit;
        measure.whole = (Weight){ about->total, about->count };
    }
    return measure;
}

static void add_measure(CallTree *tree, MetricId metric, MetricShow show)
{
    for (size_t i = 0; i < tree->measure_count; i++)
        if (tree->measures[i].metric == metric)
            return;
    if (tree->measure_count < MAX_MEASURES)
        tree->measures[tree->measure_count++] = measure_of(tree->profile, metric, show);
}

bool metric_is_missing(const Trace *trace, const char *name, Error *error)
{
    Buffer names = { 0 };
    for (size_t i = 0; i < trace->metrics.count && names.count < sizeof error->message; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "",
                      trace_string(trace, trace->metrics.at[i].name));
    fail(error, "no metric is called %s; the trace has %s", name, names.count ? names.at : "none");
    buffer_free(&names);
    return false;
}

static bool choose_measures(CallTree *tree, Error *error)
{
    const Trace *trace = tree->profile->trace;
    for (size_t i = 0; i < tree->selection.metrics.count; i++) {
        const MetricChoice *choice = &tree->selection.metrics.at[i];
        const MetricId named = metric_named(trace, choice->name);
        if (named == NO_ID && strcmp(choice->name, ALL_METRICS) != 0)
            return metric_is_missing(trace, choice->name, error);
        add_measure(tree, named != NO_ID ? named : trace->facts.default_metric, choice->show);
        for (MetricId metric = 0; named == NO_ID && metric < trace->metrics.count; metric++)
            if (trace->metrics.at[metric].count)
                add_measure(tree, metric, choice->show);
    }
    if (!tree->measure_count)
        add_measure(tree, trace->facts.default_metric, SHOW_BOTH);
    return true;
}

/* Recordings in different formats name their metrics differently, so the default stands in. */
static bool choose_base_measure(CallTree *tree, Error *error)
{
    Profile *base = tree->comparison->base;
    const Measure *first = &tree->measures[SIDE_NEW];
    MetricId metric = metric_named(base->trace, first->name.at);
    if (metric == NO_ID && first->metric != tree->profile->trace->facts.default_metric)
        return fail(error, "the base has no metric called %s", first->name.at);
    if (metric == NO_ID)
        metric = base->trace->facts.default_metric;
    tree->measures[SIDE_BASE] = measure_of(base, metric, first->show);
    tree->measures[SIDE_BASE].is_base = true;
    tree->measure_count = SIDE_COUNT;
    return true;
}

static void weigh_root(Measure *measure)
{
    column_resize(&measure->total, 1);
    for (size_t i = 0; i < measure->stacks.count; i++) {
        const Total *stack = &measure->stacks.at[i];
        weight_add(&measure->sum, (Weight){ stack->weight, stack->count });
        if (stack->id == EMPTY_STACK)
            measure->self.at[ROOT_NODE] = (Weight){ stack->weight, stack->count };
    }
    measure->total.at[ROOT_NODE] = measure->sum;
}

typedef struct {
    Side side;
    const Measure *measure;
} Weighing;

/* Each core looks at all stacks, since the cost lies in touching the nodes. */
static void weigh_nodes(void *context, Portion nodes)
{
    const Side side = ((const Weighing *)context)->side;
    const Measure *measure = ((const Weighing *)context)->measure;
    for (size_t i = 0; i < measure->stacks.count; i++) {
        const Total *stack = &measure->stacks.at[i];
        if (stack_is_dropped(&side.map->dropped, stack->id))
            continue;
        const NodeId node = side_node(&side, stack->id);
        if (node >= nodes.first && node < nodes.end)
            weight_add(&measure->self.at[node], (Weight){ stack->weight, stack->count });
    }
}

static void weigh_measure(const CallTree *tree, Measure *measure, const Progress *progress)
{
    const Side side = call_tree_side(tree, measure);
    const Scan scan = { side.scope, measure->metric, &side.map->dropped, tree->profile->jobs,
                        progress };
    measure->stacks = weigh_stacks(&scan);
    column_resize(&measure->self, tree->nodes->parent.count);
    if (tree->flat) {
        weigh_root(measure);
        return;
    }
    portions_run(portions_of(measure->self.count, 0, tree->profile->jobs), weigh_nodes,
                 &(Weighing){ side, measure });
    measure->total = call_nodes_accumulate(tree->nodes, &measure->self, tree->profile->jobs);
    measure->sum = measure->total.at[ROOT_NODE];
}

static bool scales_within_limit(const Measure *measure, double scale)
{
    double size = 0;
    for (size_t i = 0; i < measure->self.count; i++)
        size += fabs((double)measure->self.at[i].value);
    return size * fabs(scale) < (double)WEIGHT_LIMIT;
}

/* Rounds the running sum, not each node, so that the rounding errors do not add up. */
static void scale_measure(const CallTree *tree, Measure *measure, double scale, Unit unit)
{
    measure->unit = unit;
    measure->scale = scale;
    measure->whole.value = round_to_int((double)measure->whole.value * scale);
    int64_t raw = 0, scaled = 0;
    for (size_t node = 0; node < measure->self.count; node++) {
        raw = wrapping_add(raw, measure->self.at[node].value);
        const int64_t next = round_to_int((double)raw * scale);
        measure->self.at[node].value = wrapping_subtract(next, scaled);
        scaled = next;
    }
    column_free(&measure->total);
    measure->total = call_nodes_accumulate(tree->nodes, &measure->self, tree->profile->jobs);
    measure->sum = measure->total.at[ROOT_NODE];
}

static bool normalize_base(CallTree *tree, Error *error)
{
    const Measure *new = &tree->measures[SIDE_NEW];
    Measure *base = &tree->measures[SIDE_BASE];
    if (!base->sum.value)
        return true;
    const double scale = (double)new->sum.value / (double)base->sum.value;
    if (!scales_within_limit(base, scale))
        return fail(error, "the weights of the base overflow when it is scaled to the same total");
    scale_measure(tree, base, scale, new->unit);
    base->is_normalized = true;
    return true;
}

static bool is_count(Unit unit)
{
    return unit == UNIT_COUNT || unit == UNIT_BILLIONTHS;
}

/* Counts with and without fractions are the same thing. Other units can only be compared as shares
 * of their totals. */
static bool match_units(CallTree *tree, Error *error)
{
    Measure *new = &tree->measures[SIDE_NEW], *base = &tree->measures[SIDE_BASE];
    if (new->unit == base->unit && !tree->selection.normalize)
        return true;
    if (tree->selection.normalize || !is_count(new->unit) || !is_count(base->unit))
        return normalize_base(tree, error);
    Measure *whole = new->unit == UNIT_COUNT ? new : base, *fine = whole == new ? base : new;
    if (scales_within_limit(whole, BILLION))
        scale_measure(tree, whole, BILLION, UNIT_BILLIONTHS);
    else
        scale_measure(tree, fine, 1.0 / BILLION, UNIT_COUNT);
    return true;
}

static bool check_time_axis(const CallTree *tree, Error *error)
{
    const Profile *base = tree->profile->base ? tree->profile->base : tree->profile;
    if ((selection_has(&tree->selection, STEP_TIME) && !tree->profile->trace->facts.has_time) ||
        (tree->selection.base_time && !base->trace->facts.has_time))
        return fail(error, "this profile has no time axis, so a time range cannot be selected");
    return true;
}

static bool compute(CallTree *tree, const Progress *progress, Error *error)
{
    if (!choose_measures(tree, error) || !check_time_axis(tree, error))
        return false;
    tree->scope = scope_resolve(tree->profile->trace, &tree->selection);
    tree->flat = tree->flat && flat_sum_suits(tree);
    tree->map = tree->flat ? stack_map_flat(tree->profile, &tree->selection, progress)
                           : stack_map_get(tree->profile, &tree->selection, tree->measure_count > 1,
                                           progress);
    if (!tree->map || (tree->compared && !(tree->comparison = comparison_new(tree, progress))))
        return fail(error, "cancelled");
    tree->nodes = tree->compared ? &tree->comparison->nodes : &tree->map->nodes;
    tree->function_count =
        tree->map->function_count + (tree->compared ? tree->comparison->base_only.count : 0);
    if (tree->compared && !choose_base_measure(tree, error))
        return false;

    for (size_t i = 0; i < tree->measure_count && !progress_cancelled(progress); i++)
        weigh_measure(tree, &tree->measures[i], progress);
    if (progress_cancelled(progress))
        return fail(error, "cancelled");
    return !tree->compared || match_units(tree, error);
}

/* `wish` has the profile, and says whether to compare and whether to try a flat tree. */
static CallTree *make_tree(CallTree wish, const Selection *selection, const Progress *progress,
                           Error *error)
{
    CallTree *tree = ALLOC(CallTree, 1);
    *tree = wish;
    tree->selection = selection_copy(selection);
    if (compute(tree, progress, error))
        return tree;
    call_tree_free(tree);
    return NULL;
}

CallTree *call_tree_new(Profile *profile, const Selection *selection, const Progress *progress,
                        Error *error)
{
    const bool compared = profile->base || selection->base_time;
    return make_tree((CallTree){ profile, .compared = compared }, selection, progress, error);
}

CallTree *call_tree_new_flat(Profile *profile, const Selection *selection, const Progress *progress,
                             Error *error)
{
    const bool compared = profile->base || selection->base_time;
    return make_tree((CallTree){ profile, .compared = compared, .flat = !compared }, selection,
                     progress, error);
}

CallTree *call_tree_new_uncompared(Profile *profile, const Selection *selection,
                                   const Progress *progress, Error *error)
{
    return make_tree((CallTree){ .profile = profile }, selection, progress, error);
}

CallTree *call_tree_new_alone(Profile *profile, const Selection *selection, Error *error)
{
    return make_tree((CallTree){ profile, .flat = true }, selection, NULL, error);
}

void call_tree_free(CallTree *tree)
{
    if (!tree)
        return;
    for (size_t i = 0; i < tree->measure_count; i++) {
        column_free(&tree->measures[i].self);
        column_free(&tree->measures[i].total);
        column_free(&tree->measures[i].stacks);
    }
    comparison_free(tree->comparison);
    stack_map_release(tree->map);
    scope_free(&tree->scope);
    selection_free(&tree->selection);
    free(tree);
}

FunctionInfo call_tree_function(const CallTree *tree, FunctionId function)
{
    const size_t own = tree->map->function_count;
    if (function == NO_ID)
        return (FunctionInfo){ TEXT(""), TEXT(""), TEXT(""), .profile = tree->profile };
    if (function < own || !tree->compared)
        return function_info(tree->profile, function);
    return function_info(tree->comparison->base, tree->comparison->base_only.at[function - own]);
}

FunctionId call_tree_find_function(const CallTree *tree, Text text, Text object)
{
    const Pattern pattern = pattern_of(text);
    Tally tally = tally_functions(tree);
    FunctionInfo best = { 0 };
    FunctionId found = NO_ID;
    int64_t best_weight = 0;
    for (size_t row = 0; row < tally.keys.count; row++) {
        const FunctionInfo next = call_tree_function(tree, tally.keys.at[row].function);
        if (!pattern_matches_function(pattern, next.name) ||
            (object.size && !text_equal(object, next.object)))
            continue;
        const int64_t weight = tally_total(&tally, row)->value;
        const int exacter = text_equal(next.name, text) - text_equal(best.name, text);
        const bool heavier =
            weight != best_weight ? weight > best_weight : name_order(next.name, best.name) < 0;
        if (found == NO_ID || exacter > 0 || (exacter == 0 && heavier)) {
            found = tally.keys.at[row].function;
            best = next;
            best_weight = weight;
        }
    }
    tally_free(&tally);
    return found;
}

bool call_tree_has_weight(const CallTree *tree, NodeId node)
{
    for (size_t i = 0; i < tree->measure_count; i++)
        if (!weight_is_zero(tree->measures[i].total.at[node]))
            return true;
    return false;
}

NodeId call_tree_stack_node(const CallTree *tree, StackId stack)
{
    const Side side = call_tree_side(tree, &tree->measures[0]);
    return stack_is_dropped(&tree->map->dropped, stack) ? NO_ID : side_node(&side, stack);
}

ByteColumn call_tree_mark_nodes(const CallTree *tree, const uint8_t *nodes)
{
    const Side side = call_tree_side(tree, &tree->measures[0]);
    ByteColumn marks = { 0 };
    column_resize(&marks, tree->map->stack_nodes.count);
    for (StackId stack = 0; stack < marks.count; stack++)
        if (!stack_is_dropped(&tree->map->dropped, stack))
            marks.at[stack] = STACK_KEPT | (nodes[side_node(&side, stack)] ? STACK_MARKED : 0);
    return marks;
}

ByteColumn call_tree_mark_stacks(const CallTree *tree, FunctionId function)
{
    const CallNodes *nodes = tree->nodes;
    uint8_t *inside = ALLOC(uint8_t, nodes->parent.count);
    for (size_t node = 1; node < nodes->parent.count; node++)
        if (nodes->function.at[node] == function && !inside[node])
            memset(inside + node, true, nodes->end.at[node] - node);
    const ByteColumn marks = call_tree_mark_nodes(tree, inside);
    free(inside);
    return marks;
}

bool selection_shares(Profile *profile, const Selection *selection, const Progress *progress,
                      double *shares)
{
    Selection first_steps = *selection;
    first_steps.metrics.count = MIN(selection->metrics.count, 1);
    for (size_t i = 0; i < selection->steps.count; i++) {
        if (selection->steps.at[i].off) {
            shares[i] = i ? shares[i - 1] : 1;
            continue;
        }
        Error error;
        first_steps.steps.count = i + 1;
        CallTree *tree =
            make_tree((CallTree){ profile, .flat = false }, &first_steps, progress, &error);
        if (!tree)
            return false;
        const Measure *measure = &tree->measures[0];
        shares[i] =
            measure->whole.value ? (double)measure->sum.value / (double)measure->whole.value : 0;
        call_tree_free(tree);
    }
    return true;
}
