#include "cli/gate.h"

#include "analysis/calls/comparison.h"
#include "analysis/calls/tally.h"
#include "base/alloc.h"
#include "model/units.h"

/* ---- Whether there is anything to judge ---- */

static const char *side_name(const Measure *measure)
{
    return measure->is_base ? "the base" : "the new side";
}

static const char *side_path(const Measure *measure)
{
    const Trace *trace = measure->profile->trace;
    return trace_string(trace, trace->inputs.count ? trace->inputs.at[0].path : 0);
}

/* What is missing from a file would pass for a gain, or hide a loss. */
static bool check_whole(const Measure *measure, Error *error)
{
    const Trace *trace = measure->profile->trace;
    for (size_t i = 0; i < trace->warnings.count; i++)
        if (trace->warnings.at[i].severity == WARNING_ERROR)
            return fail(error, "%s was not read whole: %s", side_name(measure),
                        trace_string(trace, trace->warnings.at[i].message));
    if (!measure->whole.count)
        return fail(error, "%s, %s, has no %s", side_name(measure), side_path(measure),
                    measure->metric == NO_ID ? "samples or slices" : measure->name.at);
    return true;
}

typedef bool SelectsAny(Profile *profile, const Selection *selection);

static bool selects_weight(Profile *profile, const Selection *selection)
{
    Error ignored;
    CallTree *tree = call_tree_new_alone(profile, selection, &ignored);
    const bool any = tree && tree->measures[0].sum.value;
    call_tree_free(tree);
    return any;
}

/* Whether a step chooses anything without the help of others of its kind. Only steps that reshape
 * stacks bear on that. */
static bool step_matches(const CallTree *tree, const Measure *measure, size_t index,
                         SelectsAny *selects)
{
    Selection probe = selection_of_measure(tree, measure);
    const Step *step = &tree->selection.steps.at[index];
    while (probe.steps.count)
        selection_remove(&probe, probe.steps.count - 1);
    Error ignored;
    for (size_t i = 0; i < index && (int)step->kind >= FIRST_STACK_STEP; i++) {
        const Step *earlier = &tree->selection.steps.at[i];
        if (!earlier->off && earlier->kind >= STEP_FOCUS)
            selection_add(&probe, earlier->kind, earlier->value, &ignored);
    }
    selection_add(&probe, step->kind, step->value, &ignored);
    const bool matches = selects(measure->profile, &probe);
    selection_free(&probe);
    return matches;
}

static bool blame_step(const Step *step, const char *fault, const char *where, Error *error)
{
    Buffer flag = { 0 };
    step_print(step, &flag);
    fail(error, "%s %s %s", text_trim(buffer_text(&flag)).at, fault, where);
    buffer_free(&flag);
    return false;
}

/* A misspelt step is blamed before one that merely has nothing left to choose from. One that adds
 * up with others is checked even if they found something. */
static bool check_steps(const CallTree *tree, Error *error)
{
    const Measure *new = &tree->measures[SIDE_NEW], *base = &tree->measures[SIDE_BASE];
    const bool is_empty = !new->sum.value && !base->sum.value;
    for (size_t i = 0; i < tree->selection.steps.count; i++) {
        const Step *step = &tree->selection.steps.at[i];
        if (!step->off && (is_empty || step_kind_adds_up(step->kind)) &&
            !step_matches(tree, new, i, selects_weight) &&
            !step_matches(tree, base, i, selects_weight))
            return blame_step(step, "selects nothing", "on either side", error);
    }
    return true;
}

static bool check_selected(const CallTree *tree, const Measure *measure, Error *error)
{
    if (measure->sum.value)
        return true;
    Selection own = selection_of_measure(tree, measure);
    Selection first_steps = own;
    first_steps.steps.count = 0;
    while (first_steps.steps.count < own.steps.count &&
           selects_weight(measure->profile, &first_steps))
        first_steps.steps.count++;

    const size_t taken = first_steps.steps.count;
    if (!taken)
        fail(error, "the weights of %s add up to 0", side_name(measure));
    else if (measure->is_base && tree->selection.base_time && taken == own.steps.count)
        fail(error, "--base-time %s leaves nothing of the base", tree->selection.base_time);
    else
        blame_step(&own.steps.at[taken - 1], "leaves nothing of", side_name(measure), error);
    selection_free(&own);
    return false;
}

static bool check_measured(const CallTree *tree, Error *error)
{
    const Measure *new = &tree->measures[SIDE_NEW], *base = &tree->measures[SIDE_BASE];
    return check_whole(new, error) && check_whole(base, error) && check_steps(tree, error) &&
           check_selected(tree, new, error) && check_selected(tree, base, error);
}

/* ---- Whether there is anything to export ---- */

