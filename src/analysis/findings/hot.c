/* Where the CPU time goes, told at the user's own function and line. */
#include "analysis/android/tables.h"
#include "analysis/findings/nothing_hot.h"
#include "analysis/io/io.h"
#include "analysis/states.h"

/* The shares below which no function stands out, threads did nothing but wait, and a slice did. */
static const double NOTABLE = 0.1, BUSY = 0.01, AT_WORK = 0.25;

enum { FEW_EVENTS = 100 };

static bool can_be_hot(const Metric *metric)
{
    const bool counts_calls = metric->flags & METRIC_TRACED && metric->flags & METRIC_DERIVED;
    return metric->count && metric->unit != UNIT_BYTES && !counts_calls &&
           metric->role != MEASURES_OFF_CPU_TIME && metric->role != MEASURES_SYNC_TIME &&
           metric->role != MEASURES_ALLOCATED_OBJECTS && metric->role != MEASURES_LIVE_OBJECTS;
}

/* The CPU's time, unless the user asked for something else that can be hot. */
static MetricId choose_metric(const Survey *survey)
{
    enum { LEAST_CPU_TIME = 1000000 };
    const Metric *metrics = survey->trace->metrics.at;
    const MetricId shown = survey->tree->measures[0].metric;
    const MetricId cpu = trace_metric_that(survey->trace, MEASURES_CPU_TIME);
    if (shown == NO_ID)
        return NO_ID;
    const bool is_settled = survey->tree->selection.metrics.count ||
                            metrics[shown].role == MEASURES_CPU_TIME ||
                            metrics[shown].role == MEASURES_CYCLES;
    if (!is_settled && cpu != NO_ID && metrics[cpu].total >= LEAST_CPU_TIME)
        return cpu;
    return can_be_hot(&metrics[shown]) ? shown : NO_ID;
}

/* The doubt about too few samples covers only the metric that is shown. */
static const char *basis_of(Survey *survey, const Blame *blame, const Finding *finding)
{
    const int64_t all = blame->sums[0].count;
    if (!finding->samples || !finding->lead.narrowing.metrics.count || all >= FEW_EVENTS)
        return "";
    return survey_printf(survey, "; %s of only %s sample%s", units_count(finding->samples).text,
                         units_count(all).text, all == 1 ? "" : "s");
}

static void add_finding(Survey *survey, const Blame *blame, FunctionId function)
{
    const Metric *metric = &survey->trace->metrics.at[blame->tree->measures[0].metric];
    const Charge charge = blame_charge(blame, function);
    Finding finding = charged_finding(survey, blame, &charge, "hot");
    if (!(metric->flags & (METRIC_SLICES | METRIC_TRACED)))
        finding.samples = blame_weights(blame, function)->count;
    /* Whoever traced I/O or an app came for that, however much there is of the rest. */
    finding.is_aside = metric->flags & METRIC_SLICES &&
                       (io_present(survey->trace) || profile_launches(survey->profile)->count ||
                        profile_frames(survey->profile)->by_slice.used);
    const bool is_self_time = metric->flags & METRIC_SLICES && charge.callee == NO_ID;
    const char *amount =
        finding.unit == UNIT_NANOSECONDS
            ? survey_printf(survey, " (%s%s)", units_duration(finding.cost).text,
                            is_self_time ? " of self time" : basis_of(survey, blame, &finding))
            : "";
    const char *name = charged_name(survey, function), *whole = charged_whole(survey, blame);
    if (finding.share < NOTABLE)
        survey_add(survey, finding, "No function stands out: %s takes %s of the %s%s", name,
                   units_percent(finding.share).text, whole, amount);
    else
        survey_add(survey, finding, "%s takes %s of the %s%s%s%s", name,
                   units_percent(finding.share).text, whole, amount,
                   charged_place(survey, blame, &charge), charged_total(survey, blame, function));
}

/* A small share says that the time is spread thin, unless something else, such as the collector,
 * has a large one. Of slices it says nothing, since they cover only what their author chose. */
