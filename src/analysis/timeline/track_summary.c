/* Many rows of the timeline at a glance: a folded heading, the rows that are idle, and the
 * utilisation of all threads. */
#include "analysis/timeline/track_list.h"

#include "base/alloc.h"
#include "model/index_keys.h"

enum { STATE_PROBES = 16 };

static const float LEAST_BUSY = 1e-6f;

/* What tells best whether a row was busy. */
static Series main_series(const TrackList *list, const TrackRow *row)
{
    if (row->kind == ROW_CPU)
        return series_of_cpu(list->trace, row->id);
    if (row->kind == ROW_THREAD) {
        const Series states = series_of_states(list->trace, row->id);
        const Series samples = track_list_samples(list, row->id);
        if (states.first < states.end || samples.first < samples.end)
            return states.first < states.end ? states : samples;
    }
    return series_of_lane(list->trace, track_list_first_track(list, row), 0);
}

float device_share(const Trace *trace, RowRange spans, TimeAxis axis, int cell)
{
    const int64_t start = time_axis_edge(axis, cell), end = time_axis_edge(axis, cell + 1);
    return (float)devices_covered(&trace->devices, spans, start, end) / (float)(end - start);
}

/* False if there are none. Ranks differ in these, while their threads all look busy. */
static bool summarise_devices(const TrackList *list, const TrackRow *heading, TimeAxis axis,
                              float *cells)
{
    bool found = false;
    for (const TrackRow *row = heading + 1; row <= heading + heading->members; row++) {
        if (row->kind != ROW_DEVICE)
            continue;
        const Device *device = devices_find(&list->trace->devices, row->id);
        for (int cell = 0; cell < axis.cells; cell++)
            cells[cell] += device_share(list->trace, device->spans[WORK_COMPUTE], axis, cell);
        found = true;
    }
    return found;
}

void track_list_summarise(const TrackList *list, uint32_t heading, TimeAxis axis, float *cells)
{
    if (summarise_devices(list, &list->rows.at[heading], axis, cells))
        return;
    Stretch *stretches = ALLOC(Stretch, (size_t)axis.cells);
    const TrackRow *rows = &list->rows.at[heading];
    const bool has_states = list->trace->states.ts.count > 0;
    for (uint32_t member = 1; member <= rows->members; member++) {
        const Series series = main_series(list, &rows[member]);
        const bool is_work = rows[member].kind != ROW_SLICES || !has_states;
        if (!series_touches(&series, axis))
            continue;
        series_cells(&series, axis, stretches);
        for (int cell = 0; cell < axis.cells; cell++) {
            const Stretch stretch = stretches[cell];
            if (series.kind == SERIES_SLICES && stretch.peak != NO_ID)
                cells[cell] += is_work ? MAX(stretch.busy, LEAST_BUSY) : LEAST_BUSY;
            else
                cells[cell] += stretch.busy;
        }
    }
    free(stretches);
}

static bool has_activity(const TrackList *list, const TrackRow *row, TimeAxis axis)
{
    const Trace *trace = list->trace;
    if (row->kind == ROW_COUNTER) {
        const Series values = series_of_counter(trace, row->id);
        return series_seek(&values, axis.start) < series_seek(&values, axis.end);
    }
    for (TrackId track = track_list_first_track(list, row); track != NO_ID;
         track = list->next_copy.at[track]) {
        const Series outer = series_of_lane(trace, track, 0);
        if (series_touches(&outer, axis))
            return true;
    }
    if (row->kind != ROW_THREAD)
        return row->kind != ROW_SLICES;
    const Series states = series_of_states(trace, row->id);
    const Series samples = track_list_samples(list, row->id);
    return series_touches(&samples, axis) || series_stretch(&states, axis.start, axis.end).busy > 0;
}

static bool has_value(const Trace *trace, TrackId counter, TimeAxis axis)
{
    const Series values = series_of_counter(trace, counter);
    const uint32_t peak = series_stretch(&values, axis.start, axis.end).peak;
    return peak != NO_ID &&
           (counter_value(trace, series_row(&values, peak)) != 0 || !series_is_flat(&values, axis));
}

void track_list_find_idle(const TrackList *list, TimeAxis axis, uint8_t *idle)
{
    for (size_t i = 0; i < list->rows.count; i++) {
        const TrackRow *row = &list->rows.at[i];
        if (row->kind == ROW_HEADING) {
            idle[i] = row->section >= SECTION_PROCESS;
            continue;
        }
        const bool active = has_activity(list, row, axis);
        idle[i] = row->kind == ROW_COUNTER ? !has_value(list->trace, row->id, axis) : !active;
        if (active && row->heading != NO_ID)
            idle[row->heading] = false;
    }
}

/* Divides a cell's busy share among the states of some of its samples, by how long they last. */
static void add_states(const Series *run, Stretch stretch, int64_t start, int64_t end, Usage *usage)
{
    const uint64_t count = stretch.end - stretch.first, probes = MIN(count, STATE_PROBES);
    Usage lengths = { { 0 } };
    float all = 0;
    for (uint64_t i = 0; i < probes; i++) {
        const uint32_t row = (uint32_t)(stretch.first + count * i / probes);
        const int64_t length = MIN(series_end(run, row), end) - MAX(series_start(run, row), start);
        lengths.threads[run->trace->samples.state.at[row]] += (float)MAX(length, 1);
        all += (float)MAX(length, 1);
    }
    for (SampleState state = 0; probes && state < SAMPLE_STATE_COUNT; state++)
        usage->threads[state] += lengths.threads[state] / all * MAX(stretch.busy, LEAST_BUSY);
}

void usage_add(const Trace *trace, MetricId metric, TimeAxis axis, Usage *cells)
{
    const Metric *info = &trace->metrics.at[metric];
    const int64_t interval = series_sample_interval(trace, metric);
    Stretch *stretches = ALLOC(Stretch, (size_t)axis.cells);
    for (uint32_t i = 0; i < info->run_count; i++) {
        const SampleRun *samples = &trace->runs.at[info->first_run + i];
        const Series run = series_of_run(trace, samples, interval);
        if (samples->thread == IDLE_THREAD || !series_touches(&run, axis))
            continue;
        series_cells(&run, axis, stretches);
        for (int cell = 0; cell < axis.cells; cell++)
            if (stretches[cell].peak != NO_ID)
                add_states(&run, stretches[cell], time_axis_edge(axis, cell),
                           time_axis_edge(axis, cell + 1), &cells[cell]);
    }
    free(stretches);
}
