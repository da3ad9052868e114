#include "analysis/findings/running.h"

#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/sort.h"

/* Wall time comes first: a profile that has it derives its CPU time from the same samples. */
static MetricId choose_metric(const Trace *trace)
{
    static const MetricRole roles[] = { MEASURES_WALL_TIME, MEASURES_CPU_TIME, MEASURES_CYCLES };
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        const MetricId metric = trace_metric_that(trace, roles[i]);
        if (metric != NO_ID && trace->metrics.at[metric].run_count &&
            (trace->metrics.at[metric].unit == UNIT_NANOSECONDS || trace->facts.has_time))
            return metric;
    }
    return NO_ID;
}

typedef COLUMN(Text) Prefixes;

static bool starts_with_any(Text name, const Prefixes *prefixes)
{
    for (size_t i = 0; i < prefixes->count; i++)
        if (text_equal(text_head(name, prefixes->at[i].size), prefixes->at[i]))
            return true;
    return false;
}

/* A byte for each function. */
static ByteColumn mark_collector(const Profile *profile)
{
    Prefixes prefixes = { 0 };
    Text rest = trace_text(profile->trace, profile->trace->facts.collector_functions);
    while (rest.size)
        column_push(&prefixes, text_word(&rest));
    ByteColumn marks = { 0 };
    for (size_t count = symbols_function_count(profile->symbols); marks.count < count;) {
        const Text name = symbols_function(profile->symbols, (FunctionId)marks.count)->name;
        column_push(&marks, starts_with_any(name, &prefixes));
    }
    column_free(&prefixes);
    return marks;
}

enum { ROLE_OF_CALLER = UINT8_MAX };

/* A byte for each location. Empty if all stacks are work. */
static ByteColumn find_location_roles(const Profile *profile)
{
    const Trace *trace = profile->trace;
    ByteColumn collector = mark_collector(profile), roles = { 0 };
    bool has_any = false;
    for (LocationId location = 0; location < trace->locations.count; location++) {
        const uint8_t role =
            collector.at[symbols_function_of(profile->symbols, location)] ? SLICE_GARBAGE_COLLECTION
            : trace->locations.at[location].category ? (uint8_t)trace_location_role(trace, location)
                                                     : ROLE_OF_CALLER;
        has_any |= role != ROLE_OF_CALLER && role != SLICE_WORK;
        column_push(&roles, role);
    }
    column_free(&collector);
    if (!has_any)
        column_free(&roles);
    return roles;
}

static ByteColumn find_roles(const Profile *profile)
{
    const Stacks *stacks = &profile->trace->stacks;
    ByteColumn by_location = find_location_roles(profile), roles = { 0 };
    column_resize(&roles, stacks->parent.count);
    for (StackId stack = 1; by_location.count && stack < roles.count; stack++) {
        const uint8_t role = by_location.at[stacks->location.at[stack]];
        roles.at[stack] = role == ROLE_OF_CALLER ? roles.at[stacks->parent.at[stack]] : role;
    }
    column_free(&by_location);
    return roles;
}

Running running_open(Survey *survey)
{
    Running running = { .trace = survey->trace, .metric = choose_metric(survey->trace) };
    running.tree = running.metric == NO_ID ? NULL : survey_tree(survey, running.metric);
    if (running.tree) {
        running.interval = series_sample_interval(survey->trace, running.metric);
        running.roles = find_roles(survey->profile);
    }
    return running;
}

void running_free(Running *running)
{
    column_free(&running->roles);
}

Rows running_rows(const Running *running, ThreadId thread)
{
    const SampleRun *run = running->tree && thread != NO_ID
                               ? trace_find_run(running->trace, running->metric, thread)
                               : NULL;
    return run ? (Rows){ run->first, run->first + run->count } : (Rows){ 0 };
}

Rows running_rows_during(const Running *running, ThreadId thread, Interval time)
{
    const int64_t *ts = running->trace->samples.ts.at;
    const Rows all = running_rows(running, thread);
    const size_t first = sort_lower_bound(ts, all.first, all.end, time.start);
    return (Rows){ (uint32_t)first, (uint32_t)sort_lower_bound(ts, first, all.end, time.end) };
}

const char *thread_in_words(Survey *survey, ThreadId thread)
{
    Buffer name = { 0 };
    task_name_in_full(&name, survey->trace, thread, NO_ID);
    const char *kept = survey_printf(survey, "%.*s", TEXT_ARG(buffer_text(&name)));
    buffer_free(&name);
    return kept;
}

Lead lead_to_stretch(const Trace *trace, ThreadId thread, Interval time, FunctionId function)
{
    Lead lead = lead_to_code(function, 0);
    lead.place = (Place){ PLACE_THREAD, thread, time };
    selection_add_region(&lead.narrowing, trace, time.start, time.end, &thread, thread != NO_ID);
    return lead;
}
