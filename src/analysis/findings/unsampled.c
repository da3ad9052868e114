/* Most of the CPU time is in a kernel that was not sampled, so the profile is of the lesser part.
 */
#include "analysis/calls/stack_map.h"
#include "analysis/calls/weigh.h"
#include "analysis/findings/survey.h"

enum { LEAST_TIME = 50 * 1000 * 1000 };

static const double LEAST_OF_RUNNING = 0.5;

static LocationId kernel_mark(const Trace *trace)
{
    const uint32_t flags = LOCATION_MARK | LOCATION_KERNEL;
    for (LocationId id = 0; id < trace->locations.count; id++)
        if ((trace->locations.at[id].flags & flags) == flags)
            return id;
    return NO_ID;
}

void unsampled_rule(Survey *survey)
{
    const CallTree *tree = survey->tree;
    const MetricId wall = trace_metric_that(survey->trace, MEASURES_THREAD_TIME);
    const LocationId mark = wall == NO_ID ? NO_ID : kernel_mark(survey->trace);
    if (mark == NO_ID)
        return;
    Weights states = weigh_states(&(Scan){ &tree->scope, wall, &tree->map->dropped,
                                           survey->profile->jobs, survey->progress });
    const int64_t time = states.at[SAMPLE_KERNEL].value;
    const double share = units_share(time, time + states.at[SAMPLE_USER].value);
    column_free(&states);
    if (time < LEAST_TIME || share < LEAST_OF_RUNNING)
        return;
    Finding finding = {
        .kind = "kernel",
        .remedy = "to see where, record as root and with no :u after the event",
        .cost = time,
        .unit = UNIT_NANOSECONDS,
        .share = share,
        .evidence = EVIDENCE_CALLS,
        .lead = lead_to_code(symbols_function_of(survey->profile->symbols, mark), 0),
    };
    survey_lead_metric(survey, &finding.lead, wall);
    survey_add(survey, finding, "The kernel takes %s of the CPU time (%s), and was not sampled",
               units_percent(share).text, units_duration(time).text);
}
