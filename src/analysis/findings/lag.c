/* An event loop that does not answer, and what ran meanwhile. */
#include "analysis/findings/culprit.h"
#include "analysis/findings/stalls.h"
#include "base/numbers.h"

enum { MOST_FINDINGS = 2, LEAST_SAMPLES = 3 };

typedef struct {
    FunctionId function; /* or NO_ID */
    int64_t time;
    bool is_sampled;
} Cause;

static int64_t longest_of(const Stalls *stalls)
{
    return stalls->longest.end - stalls->longest.start;
}

/* Many things may share a stall, so it settles for ever less. A library's function would only say
 * where the thread waited, and without a script a busy stretch need not be a task. */
static Cause sampled_cause(const Running *running, const Stalls *stalls)
{
    Cause cause = { .function = NO_ID };
    Suspects suspects = { 0 };
    const int64_t samples =
        suspects_add_samples(&suspects, running, stalls->thread, stalls->longest, 1);
    for (int tenths = 4; tenths && samples >= LEAST_SAMPLES && !cause.is_sampled; tenths /= 2) {
        const double least = (double)longest_of(stalls) * tenths / 10;
        const Culprit culprit = suspects_convict(&suspects, running->tree, least, 0);
        if (culprit.is_script || (culprit.is_own && !stalls->is_guessed))
            cause = (Cause){ culprit.function, round_to_int(culprit.weight), true };
    }
    suspects_free(&suspects);
    return cause;
}

static Cause traced_cause(Survey *survey, const Stalls *stalls)
{
    const CallTree *tree = survey_tree(survey, survey->tree->measures[0].metric);
    Suspects suspects = { 0 };
    if (tree)
        suspects_add_slices(&suspects, survey->trace, stalls->task, 1);
    const uint32_t skipped = survey->trace->slices.depth.at[stalls->task] + 1u;
    const Culprit culprit =
        suspects_convict(&suspects, tree, 0.4 * (double)longest_of(stalls), skipped);
    suspects_free(&suspects);
    return (Cause){ culprit.function, round_to_int(culprit.weight), false };
}

static const char *stall_in_words(Survey *survey, const Stalls *stalls, Cause cause)
{
    const Trace *trace = survey->trace;
    const char *thread = thread_in_words(survey, stalls->thread);
    const Figure lag = units_duration(longest_of(stalls));
    if (cause.function != NO_ID && units_share(cause.time, longest_of(stalls)) < 0.9)
        return survey_printf(survey, "%s takes %s of a lag of %s in the event loop of %s",
                             survey_function(survey, cause.function),
                             units_duration(cause.time).text, lag.text, thread);
    if (cause.function == NO_ID && stalls->task == NO_ID)
        return survey_printf(survey, "The event loop of %s lags by %s", thread, lag.text);
    const char *name =
        cause.function != NO_ID
            ? survey_function(survey, cause.function)
            : survey_name(survey, trace_text(trace, trace->slices.name.at[stalls->task]));
    return survey_printf(survey, "%s makes the event loop of %s lag by %s", name, thread, lag.text);
}

static bool report(Survey *survey, const Running *running, const Stalls *stalls)
{
    Cause cause = sampled_cause(running, stalls);
    if (cause.function == NO_ID && stalls->is_guessed)
        return false;
    if (cause.function == NO_ID && stalls->task != NO_ID)
        cause = traced_cause(survey, stalls);
    const Interval bounds = survey->tree->scope.bounds;
    const bool shows_calls = stalls->task == NO_ID || cause.is_sampled;
    const Place task = place_of(PLACE_SLICE, stalls->task);
    /* A task on a track of its process would vanish from a selection of one thread. */
    const ThreadId thread = shows_calls ? stalls->thread : place_thread(survey->trace, task);
    Finding finding = {
        .kind = "lag",
        .remedy = "split the work into shorter tasks, or move it to a worker",
        .cost = stalls->time,
        .unit = UNIT_NANOSECONDS,
        .share = units_share(stalls->time, bounds.end - bounds.start),
        .evidence = shows_calls ? EVIDENCE_CALLS : EVIDENCE_TIME,
        .lead = lead_to_stretch(survey->trace, thread, stalls->longest, cause.function),
    };
    if (task.kind)
        finding.lead.place = task;
    if (shows_calls)
        survey_lead_metric(survey, &finding.lead, running->metric);
    const char *stall = stall_in_words(survey, stalls, cause);
    if (stalls->count == 1)
        survey_add(survey, finding, "%s", stall);
    else
        survey_add(survey, finding, "%s; %s stalls take %s", stall, units_count(stalls->count).text,
                   units_duration(stalls->time).text);
    return true;
}

static Stalls *worst_of(StallsByThread *all)
{
    Stalls *worst = &all->at[0];
    for (size_t i = 1; i < all->count; i++)
        if (all->at[i].time > worst->time)
            worst = &all->at[i];
    return worst->time ? worst : NULL;
}

void lag_rule(Survey *survey)
{
    const Trace *trace = survey->trace;
    if (!trace->facts.has_time || !(trace->facts.has_lag || trace_may_have(trace, SLICE_TASK) ||
                                    trace_may_have(trace, SLICE_IDLE)))
        return;
    Running running = running_open(survey);
    StallsByThread all = stalls_find(survey, &running);
    Stalls *worst;
    for (int reported = 0; reported < MOST_FINDINGS && (worst = worst_of(&all)); worst->time = 0)
        reported += report(survey, &running, worst);
    column_free(&all);
    running_free(&running);
}