static bool is_worth_telling(const Blame *blame, FunctionId function)
{
    const Measure *measure = &blame->tree->measures[0];
    const int64_t whole = blame->sums[0].value;
    if (units_share(whole, measure->sum.value) < BUSY && blame->sums[0].count < FEW_EVENTS)
        return false;
    if (units_share(blame_amount(blame, function), whole) >= NOTABLE)
        return true;
    for (FunctionId other = 0; other < blame->tree->function_count; other++)
        if (units_share(blame_amount(blame, other), whole) >= NOTABLE)
            return false;
    return !(measure->profile->trace->metrics.at[measure->metric].flags & METRIC_SLICES);
}

/* The share of a slice for which its thread ran; 1 if the trace does not say. */
static double running_share(const Survey *survey, Place slice)
{
    const Trace *trace = survey->trace;
    const Interval time = place_time(trace, slice);
    const ThreadId thread = place_thread(trace, slice);
    if (slice.id < trace->slices.thread_ts.count && trace->slices.thread_ts.at[slice.id] &&
        trace->slices.thread_dur.at[slice.id] >= 0)
        return units_share(trace->slices.thread_dur.at[slice.id], time.end - time.start);
    if (thread == NO_ID || !trace->states.ts.count)
        return 1;
    Selection region = { 0 };
    selection_add_region(&region, trace, time.start, time.end, &thread, 1);
    Scope scope = scope_resolve(trace, &region);
    StateTimes times = state_times(&scope, survey->profile->jobs, survey->progress);
    int64_t known = 0;
    for (size_t state = 0; times.count && state < STATE_CLASS_COUNT; state++)
        known += times.at->time[state];
    const double share = known ? units_share(times.at->time[STATE_RUNNING], known) : 1;
    column_free(&times);
    scope_free(&scope);
    selection_free(&region);
    return share;
}

/* The heaviest slices are often those that wait, which their longest instance gives away. */
static FunctionId heaviest_at_work(const Survey *survey, Blame *blame)
{
    enum { MOST_TRIES = 6 };
    const Trace *trace = survey->trace;
    const bool can_tell =
        trace->metrics.at[blame->tree->measures[0].metric].flags & METRIC_SLICES &&
        (trace->states.ts.count || trace->slices.thread_ts.count);
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        const FunctionId function = blame_heaviest(blame);
        const Place longest = can_tell && function != NO_ID
                                  ? place_longest_slice(blame->tree, function)
                                  : (Place){ 0 };
        if (!longest.kind || running_share(survey, longest) >= AT_WORK)
            return function;
        blame_acquit(blame, function);
    }
    return NO_ID;
}

/* The slices of a GPU's host mostly wait for it or for each other, so what the rule for devices
 * found says more, unless the user asked for them. */
static bool is_left_to_devices(const Survey *survey)
{
    const Selection *selection = &survey->tree->selection;
    return survey->trace->devices.list.count && survey->findings.list.count &&
           !selection->metrics.count && survey->tree->scope.all_threads;
}

void hot_rule(Survey *survey)
{
    if (is_left_to_devices(survey))
        return;
    const MetricId metric = choose_metric(survey);
    const CallTree *tree = metric == NO_ID ? NULL : survey_tree(survey, metric);
    if (!tree) {
        if (!trace_has_samples(survey->trace))
            tell_of_busiest(survey);
        return;
    }
    const bool of_slices = survey->trace->metrics.at[metric].flags & METRIC_SLICES;
    Blame blame = blame_new(tree);
    if (of_slices)
        blame_acquit_doubtful_slices(&blame);
    const FunctionId function = heaviest_at_work(survey, &blame);
    if (function != NO_ID && is_worth_telling(&blame, function))
        add_finding(survey, &blame, function);
    else if (!of_slices)
        tell_of_idling(survey, &blame);
    else if (!tell_of_little_io(survey, &blame) && !tell_of_opaque_tasks(survey, &blame) &&
             !tell_of_system_calls(survey, &blame))
        tell_of_busiest(survey);
    blame_free(&blame);
}
