/* Names the inputs that count for less than it seems: those left out, and a doubtful base. */
#include "analysis/calls/comparison.h"
#include "model/builder.h"
#include "report/report.h"

enum { INPUTS_NAMED = 3 };

/* The first metric that an input has, or NULL. */
static const char *own_metric(const Trace *trace, const InputFile *input)
{
    for (MetricId id = 0; id < trace->metrics.count; id++)
        if (input_has_metric(trace, input, id))
            return trace_string(trace, trace->metrics.at[id].name);
    return NULL;
}

void report_advise_on_inputs(Report *report, const Trace *trace, MetricId id)
{
    if (id == NO_ID || !trace->metrics.at[id].count)
        return;
    const char *name = trace_string(trace, trace->metrics.at[id].name);
    size_t left_out = 0;
    for (size_t i = 0; trace->inputs.count > 1 && i < trace->inputs.count; i++) {
        const InputFile *input = &trace->inputs.at[i];
        const char *own = input_has_metric(trace, input, id) ? NULL : own_metric(trace, input);
        if (own && left_out++ < INPUTS_NAMED)
            report_add_note(report, "%s " IS_LEFT_OUT ", as it has no %s: --metric %s shows it",
                            trace_string(trace, input->path), name, own);
    }
    if (left_out > INPUTS_NAMED)
        report_add_note(report, "%zu more inputs are left out, as they have no %s",
                        left_out - INPUTS_NAMED, name);
}

/* The base gets all the advice that it would get if it were opened alone. */
static void repeat_own_advice(Report *report, const CallTree *tree)
{
    const Measure *base = &tree->measures[SIDE_BASE];
    Selection selection = selection_of_measure(tree, base);
    Error ignored;
    CallTree *alone = call_tree_new_alone(base->profile, &selection, &ignored);
    Report own = { .own_tree = alone };
    if (alone)
        report_add_tree_advice(&own, alone);
    for (size_t i = 0; i < own.notes.count; i++)
        report_add_note(report, "in the base: %s", own.notes.at[i].at);
    report_free(&own);
    selection_free(&selection);
}

void report_advise_on_base(Report *report, const CallTree *tree)
{
    if (!tree->compared)
        return;
    const Measure *new = &tree->measures[SIDE_NEW], *base = &tree->measures[SIDE_BASE];
    if (weight_is_zero(base->sum) && !weight_is_zero(base->whole))
        report_add_note(report, "the base has nothing in this selection");
    else
        repeat_own_advice(report, tree);
    if (base->is_normalized && !tree->selection.normalize)
        report_add_note(report, "the base is in another unit, so it was scaled to the same total");
    else if (new->metric != NO_ID && base->metric != NO_ID && !text_equal(new->name, base->name))
        report_add_note(report, "the base has no %s, so its %s stands in", new->name.at,
                        base->name.at);
}
