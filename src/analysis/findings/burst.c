/* A function that is small overall, but holds up a thread's usual work. */
#include <stdlib.h>

#include "analysis/findings/bursts.h"
#include "analysis/findings/culprit.h"

enum { MOST_FINDINGS = 2, NOTICEABLE = 50000000 };

static int compare_bursts(const void *first, const void *second)
{
    const Burst *a = first, *b = second;
    return a->time != b->time
               ? (a->time < b->time) - (a->time > b->time)
               : (a->longest.start > b->longest.start) - (a->longest.start < b->longest.start);
}

static bool matters(const Burst *burst)
{
    return burst->longest_time >= NOTICEABLE || burst->time >= burst->thread_time / 100;
}

/* The owner's callers are the usual ones, and so tell nothing. If it has no name, a callee may. */
static FunctionId function_to_blame(const Running *running, const Burst *burst)
{
    const CallNodes *nodes = running->tree->nodes;
    const FunctionInfo owner = call_tree_function(running->tree, nodes->function.at[burst->node]);
    if (!owner.unknown && !(owner.flags & LOCATION_MARK))
        return nodes->function.at[burst->node];
    uint32_t depth = 0;
    for (NodeId node = burst->node; node != ROOT_NODE; node = nodes->parent.at[node])
        depth++;
    Suspects suspects = { 0 };
    suspects_add_samples(&suspects, running, burst->thread, burst->longest, 1);
    const double least = 0.6 * (double)burst->longest_time;
    const Culprit culprit = suspects_convict(&suspects, running->tree, least, depth);
    suspects_free(&suspects);
    return culprit.function;
}

static void report(Survey *survey, const Running *running, const Burst *burst, FunctionId function)
{
    Finding finding = {
        .kind = "burst",
        .remedy = "spread that work out, or move it to another thread",
        .cost = burst->time,
        .unit = UNIT_NANOSECONDS,
        .share = units_share(burst->time, burst->thread_time),
        .samples = burst->samples,
        .evidence = EVIDENCE_CALLS,
        .lead = lead_to_stretch(survey->trace, burst->thread, burst->longest, function),
    };
    survey_lead_metric(survey, &finding.lead, running->metric);
    const char *name = survey_function(survey, function);
    const char *thread = thread_in_words(survey, burst->thread);
    const Figure longest = units_duration(burst->longest_time);
    if (burst->count == 1)
        survey_add(survey, finding,
                   "%s takes over thread %s in one burst of %s, %s into the recording", name,
                   thread, longest.text,
                   units_duration(burst->longest.start - survey->trace->facts.start).text);
    else
        survey_add(survey, finding, "%s takes over thread %s in %s bursts of up to %s, %s in all",
                   name, thread, units_count(burst->count).text, longest.text,
                   units_duration(burst->time).text);
}

void burst_rule(Survey *survey)
{
    if (!survey->trace->facts.has_time || survey->trace->facts.has_lag)
        return;
    Running running = running_open(survey);
    Bursts bursts = running.tree ? bursts_find(&running, survey->progress) : (Bursts){ 0 };
    if (bursts.count)
        qsort(bursts.at, bursts.count, sizeof *bursts.at, compare_bursts);
    FunctionId named = NO_ID;
    for (size_t i = 0, reported = 0; i < bursts.count && reported < MOST_FINDINGS; i++) {
        const Burst *burst = &bursts.at[i];
        const FunctionId function = matters(burst) ? function_to_blame(&running, burst) : NO_ID;
        if (function != NO_ID && function != named) {
            report(survey, &running, burst, function);
            named = function;
            reported++;
        }
    }
    column_free(&bursts);
    running_free(&running);
}
