/* Tries the steps one at a time. */
#include "export/selected.h"

#include "analysis/calls/comparison.h"
#include "base/alloc.h"
#include "export/excerpt.h"

bool selects_weight(Profile *profile, const Selection *selection)
{
    Error ignored;
    CallTree *tree = call_tree_new_alone(profile, selection, &ignored);
    const bool any = tree && tree->measures[0].sum.value;
    call_tree_free(tree);
    return any;
}

bool step_matches(const CallTree *tree, const Measure *measure, size_t index, SelectsAny *selects)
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

bool blame_step(const Step *step, const char *fault, const char *where, Error *error)
{
    Buffer flag = { 0 };
    step_print(step, &flag);
    fail(error, "%s %s %s", text_trim(buffer_text(&flag)).at, fault, where);
    buffer_free(&flag);
    return false;
}

static const char *first_path(const Trace *trace)
{
    return trace_string(trace, trace->inputs.count ? trace->inputs.at[0].path : 0);
}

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
            return blame_step(step, "selects nothing in", first_path(tree->profile->trace), error);
    }
    return !is_empty || !last ||
           blame_step(last, "selects nothing", "of what the other steps leave", error);
}

bool selects_for_export(Profile *profile, const Selection *selection, bool has_events, Error *error)
{
    if (!selection->steps.count)
        return true;
    CallTree *tree = call_tree_new_flat(profile, selection, NULL, error);
    const bool any =
        tree && check_exported(tree, has_events ? selects_events : selects_weight, error);
    call_tree_free(tree);
    return any;
}
