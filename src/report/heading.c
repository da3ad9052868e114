/* The facts about a report's tree, and the lines that open its text with them. */
#include "analysis/calls/comparison.h"
#include "analysis/calls/sums.h"
#include "analysis/calls/tally.h"
#include "base/alloc.h"
#include "model/units.h"
#include "report/view.h"

/* The keys of the facts about one side. */
typedef struct {
    const char *input, *more_inputs, *format, *metric, *total, *samples;
} SideKeys;

static const SideKeys KEYS[] = {
    [SIDE_NEW] = { "input", "more_inputs", "format", "metric", "total", "samples" },
    [SIDE_BASE] = { "base_input", "base_more_inputs", "base_format", "base_metric", "base_total",
                    "base_samples" },
};

static void tell_inputs(Report *report, const Trace *trace, const SideKeys *keys)
{
    Buffer *line = &report->heading;
    const size_t count = trace->inputs.count;
    const Text path = trace_text(trace, count ? trace->inputs.at[0].path : 0);
    buffer_printf(line, "%s", report_tell_text(report, keys->input, text_base_name(path)));
    if (count > 1)
        buffer_printf(line, " and %s more",
                      report_tell(report, keys->more_inputs, CELL_INTEGER, UNIT_COUNT,
                                  INTEGER_CELL((int64_t)count - 1)));
    buffer_printf(line, "  %s  ",
                  report_tell_text(report, keys->format, trace_text(trace, trace->facts.format)));
}

static void tell_side(Report *report, const Measure *measure, const SideKeys *keys)
{
    const Trace *trace = measure->profile->trace;
    const Weight sum = measure->sum;
    tell_inputs(report, trace, keys);
    const char *name = report_tell_text(report, keys->metric, measure->name);
    const char *total =
        report_tell(report, keys->total, CELL_AMOUNT, measure->unit, INTEGER_CELL(sum.value));
    report_tell(report, keys->samples, CELL_AMOUNT, UNIT_COUNT, INTEGER_CELL(sum.count));
    if (measure->metric == NO_ID) {
        buffer_add(&report->heading, TEXT("no samples or slices"));
        return;
    }
    buffer_printf(&report->heading, "%s %s", name, total);
    const bool slices = trace->metrics.at[measure->metric].flags & METRIC_SLICES;
    if (sum.count != sum.value && measure->unit != UNIT_BILLIONTHS && !measure_is_summed(measure))
        buffer_printf(&report->heading, " in %s %s%s", units_count(sum.count).text,
                      slices ? "slice" : "sample", sum.count == 1 ? "" : "s");
}

/* Programs are given a count itself, not its billionths. */
static Unit written_unit(Unit unit)
{
    return unit == UNIT_BILLIONTHS ? UNIT_COUNT : unit;
}

/* By how much the base's weights, as they are written, were multiplied. */
static double written_scale(const Measure *base)
{
    if (!base->is_normalized)
        return 1;
    const Unit own = base->profile->trace->metrics.at[base->metric].unit;
    return base->scale * (own == UNIT_BILLIONTHS ? BILLION : 1) /
           (base->unit == UNIT_BILLIONTHS ? BILLION : 1);
}

static void tell_comparison(Report *report, const CallTree *tree)
{
    const Measure *base = &tree->measures[SIDE_BASE];
    const Weight sums[] = { [SIDE_NEW] = tree->measures[SIDE_NEW].sum, [SIDE_BASE] = base->sum };
    const int64_t change = sums[SIDE_NEW].value - base->sum.value;
    const double scale = written_scale(base), growth = units_growth_of(change, base->sum.value);
    const bool is_noise = change && change_is_noise(tree, sums);
    Buffer *text = &report->heading;
    buffer_add(text, TEXT("base: "));
    tell_side(report, base, &KEYS[SIDE_BASE]);
    report_tell(report, "change", CELL_CHANGE, base->unit, INTEGER_CELL(change));
    report_tell(report, "base_scale", CELL_REAL, UNIT_COUNT, REAL_CELL(scale));
    report_tell(report, "growth", CELL_REAL, UNIT_COUNT, REAL_CELL(growth));
    report_tell(report, "noise", CELL_BOOL, UNIT_COUNT, INTEGER_CELL(is_noise));
    if (scale != 1)
        buffer_printf(text, ", once scaled by %s\n", units_real(scale).text);
    else
        buffer_printf(text, "\nchange: %s (%s%s)\n", units_change(change, base->unit).text,
                      units_growth(growth).text, is_noise ? ", within sampling noise" : "");
}

static void tell_selection(Report *report, const CallTree *tree)
{
    Buffer steps = { 0 };
    for (size_t i = 0; i < tree->selection.steps.count; i++) {
        if (!tree->selection.steps.at[i].off) {
            buffer_add(&steps, steps.count ? TEXT(", ") : TEXT(""));
            step_describe(&tree->selection.steps.at[i], &steps);
        }
    }
    if (steps.count) {
        const Measure *first = &tree->measures[0];
        const double share = units_share(first->sum.value, first->whole.value);
        report_tell(report, "share", CELL_SHARE, UNIT_COUNT, REAL_CELL(share));
        buffer_printf(&report->heading, "selected: %s (%s of %s)\n",
                      report_tell_text(report, "selected", buffer_text(&steps)),
                      units_percent(share).text,
                      tree->profile->trace->facts.is_cut ? "what --cut kept" : "all");
    }
    buffer_free(&steps);
}

static void tell_tree(Report *report, const CallTree *tree)
{
    const TraceFacts *facts = &tree->profile->trace->facts;
    tell_side(report, &tree->measures[0], &KEYS[SIDE_NEW]);
    report_tell_text(report, "unit", text_of(units_name(written_unit(tree->measures[0].unit))));
    if (facts_have_duration(facts))
        buffer_printf(&report->heading, "  over %s",
                      report_tell(report, "duration", CELL_AMOUNT, UNIT_NANOSECONDS,
                                  INTEGER_CELL(facts->end - facts->start)));
    buffer_add_char(&report->heading, '\n');
    tell_selection(report, tree);
    if (tree->compared)
        tell_comparison(report, tree);
}

static const CallTree *add_tree(const ViewRequest *request, Report *report, bool flat, Error *error)
{
    if (request->tree)
        return report->tree = request->tree;
    report->tree = report->own_tree = (flat ? call_tree_new_flat : call_tree_new)(
        request->profile, request->selection, request->progress, error);
    if (report->tree)
        tell_tree(report, report->tree);
    return report->tree;
}

const CallTree *report_add_tree(const ViewRequest *request, Report *report, Error *error)
{
    return add_tree(request, report, false, error);
}

const CallTree *report_add_flat_tree(const ViewRequest *request, Report *report, Error *error)
{
    return add_tree(request, report, true, error);
}