/* Also events of other metrics, and those without weight, which steps on stacks do not choose. */
static bool selects_events(Profile *profile, const Selection *selection)
{
    if (selects_weight(profile, selection))
        return true;
    Error ignored;
    CallTree *tree = call_tree_new(profile, selection, NULL, &ignored);
    if (!tree)
        return false;
    StepKind last = STEP_TIME;
    for (size_t i = 0; i < selection->steps.count; i++)
        if (!selection->steps.at[i].off)
            last = MAX(last, selection->steps.at[i].kind);
    Excerpt excerpt = excerpt_new(tree, EXCERPT_SELECTION);
    const Trace *kept = excerpt.trace;
    const bool any =
        kept->samples.stack.count || kept->slices.ts.count ||
        (last == STEP_TIME && kept->counters.ts.count) ||
        ((int)last < FIRST_STACK_STEP && (kept->threads.count > 1 || kept->processes.count > 1));
    excerpt_free(&excerpt);
    call_tree_free(tree);
    return any;
}

static bool check_exported(const CallTree *tree, SelectsAny *selects, Error *error)
{
    bool is_empty = true;
    for (size_t side = 0; side < tree->measure_count; side++)
        is_empty &= !tree->measures[side].sum.count;
    is_empty = is_empty && !selects(tree->profile, &tree->selection);
    const Step *last = NULL;
    for (size_t i = 0; i < tree->selection.steps.count; i++) {
        const Step *step = &tree->selection.steps.at[i];
        if (step->off)
            continue;
        last = step;
        const bool may_be_misspelt = step_kind_adds_up(step->kind) && step->kind != STEP_TIME;
        bool matches = !is_empty && (!may_be_misspelt || tree->selection.steps.count == 1);
        for (size_t side = 0; !matches && side < tree->measure_count; side++)
            matches = step_matches(tree, &tree->measures[side], i, selects);
        if (!matches)
            return blame_step(step, "selects nothing in", side_path(tree->measures), error);
    }
    return !is_empty || !last ||
           blame_step(last, "selects nothing", "of what the other steps leave", error);
}

bool gate_check_export(Profile *profile, const Selection *selection, const Exporter *exporter,
                       Error *error)
{
    if (!selection->steps.count)
        return true;
    CallTree *tree = call_tree_new_flat(profile, selection, NULL, error);
    const bool any =
        tree && check_exported(tree, exporter->has_events ? selects_events : selects_weight, error);
    call_tree_free(tree);
    return any;
}

/* ---- The verdict ---- */

static double growth(const CallTree *tree, const Weight *weights)
{
    return units_growth_of(weights[SIDE_NEW].value - weights[SIDE_BASE].value,
                           tree->measures[SIDE_BASE].sum.value);
}

static Status regression(const CallTree *tree, const char *name, const Weight *weights,
                         const char *threshold)
{
    const Unit unit = tree->measures[SIDE_NEW].unit;
    const Figure signed_growth = units_growth(growth(tree, weights));
    return command_fail(STATUS_REGRESSION,
                        "%s grew by %s of the base, from %s to %s: more than %s%s%s", name,
                        signed_growth.text + 1, units_amount(weights[SIDE_BASE].value, unit).text,
                        units_amount(weights[SIDE_NEW].value, unit).text, threshold,
                        text_ends(text_of(threshold), "%") ? "" : "%",
                        change_is_noise(tree, weights) ? " (within sampling noise)" : "");
}

static Status pass(const CallTree *tree, const Weight *sums, const char *threshold)
{
    const Measure *base = &tree->measures[SIDE_BASE];
    const char *percent = text_ends(text_of(threshold), "%") ? "" : "%";
    if (!base->is_normalized)
        return command_fail(STATUS_OK, "passed: the total changed by %s, and may grow by %s%s",
                            units_growth(growth(tree, sums)).text, threshold, percent);
    const bool same_unit = base->profile->trace->metrics.at[base->metric].unit == base->unit;
    return command_fail(STATUS_OK,
                        "passed: no function grew by more than %s%s of the whole. As the base is "
                        "scaled, only shares were judged, not the total%s%s",
                        threshold, percent, same_unit ? ", which changed by " : "",
                        same_unit ? units_growth(base->scale - 1).text : "");
}

/* A scaled base has the same total, so there the functions' shares of it are judged. */
Status gate_judge(const CallTree *tree, const char *threshold)
{
    Error error;
    if (!check_measured(tree, &error))
        return command_fail(STATUS_BAD_INPUT, "--fail-above cannot judge: %s", error.message);
    double allowed = 0;
    share_parse(text_of(threshold), &allowed);
    const Weight sums[] = { tree->measures[SIDE_NEW].sum, tree->measures[SIDE_BASE].sum };
    const Weight *worst = sums;
    const char *name = "the total";
    Tally functions =
        tree->measures[SIDE_BASE].is_normalized ? tally_functions(tree) : (Tally){ 0 };
    for (size_t row = 0; row < functions.keys.count; row++) {
        if (growth(tree, tally_total(&functions, row)) > growth(tree, worst)) {
            worst = tally_total(&functions, row);
            name = functions.keys.at[row].name.at;
        }
    }
    const Status status = growth(tree, worst) > allowed ? regression(tree, name, worst, threshold)
                                                        : pass(tree, sums, threshold);
    tally_free(&functions);
    return status;
}
