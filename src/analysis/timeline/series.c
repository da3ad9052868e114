/* Range queries on the index's row groups and block summaries. */
#include "analysis/timeline/series.h"

#include "base/map.h"
#include "base/sort.h"
#include "model/index_keys.h"

enum {
    GAP_PROBES = 32,
    SAMPLE_PROBES = 32,
    LONGEST_GUESSED_INTERVAL = 10 * 1000 * 1000,
};

static Series series_of_group(const Trace *trace, SeriesKind kind, const RowGroups *groups,
                              const IntColumn *ts, size_t group)
{
    Series series = { .trace = trace, .kind = kind, .groups = groups, .ts = ts };
    if (group < NO_ID && group + 1 < groups->first.count) {
        series.first = groups->first.at[group];
        series.end = groups->first.at[group + 1];
    }
    return series;
}

Series series_of_lane(const Trace *trace, TrackId track, uint32_t depth)
{
    const bool exists = track != NO_ID && depth < trace->tracks.at[track].depths;
    return series_of_group(trace, SERIES_SLICES, &trace->index.lanes, &trace->slices.ts,
                           exists ? trace->index.first_lane.at[track] + depth : NO_ID);
}

Series series_of_cpu(const Trace *trace, uint32_t cpu)
{
    return series_of_group(trace, SERIES_SCHED, &trace->index.sched_by_cpu, &trace->sched.ts, cpu);
}

Series series_of_states(const Trace *trace, ThreadId thread)
{
    return series_of_group(trace, SERIES_STATES, &trace->index.states_by_thread, &trace->states.ts,
                           thread);
}

Series series_of_counter(const Trace *trace, TrackId track)
{
    return series_of_group(trace, SERIES_COUNTER, &trace->index.counters_by_track,
                           &trace->counters.ts, track);
}

Series series_of_run(const Trace *trace, const SampleRun *run, int64_t interval)
{
    Series series = { .trace = trace, .kind = SERIES_SAMPLES, .ts = &trace->samples.ts };
    if (run && trace->facts.has_time) {
        series.first = run->first;
        series.end = run->first + run->count;
        series.interval = MAX(MIN(interval, TIME_LIMIT / 2), 1);
    }
    return series;
}

