/* Keeps weights exact: counts with fractions get a finer unit, and no sum may overflow. */
#include <math.h>

#include "base/alloc.h"
#include "base/numbers.h"
#include "model/builder_state.h"

void sample_set_count(Sample *sample, double count)
{
    double whole;
    sample->fraction = (int32_t)round_to_int(modf(count, &whole) * BILLION);
    sample->weight = round_to_int(whole);
}

typedef struct {
    double size; /* at least that of all weights together */
    bool has_fractions;
    int64_t carry; /* billionths that rounding has left out so far */
} Settling;

static MetricId metric_of_row(const Builder *builder, size_t row)
{
    return builder->trace->runs.at[builder->state->sample_run.at[row]].metric;
}

static int32_t fraction_of_row(const Builder *builder, size_t row)
{
    return row < builder->state->fractions.count ? builder->state->fractions.at[row] : 0;
}

static void settle_row(Builder *builder, size_t row, Metric *metric, Settling *settling)
{
    int64_t *weight = &builder->trace->samples.weight.at[row];
    if (metric->unit == UNIT_BILLIONTHS) {
        *weight = *weight * BILLION + fraction_of_row(builder, row);
    } else {
        settling->carry += fraction_of_row(builder, row);
        const int64_t carried = round_to_int((double)settling->carry / BILLION);
        settling->carry -= carried * BILLION;
        *weight = saturating_add(*weight, carried);
    }
    metric->total = wrapping_add(metric->total, *weight);
}

/* A metric of billions has no room for fractions, and no use: they are rounded, but keep their
 * sum. */
void builder_settle_fractions(Builder *builder)
{
    Trace *trace = builder->trace;
    const IntColumn *weights = &trace->samples.weight;
    if (!builder->state->fractions.count)
        return;
    Settling *settlings = ALLOC(Settling, trace->metrics.count);
    for (size_t row = 0; row < weights->count; row++) {
        Settling *settling = &settlings[metric_of_row(builder, row)];
        settling->size += fabs((double)weights->at[row]) + 1;
        settling->has_fractions |= fraction_of_row(builder, row) != 0;
    }
    for (MetricId id = 0; id < trace->metrics.count; id++) {
        Metric *metric = &trace->metrics.at[id];
        settlings[id].has_fractions &= metric->unit == UNIT_COUNT;
        if (!settlings[id].has_fractions)
            continue;
        metric->total = 0;
        if (settlings[id].size * BILLION < (double)WEIGHT_LIMIT)
            metric->unit = UNIT_BILLIONTHS;
    }
    for (size_t row = 0; row < weights->count; row++) {
        const MetricId id = metric_of_row(builder, row);
        if (settlings[id].has_fractions)
            settle_row(builder, row, &trace->metrics.at[id], &settlings[id]);
    }
    free(settlings);
}

static bool rows_fit(const IntColumn *column, size_t first, size_t end)
{
    uint64_t size = 0;
    for (size_t row = first; row < MIN(end, column->count) && size <= WEIGHT_LIMIT; row++)
        size += column->at[row] < 0 ? -(uint64_t)column->at[row] : (uint64_t)column->at[row];
    return size <= WEIGHT_LIMIT;
}

static bool samples_fit(const Trace *trace, const Metric *metric)
{
    if (!metric->run_count)
        return true;
    const SampleRun *first = &trace->runs.at[metric->first_run];
    const SampleRun *last = first + metric->run_count - 1;
    const size_t end = (size_t)last->first + last->count;
    return rows_fit(&trace->samples.weight, first->first, end) &&
           rows_fit(&trace->samples.repeats, first->first, end);
}

/* No track covers more than the trace lasts, which settles it for nearly every trace. */
static bool slices_fit(const Trace *trace, MetricId metric)
{
    const Slices *slices = &trace->slices;
    const int64_t duration = trace->facts.end - trace->facts.start;
    if (saturating_multiply(duration, (int64_t)trace->tracks.count) < INT64_MAX)
        return true;
    int64_t sum = 0;
    for (SliceId id = 0; id < slices->ts.count; id++)
        if (!slices->depth.at[id] && trace->tracks.at[slices->track.at[id]].metric == metric &&
            __builtin_add_overflow(sum, trace_slice_end(trace, id) - slices->ts.at[id], &sum))
            return false;
    return true;
}

bool trace_check_sums(const Trace *trace, Error *error)
{
    for (MetricId id = 0; id < trace->metrics.count; id++) {
        const Metric *metric = &trace->metrics.at[id];
        const char *name = trace_string(trace, metric->name);
        if (metric->flags & METRIC_SLICES && !slices_fit(trace, id))
            return fail(error, "its slices add up to more than 292 years, which 64 bits cannot "
                               "hold; check the unit and the origin of their times");
        if (!samples_fit(trace, metric))
            return fail(error,
                        "the weights of %s add up to more than 4.6e18, which 64 bits cannot hold; "
                        "the input is damaged, or needs a larger unit",
                        name);
    }
    return true;
}
