/* One thread or rank that the others wait for. */
#include "analysis/findings/survey.h"
#include "analysis/task_names.h"
#include "analysis/waits/imbalance.h"

enum { LEAST_TIME = 10 * 1000 * 1000 };

static const double LEAST_OF_ELAPSED = 0.1;

/* Like threads share a name, so it takes the number too. */
static const char *name_of(Survey *survey, ThreadId thread, bool whole_process)
{
    const Trace *trace = survey->trace;
    const ProcessId process = task_process(trace, thread);
    if (process != NO_ID && trace->processes.at[process].rank >= 0 &&
        (whole_process || task_is_main_thread(trace, thread)))
        return survey_printf(survey, "rank %d", trace->processes.at[process].rank);
    Buffer name = { 0 };
    if (whole_process)
        task_name_process(&name, trace, process, true);
    else
        task_name_thread(&name, trace, thread, true);
    const char *kept = survey_name(survey, buffer_text(&name));
    buffer_free(&name);
    return kept;
}

static const char *others(Survey *survey, size_t count)
{
    return count == 1 ? "its peer" : survey_printf(survey, "its %zu peers", count);
}

static void find_thread(Survey *survey)
{
    const MetricId metric = trace_metric_that(survey->trace, MEASURES_CPU_TIME);
    if (metric == NO_ID || survey->trace->metrics.at[metric].unit != UNIT_NANOSECONDS)
        return;
    const Imbalance found = imbalance_of_threads(survey->tree, metric, survey->progress);
    /* What it would gain if all had the same. */
    const int64_t excess =
        (found.own - found.usual) / (int64_t)(found.peers + 1) * (int64_t)found.peers;
    if (excess < LEAST_TIME)
        return;
    Finding finding = {
        .kind = "straggler",
        .remedy = "share the work evenly, or hand it out in smaller pieces",
        .cost = excess,
        .unit = UNIT_NANOSECONDS,
        .share = units_share(excess, found.own),
        .samples = found.samples,
        .evidence = EVIDENCE_CALLS,
        .lead = lead_to_code(found.function, 0),
    };
    selection_add_threads(&finding.lead.narrowing, survey->trace, &found.thread, 1);
    survey_lead_metric(survey, &finding.lead, metric);
    survey_add(survey, finding, "%s holds up a %s: it works for %s, mostly in %s, and %s for %s%s",
               name_of(survey, found.thread, false), found.is_joined ? "join" : "barrier",
               units_duration(found.own).text, survey_function(survey, found.function),
               others(survey, found.peers), units_duration(found.usual).text,
               found.peers > 1 ? " on average" : "");
}

static void find_rank(Survey *survey)
{
    const Scope *scope = &survey->tree->scope;
    const Imbalance found = imbalance_of_ranks(scope);
    const int64_t excess = found.usual - found.own;
    const double share = units_share(excess, scope->bounds.end - scope->bounds.start);
    if (excess < LEAST_TIME || share < LEAST_OF_ELAPSED)
        return;
    const Finding finding = {
        .kind = "straggler",
        .remedy = "compare what that rank does between collectives with the others",
        .cost = excess,
        .unit = UNIT_NANOSECONDS,
        .share = share < 1 ? share : 1,
        .evidence = EVIDENCE_TIME,
        .lead = { .place = place_of(PLACE_SLICE, found.longest) },
    };
    survey_add(survey, finding, "%s comes late to collectives: it spends %s in them, and %s %s%s",
               name_of(survey, found.thread, true), units_duration(found.own).text,
               others(survey, found.peers), units_duration(found.usual).text,
               found.peers > 1 ? " on average" : "");
}

void straggler_rule(Survey *survey)
{
    find_thread(survey);
    find_rank(survey);
}
