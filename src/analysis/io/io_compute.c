/* When a job computed, as a whole and in each host and process. */
#include "analysis/io/io_survey.h"
#include "analysis/selection/pattern.h"
#include "base/alloc.h"

static bool rule_matches(const char *rule, Text name)
{
    for (Text rest = text_of(rule); rest.size && name.size;)
        if (pattern_matches(pattern_of(text_split(&rest, ',')), name))
            return true;
    return false;
}

/* `verdicts` has, by StringId, 1 + whether it matches, or 0 if that is not known yet. */
static bool is_computation(const IoStats *stats, ByteColumn *verdicts, StringId id)
{
    if (!verdicts->at[id])
        verdicts->at[id] = 1 + rule_matches(stats->compute_rule, trace_text(stats->trace, id));
    return verdicts->at[id] - 1;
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
void io_find_computation(IoSurvey *survey, Text rule)
{
    IoStats *stats = survey->stats;
    const Trace *trace = stats->trace;
    free(stats->compute_rule);
    stats->compute_rule = alloc_printf("%.*s", TEXT_ARG(rule));
    ByteColumn verdicts = { 0 };
    column_resize(&verdicts, trace_string_count(trace));
    for (SliceId slice = 0; slice < trace->slices.ts.count && !io_cancelled_at(survey, slice);
         slice++) {
        if (!is_computation(stats, &verdicts, trace->slices.name.at[slice]) &&
            !is_computation(stats, &verdicts, trace->slices.category.at[slice]))
            continue;
        const Interval time = { trace->slices.ts.at[slice], trace_slice_end(trace, slice) };
        uint32_t groups[IO_BY_TIME];
        io_place_process(survey, trace_track_process(trace, trace->slices.track.at[slice]), groups);
        extend(&stats->whole.compute, time);
        for (IoGrouping grouping = IO_BY_HOST; grouping <= IO_BY_RANK; grouping++)
            if (groups[grouping] != NO_ID)
                extend(&stats->groups[grouping].at[groups[grouping]].compute, time);
    }
    column_free(&verdicts);
}

int64_t io_computing(const IoStats *stats, const IoGroup *group, int64_t start, int64_t end)
{
    const IntervalColumn *compute = group->compute.count ? &group->compute : &stats->whole.compute;
    return compute->count
               ? intervals_overlap((Intervals){ compute->at, compute->count }, start, end)
               : 0;
}
