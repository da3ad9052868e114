/* Reduces a thread's samples, or all depths of its slices, to one row. */
#include "analysis/timeline/activity.h"

#include <math.h>

#include "analysis/timeline/counters.h"
#include "base/sort.h"
#include "base/utf8.h"
#include "model/index_keys.h"

enum { MAX_LANES_READ = 24, LEVELS = 8 };

typedef struct {
    float depth; /* of the deepest sample, or the mean over slices; 0 only if nothing happened */
    float busy;  /* the share of the cell that events cover */
} Activity;

uint32_t activity_typical_sample(const Series *samples, Stretch stretch, int64_t middle)
{
    Series within = *samples;
    within.first = stretch.first;
    within.end = stretch.end;
    return series_nearest(&within, middle);
}

static void add_samples(const Series *series, TimeAxis axis, Stretch *stretches, Activity *cells)
{
    series_cells(series, axis, stretches);
    for (int cell = 0; cell < axis.cells; cell++) {
        const Stretch stretch = stretches[cell];
        if (stretch.peak == NO_ID)
            continue;
        cells[cell] = (Activity){
            .depth = (float)MAX(sample_key(series->trace, stretch.peak), 1),
            .busy = stretch.busy,
        };
    }
}

/* The mean depth is the sum of what each depth covers. Of a very deep track only some depths are
 * read, each standing for those up to the next. */
static void add_track(const Trace *trace, TrackId track, TimeAxis axis, Stretch *stretches,
                      Activity *cells)
{
    const uint32_t depths = trace->tracks.at[track].depths;
    const uint32_t stride = (depths + MAX_LANES_READ - 1) / MAX_LANES_READ;
    for (uint32_t depth = 0; depth < depths; depth += stride) {
        const Series lane = series_of_lane(trace, track, depth);
        if (!series_touches(&lane, axis))
            break;
        series_cells(&lane, axis, stretches);
        for (int cell = 0; cell < axis.cells; cell++) {
            if (stretches[cell].peak == NO_ID)
                continue;
            cells[cell].depth += MAX(stretches[cell].busy, 1e-6f) * (float)stride;
            cells[cell].busy = MAX(cells[cell].busy, stretches[cell].busy);
        }
    }
}

static void add_states(const Trace *trace, ThreadId thread, TimeAxis axis, Stretch *stretches,
                       Activity *cells)
{
    const Series states = series_of_states(trace, thread);
    series_cells(&states, axis, stretches);
    for (int cell = 0; cell < axis.cells; cell++)
        cells[cell].depth = cells[cell].busy = stretches[cell].busy;
}

static bool add_heap(const Trace *trace, ThreadId thread, TimeAxis axis, Activity *cells)
{
    float *levels = ALLOC(float, (size_t)axis.cells);
    const bool has_levels = counter_heap_levels(trace, thread, axis, levels);
    for (int cell = 0; has_levels && cell < axis.cells; cell++)
        cells[cell] = (Activity){ levels[cell], 1 };
    free(levels);
    return has_levels;
}

static bool has_samples(const Trace *trace, MetricId metric)
{
    return metric != NO_ID && !(trace->metrics.at[metric].flags & METRIC_SLICES);
}

/* With NO_ID as the metric it shows when the thread was awake. */
static void activity_of_thread(const Trace *trace, MetricId metric, ThreadId thread, TimeAxis axis,
                               Activity *cells)
{
    memset(cells, 0, (size_t)axis.cells * sizeof *cells);
    if (add_heap(trace, thread, axis, cells))
        return;
    Stretch *stretches = ALLOC(Stretch, (size_t)axis.cells);
    if (has_samples(trace, metric)) {
        const Series run = series_of_run(trace, trace_find_run(trace, metric, thread),
                                         series_sample_interval(trace, metric));
        add_samples(&run, axis, stretches, cells);
    } else if (metric == NO_ID) {
        add_states(trace, thread, axis, stretches, cells);
    } else {
        for (TrackId track = 0; track < trace->tracks.count; track++)
            if (trace->tracks.at[track].thread == thread &&
                trace->tracks.at[track].metric == metric)
                add_track(trace, track, axis, stretches, cells);
    }
    free(stretches);
}

void activity_describe(Buffer *row, const Trace *trace, MetricId metric, ThreadId thread,
                       TimeAxis axis, bool ascii)
{
    static const char ASCII_LEVELS[LEVELS] = { '_', '.', '-', ':', '=', '+', '*', '#' };
    Activity *cells = ALLOC(Activity, (size_t)axis.cells);
    activity_of_thread(trace, metric, thread, axis, cells);

    float scale = 0;
    for (int cell = 0; cell < axis.cells; cell++)
        scale = MAX(scale, cells[cell].depth);
    for (int cell = 0; cell < axis.cells; cell++) {
        if (cells[cell].depth <= 0) {
            buffer_add_char(row, ' ');
            continue;
        }
        const float busy = has_samples(trace, metric) ? cells[cell].busy : 1;
        const uint32_t level = (uint32_t)lroundf(cells[cell].depth * busy / scale * (LEVELS - 1));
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
