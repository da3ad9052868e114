/* When a job computed, as a whole and in each host and process. */
#include "analysis/io/io_survey.h"
#include "analysis/selection/pattern.h"
#include "base/alloc.h"

typedef struct {
    const Trace *trace;
    Text globs;
    ByteColumn verdicts; /* by StringId: 1 + whether it matches, or 0 if that is not known yet */
} ComputeRule;

static ComputeRule rule_of(const Trace *trace, Text globs)
{
    ComputeRule rule = { .trace = trace, .globs = globs };
    column_resize(&rule.verdicts, trace_string_count(trace));
    return rule;
}

static bool any_matches(Text globs, Text name)
{
    while (globs.size && name.size)
        if (pattern_matches(pattern_of(text_split(&globs, ',')), name))
            return true;
    return false;
}

static bool rule_matches(ComputeRule *rule, StringId id)
{
    if (!rule->verdicts.at[id])
        rule->verdicts.at[id] = 1 + any_matches(rule->globs, trace_text(rule->trace, id));
    return rule->verdicts.at[id] - 1;
}

static bool is_computation(ComputeRule *rule, SliceId slice)
{
    const Slices *slices = &rule->trace->slices;
    return rule_matches(rule, slices->name.at[slice]) ||
           rule_matches(rule, slices->category.at[slice]);
}

static void extend(IntervalColumn *intervals, Interval next)
{
    if (intervals->count && next.start <= column_last(intervals)->end)
        column_last(intervals)->end = MAX(column_last(intervals)->end, next.end);
    else
        column_push(intervals, next);
}

/* Computation counts whether it is selected or not: narrowing to one file must not change how much
 * of that file's I/O was hidden behind it. */
void io_find_computation(IoSurvey *survey, Text globs)
{
    IoStats *stats = survey->stats;
    const Trace *trace = stats->trace;
    free(stats->compute_rule);
    stats->compute_rule = alloc_printf("%.*s", TEXT_ARG(globs));
    ComputeRule rule = rule_of(trace, globs);
    for (SliceId slice = 0; slice < trace->slices.ts.count && !io_cancelled_at(survey, slice);
         slice++) {
        if (!is_computation(&rule, slice))
            continue;
        const Interval time = { trace->slices.ts.at[slice], trace_slice_end(trace, slice) };
        uint32_t groups[IO_BY_TIME];
        io_place_process(survey, trace_track_process(trace, trace->slices.track.at[slice]), groups);
        extend(&stats->whole.compute, time);
        for (IoGrouping grouping = IO_BY_HOST; grouping <= IO_BY_RANK; grouping++)
            if (groups[grouping] != NO_ID)
                extend(&stats->groups[grouping].at[groups[grouping]].compute, time);
    }
    column_free(&rule.verdicts);
}

IntervalColumn io_usual_computation(const Trace *trace)
{
    IntervalColumn times = { 0 };
    for (Text usual = trace_text(trace, trace->facts.compute_rules); usual.size && !times.count;) {
        ComputeRule rule = rule_of(trace, text_word(&usual));
        for (SliceId slice = 0; slice < trace->slices.ts.count; slice++)
            if (is_computation(&rule, slice))
                extend(&times,
                       (Interval){ trace->slices.ts.at[slice], trace_slice_end(trace, slice) });
        column_free(&rule.verdicts);
    }
    return times;
}

int64_t io_computing(const IoStats *stats, const IoGroup *group, int64_t start, int64_t end)
{
    const IntervalColumn *compute = group->compute.count ? &group->compute : &stats->whole.compute;
    return compute->count
               ? intervals_overlap((Intervals){ compute->at, compute->count }, start, end)
               : 0;
}
