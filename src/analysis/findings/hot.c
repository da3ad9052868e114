/* Where the CPU time goes, told at the user's own function and line. */
#include "analysis/findings/charge_words.h"

/* Below this share, no function stands out. */
static const double NOTABLE = 0.1;

static bool can_be_hot(const Metric *metric)
{
    return metric->count && metric->unit != UNIT_BYTES && metric->role != MEASURES_OFF_CPU_TIME &&
           metric->role != MEASURES_ALLOCATED_OBJECTS && metric->role != MEASURES_LIVE_OBJECTS;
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

static const char *whole_name(Survey *survey, const Metric *metric)
{
    if (metric->role == MEASURES_CPU_TIME)
        return "the CPU time";
    if (metric->flags & METRIC_SLICES || metric->role == MEASURES_THREAD_TIME ||
        metric->role == MEASURES_WALL_TIME)
        return "the busy time";
    return survey_printf(survey, "the %s",
                         survey_name(survey, trace_text(survey->trace, metric->name)));
}

static void add_finding(Survey *survey, const Blame *blame, FunctionId function)
{
    const Metric *metric = &survey->trace->metrics.at[blame->tree->measures[0].metric];
    const Weight weight = *blame_weights(blame, function);
    const Charge charge = blame_charge(blame, function);
    Finding finding = charged_finding(survey, blame, &charge, "hot");
    if (!(metric->flags & (METRIC_SLICES | METRIC_TRACED)))
        finding.samples = weight.count;
    const char *amount = finding.unit == UNIT_NANOSECONDS
                             ? survey_printf(survey, " (%s)", units_duration(finding.cost).text)
                             : "";
    survey_add(survey, finding, "%s takes %s of %s%s%s%s", charged_name(survey, function),
               units_percent(finding.share).text, whole_name(survey, metric), amount,
               charged_place(survey, blame, &charge),
               finding.share < NOTABLE ? "; the rest is spread thinner" : "");
}

void hot_rule(Survey *survey)
{
    const MetricId metric = choose_metric(survey);
    const CallTree *tree = metric == NO_ID ? NULL : survey_tree(survey, metric);
    if (!tree)
        return;
    Blame blame = blame_new(tree, BLAME_RUNNING);
    const FunctionId function = blame_heaviest(&blame);
    if (function != NO_ID)
        add_finding(survey, &blame, function);
    blame_free(&blame);
}
