/* Where the CPU time goes, told at the user's own function and line. */
#include "analysis/findings/charge_words.h"

/* The shares below which no function stands out, and below which threads did nothing but wait. */
static const double NOTABLE = 0.1, BUSY = 0.002;

static bool can_be_hot(const Metric *metric)
{
    return metric->count && metric->unit != UNIT_BYTES && !(metric->flags & METRIC_TRACED) &&
           metric->role != MEASURES_OFF_CPU_TIME && metric->role != MEASURES_ALLOCATED_OBJECTS &&
           metric->role != MEASURES_LIVE_OBJECTS;
}

/* The CPU's time, unless the user asked for something else that can be hot. */
static MetricId choose_metric(const Survey *survey)
{
    const Metric *metrics = survey->trace->metrics.at;
    const MetricId shown = survey->tree->measures[0].metric;
    const MetricId cpu = trace_metric_that(survey->trace, MEASURES_CPU_TIME);
    if (shown == NO_ID)
        return NO_ID;
    const bool is_settled = survey->tree->selection.metrics.count ||
                            metrics[shown].role == MEASURES_CPU_TIME ||
                            metrics[shown].role == MEASURES_CYCLES;
    if (!is_settled && cpu != NO_ID && metrics[cpu].total > 0)
        return cpu;
    return can_be_hot(&metrics[shown]) ? shown : NO_ID;
}

static void add_finding(Survey *survey, const Blame *blame, FunctionId function)
{
    const Metric *metric = &survey->trace->metrics.at[blame->tree->measures[0].metric];
    const Charge charge = blame_charge(blame, function);
    Finding finding = charged_finding(survey, blame, &charge, "hot");
    if (!(metric->flags & METRIC_SLICES))
        finding.samples = blame_weights(blame, function)->count;
    const bool is_self_time = metric->flags & METRIC_SLICES && charge.callee == NO_ID;
    const char *amount = finding.unit == UNIT_NANOSECONDS
                             ? survey_printf(survey, " (%s%s)", units_duration(finding.cost).text,
                                             is_self_time ? " of self time" : "")
                             : "";
    const char *name = charged_name(survey, function), *whole = charged_whole(survey, blame);
    if (finding.share < NOTABLE)
        survey_add(survey, finding, "No function stands out: %s takes %s of the %s%s", name,
                   units_percent(finding.share).text, whole, amount);
    else
        survey_add(survey, finding, "%s takes %s of the %s%s%s", name,
                   units_percent(finding.share).text, whole, amount,
                   charged_place(survey, blame, &charge));
}

/* A small share says that the time is spread thin, unless something else, such as the collector,
 * has a large one. Of slices it says nothing, since they cover only what their author chose. */
static bool is_worth_telling(const Blame *blame, FunctionId function)
{
    const Measure *measure = &blame->tree->measures[0];
    const int64_t whole = blame->sums[0].value;
    if (units_share(whole, measure->sum.value) < BUSY)
        return false;
    if (units_share(blame_amount(blame, function), whole) >= NOTABLE)
        return true;
    for (FunctionId other = 0; other < blame->tree->function_count; other++)
        if (units_share(blame_amount(blame, other), whole) >= NOTABLE)
            return false;
    return !(measure->profile->trace->metrics.at[measure->metric].flags & METRIC_SLICES);
}

void hot_rule(Survey *survey)
{
    const MetricId metric = choose_metric(survey);
    const CallTree *tree = metric == NO_ID ? NULL : survey_tree(survey, metric);
    if (!tree)
        return;
    Blame blame = blame_new(tree);
    const FunctionId function = blame_heaviest(&blame);
    if (function != NO_ID && is_worth_telling(&blame, function))
        add_finding(survey, &blame, function);
    blame_free(&blame);
}
