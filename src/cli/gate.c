#include "cli/gate.h"

#include "analysis/calls/comparison.h"
#include "analysis/calls/tally.h"
#include "base/alloc.h"
#include "export/selected.h"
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