static int compare_gaps(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

int64_t series_sample_interval(const Trace *trace, MetricId metric)
{
    const Metric *info = &trace->metrics.at[metric];
    if (info->interval > 0)
        return info->interval;
    SampleRun busiest = { 0 };
    for (uint32_t i = 0; i < info->run_count; i++)
        if (trace->runs.at[info->first_run + i].count > busiest.count)
            busiest = trace->runs.at[info->first_run + i];
    if (busiest.count < 2 || !trace->facts.has_time)
        return 1;

    int64_t gaps[GAP_PROBES];
    for (size_t i = 0; i < GAP_PROBES; i++) {
        const size_t row = busiest.first + (busiest.count - 1) * i / GAP_PROBES;
        gaps[i] = trace->samples.ts.at[row + 1] - trace->samples.ts.at[row];
    }
    qsort(gaps, GAP_PROBES, sizeof *gaps, compare_gaps);
    return MIN(gaps[GAP_PROBES / 2], LONGEST_GUESSED_INTERVAL);
}

static int64_t next_start(const Series *series, uint32_t position)
{
    return position + 1 < series->end ? series_start(series, position + 1)
                                      : series->trace->facts.end + 1;
}

static int64_t sample_end(const Series *series, uint32_t row)
{
    const Samples *samples = &series->trace->samples;
    const int64_t ts = samples->ts.at[row], gap = next_start(series, row) - ts;
    if (sample_lasts(samples->state.at[row]))
        return ts + MIN(MAX(samples->weight.at[row], 0), gap);
    return ts + (gap < 2 * series->interval ? gap : series->interval);
}

int64_t series_end(const Series *series, uint32_t position)
{
    const Trace *trace = series->trace;
    const uint32_t row = series_row(series, position);
    int64_t dur = UNFINISHED;
    switch (series->kind) {
    case SERIES_SLICES: return trace_slice_end(trace, row);
    case SERIES_SAMPLES: return sample_end(series, row);
    case SERIES_SCHED: dur = trace->sched.dur.at[row]; break;
    case SERIES_STATES: dur = trace->states.dur.at[row]; break;
    default: break;
    }
    return dur >= 0 ? series->ts->at[row] + dur : next_start(series, position);
}

/* The first position from `low` whose row is at least `row`. */
static uint32_t seek_row(const Series *series, uint32_t low, size_t row)
{
    for (uint32_t high = series->end; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (series_row(series, middle) < row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A table is in time order, so a time is first turned into a row. That search is the same for all
 * series and stays in the cache, and the second one reads nothing but the series' own rows. */
static uint32_t seek_from(const Series *series, uint32_t low, int64_t ts)
{
    if (low >= series->end || series_start(series, low) >= ts)
        return low;
    if (!series->groups)
        return (uint32_t)sort_lower_bound(series->ts->at, low, series->end, ts);
    return seek_row(series, low, sort_lower_bound(series->ts->at, 0, series->ts->count, ts));
}

uint32_t series_seek(const Series *series, int64_t ts)
{
    return seek_from(series, series->first, ts);
}

uint32_t series_find(const Series *series, uint32_t row)
{
    const uint32_t position = seek_row(series, series->first, row);
    return position < series->end && series_row(series, position) == row ? position : NO_ID;
}

uint32_t series_at(const Series *series, int64_t ts)
{
    const uint32_t after = series_seek(series, ts + 1);
    if (after == series->first)
        return NO_ID;
    const bool holds = series_end(series, after - 1) > ts || series_start(series, after - 1) == ts;
    return holds ? after - 1 : NO_ID;
}

uint32_t series_nearest(const Series *series, int64_t ts)
{
    if (series->first == series->end)
        return NO_ID;
    const uint32_t after = series_seek(series, ts + 1);
    if (after == series->first)
        return after;
    const bool earlier = after == series->end ||
                         ts - series_end(series, after - 1) < series_start(series, after) - ts;
    return earlier ? after - 1 : after;
}

static uint64_t key_at(const void *context, size_t position)
{
    const Series *series = context;
    const uint32_t row = series_row(series, (uint32_t)position);
    switch (series->kind) {
    case SERIES_SLICES: return slice_key(series->trace, row);
    case SERIES_SAMPLES: return sample_key(series->trace, row);
    case SERIES_SCHED: return sched_key(series->trace, row);
    case SERIES_STATES: return state_key(series->trace, row);
    default: return counter_key(series->trace, row);
    }
}

static uint64_t inverted_key_at(const void *context, size_t position)
{
    return ~key_at(context, position);
}

static PeakSource source_of(const Series *series)
{
    const Peaks *peaks =
        series->groups ? &series->groups->peaks : &series->trace->index.sample_depths;
    return (PeakSource){ peaks, key_at, series };
}

static uint64_t overlap(const Series *series, uint32_t position, int64_t start, int64_t end)
{
    const int64_t from = MAX(series_start(series, position), start);
    const int64_t to = series_end(series, position);
    return (uint64_t)MAX(MIN(to, end) - from, 0);
}

/* Only the first and the last event can reach outside, so only they are clipped. */
static uint64_t weigh_spans(const Series *series, int64_t start, int64_t end, Stretch *stretch)
{
    const uint32_t first = stretch->first, last = stretch->end - 1;
    Peak peak = { key_at(series, first) ? overlap(series, first, start, end) : 0, first };
    uint64_t busy = peak.key;
    if (first + 1 < last) {
        const PeakSource source = source_of(series);
        peak_raise(&peak, peaks_highest(&source, first + 1, last));
        busy += peaks_sum(&source, first + 1, last);
    }
    if (first < last && key_at(series, last)) {
        const uint64_t length = overlap(series, last, start, end);
        peak_raise(&peak, (Peak){ length, last });
        busy += length;
    }
    stretch->peak = (uint32_t)peak.position;
    return busy;
}

static double estimate_samples(const Series *series, int64_t start, int64_t end, Stretch stretch)
{
    const uint64_t count = stretch.end - stretch.first, probes = MIN(count, SAMPLE_PROBES);
    double busy = 0;
    for (uint64_t i = 0; i < probes; i++)
        busy += (double)overlap(series, (uint32_t)(stretch.first + count * i / probes), start, end);
    return busy * (double)count / (double)probes;
}

/* The events from `from` and below `to` start within the stretch. */
static Stretch summarise(const Series *series, uint32_t from, uint32_t to, int64_t start,
                         int64_t end)
{
    Stretch stretch = { from, to, NO_ID, 0 };
    if (from > series->first && series_end(series, from - 1) > start)
        stretch.first--;
    if (stretch.first == stretch.end)
        return stretch;

    double busy = (double)(end - start);
    if (series->kind == SERIES_SAMPLES || series->kind == SERIES_COUNTER) {
        const PeakSource source = source_of(series);
        stretch.peak = (uint32_t)peaks_highest(&source, stretch.first, stretch.end).position;
        if (series->kind == SERIES_SAMPLES)
            busy = estimate_samples(series, start, end, stretch);
    } else {
        busy = (double)weigh_spans(series, start, end, &stretch);
    }
    stretch.busy = (float)MIN(busy / (double)(end - start), 1);
    return stretch;
}

Stretch series_stretch(const Series *series, int64_t start, int64_t end)
{
    const uint32_t from = series_seek(series, start);
    return summarise(series, from, seek_from(series, from, end), start, MAX(end, start + 1));
}

void series_cells(const Series *series, TimeAxis axis, Stretch *cells)
{
    int64_t start = axis.start;
    uint32_t from = series_seek(series, start);
    for (int cell = 0; cell < axis.cells; cell++) {
        const int64_t end = time_axis_edge(axis, cell + 1);
        const uint32_t to = seek_from(series, from, end);
        cells[cell] = summarise(series, from, to, start, end);
        from = to;
        start = end;
    }
}

uint32_t stretch_probe(Stretch stretch, uint64_t index, uint64_t probes)
{
    const uint64_t count = stretch.end - stretch.first;
    const uint64_t from = count * index / probes, to = count * (index + 1) / probes;
    return (uint32_t)(stretch.first + from + map_hash(stretch.first + index, 0) % (to - from));
}

int64_t series_sum(const Series *series, uint32_t from, uint32_t to)
{
    const PeakSource source = source_of(series);
    return (int64_t)peaks_sum(&source, from, to);
}

bool series_touches(const Series *series, TimeAxis axis)
{
    const uint32_t after = series_seek(series, axis.end);
    return after > series->first && (series_start(series, after - 1) >= axis.start ||
                                     series_end(series, after - 1) > axis.start);
}

uint32_t series_trough(const Series *series, Stretch stretch)
{
    const PeakSource source = { &series->trace->index.counter_troughs, inverted_key_at, series };
    return (uint32_t)peaks_highest(&source, stretch.first, stretch.end).position;
}

bool series_is_flat(const Series *series, TimeAxis axis)
{
    const Stretch all = series_stretch(series, axis.start, axis.end);
    return all.peak == NO_ID ||
           key_at(series, all.peak) == key_at(series, series_trough(series, all));
}
