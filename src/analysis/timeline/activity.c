/* Reduces a thread's samples, slices or states to one row. */
#include "analysis/timeline/activity.h"

#include <float.h>
#include <math.h>

#include "analysis/timeline/counters.h"
#include "base/alloc.h"
#include "base/utf8.h"

enum { LEVELS = 8 };

uint32_t activity_typical_sample(const Series *samples, Stretch stretch, int64_t middle)
{
    Series within = *samples;
    within.first = stretch.first;
    within.end = stretch.end;
    return series_nearest(&within, middle);
}

/* Raises each cell to the share of it that the series covers. It stays 0 only if nothing happened.
 */
static void add_series(Series series, TimeAxis axis, float *cells)
{
    Stretch *stretches = ALLOC(Stretch, (size_t)axis.cells);
    series_cells(&series, axis, stretches);
    for (int cell = 0; cell < axis.cells; cell++) {
        const bool has_event = stretches[cell].peak != NO_ID && series.kind != SERIES_STATES;
        cells[cell] = MAX(cells[cell], MAX(stretches[cell].busy, has_event ? FLT_MIN : 0));
    }
    free(stretches);
}

/* With NO_ID as the metric it shows when the thread was awake. */
static void add_thread(const Trace *trace, MetricId metric, ThreadId thread, TimeAxis axis,
                       float *cells)
{
    if (metric == NO_ID) {
        add_series(series_of_states(trace, thread), axis, cells);
    } else if (!(trace->metrics.at[metric].flags & METRIC_SLICES)) {
        add_series(series_of_run(trace, trace_find_run(trace, metric, thread),
                                 series_sample_interval(trace, metric)),
                   axis, cells);
    } else {
        for (TrackId track = 0; track < trace->tracks.count; track++)
            if (trace->tracks.at[track].thread == thread &&
                trace->tracks.at[track].metric == metric)
                add_series(series_of_lane(trace, track, 0), axis, cells);
    }
}

void activity_describe(Buffer *row, const Trace *trace, MetricId metric, ThreadId thread,
                       TimeAxis axis, bool ascii)
{
    static const char ASCII_LEVELS[LEVELS] = { '_', '.', '-', ':', '=', '+', '*', '#' };
    float *cells = ALLOC(float, (size_t)axis.cells);
    if (!counter_heap_levels(trace, thread, axis, cells))
        add_thread(trace, metric, thread, axis, cells);
    for (int cell = 0; cell < axis.cells; cell++) {
        if (cells[cell] <= 0) {
            buffer_add_char(row, ' ');
            continue;
        }
        const uint32_t level = (uint32_t)lroundf(MIN(cells[cell], 1) * (LEVELS - 1));
        utf8_add(row, ascii ? (uint32_t)ASCII_LEVELS[level] : U'▁' + level);
    }
    free(cells);
}

Interval activity_span(const Trace *trace, MetricId metric, Interval whole)
{
    enum { SMALL_PART = 8 };
    Interval sampled = { whole.end, whole.start };
    for (size_t i = 0; i < trace->runs.count && trace->facts.has_time; i++) {
        const SampleRun *run = &trace->runs.at[i];
        const bool is_wait = trace->metrics.at[run->metric].role == MEASURES_OFF_CPU_TIME;
        if ((run->metric != metric && !is_wait) || !run->count)
            continue;
        sampled.start = MIN(sampled.start, trace->samples.ts.at[run->first]);
        const uint32_t last = run->first + run->count - 1;
        const int64_t length =
            sample_lasts(trace->samples.state.at[last]) ? trace->samples.weight.at[last] : 0;
        sampled.end = MAX(sampled.end, trace->samples.ts.at[last] + MAX(length, 1));
    }
    const int64_t length = sampled.end - sampled.start;
    return length > 1 && length < (whole.end - whole.start) / SMALL_PART ? sampled : whole;
}
