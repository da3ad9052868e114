/* Sums events. Whole-trace answers come from the index; ranges take one pass over their rows. */
#include "analysis/calls/weigh.h"

#include "base/alloc.h"
#include "base/sort.h"
#include "base/workers.h"
#include "model/index_keys.h"

enum {
    ROWS_A_TASK = 1 << 18,
    LOOK_AHEAD = 16,
    /* A slice reached through its lane costs about this many reached in time order. */
    LANE_COST = 8,
};

typedef enum { BY_STACK, BY_THREAD, BY_STATE } Binning;

static size_t bin_count(const Trace *trace, Binning binning)
{
    return binning == BY_STACK    ? trace->stacks.parent.count
           : binning == BY_THREAD ? trace->threads.count + 1
                                  : SAMPLE_STATE_COUNT;
}

/* Each worker has sums of its own, which only enough rows pay for. */
static unsigned worthwhile_jobs(const Scan *scan, size_t rows, size_t bins)
{
    return (unsigned)MIN(scan->jobs, 1 + rows / (ROWS_A_TASK + 4 * bins));
}

/* Consumes the sums of the workers. */
static Weights add_up_sums(Weights *by_worker, unsigned jobs, size_t bins)
{
    Weights sums = by_worker[0];
    column_resize(&sums, bins);
    for (unsigned worker = 1; worker < jobs; worker++) {
        for (size_t bin = 0; by_worker[worker].count && bin < bins; bin++)
            weight_add(&sums.at[bin], by_worker[worker].at[bin]);
        column_free(&by_worker[worker]);
    }
    free(by_worker);
    return sums;
}

/* ---- Samples ---- */

static inline void add_sample(const Scan *scan, Binning binning, ThreadId thread, size_t row,
                              int64_t value, Weight *sums)
{
    const Samples *samples = &scan->scope->trace->samples;
    const StackId stack = samples->stack.at[row];
    if (!scope_has_sample(scan->scope, row) ||
        (binning != BY_STACK && stack_is_dropped(scan->dropped, stack)))
        return;
    const int64_t count = samples->repeats.count ? wrapping_add(samples->repeats.at[row], 1) : 1;
    const size_t bin = binning == BY_STACK    ? stack
                       : binning == BY_THREAD ? thread
                                              : samples->state.at[row];
    weight_add(&sums[bin], (Weight){ value, count });
}

static bool has_lasting(const Samples *samples, const SampleRun *run)
{
    const uint8_t *states = samples->state.at + run->first;
    return memchr(states, SAMPLE_WAIT, run->count) || memchr(states, SAMPLE_TIMED, run->count);
}

/* A sample that lasts may reach into an interval from any distance, so every row before the last
 * end is seen. */
static void scan_lasting(const Scan *scan, Binning binning, const SampleRun *run, Weight *sums)
{
    const Samples *samples = &scan->scope->trace->samples;
    const Intervals intervals = scope_thread(scan->scope, run->thread);
    const size_t last = sort_lower_bound(samples->ts.at, run->first, run->first + run->count,
                                         intervals.at[intervals.count - 1].end);
    for (size_t row = run->first; row < last; row++) {
        const int64_t start = samples->ts.at[row], weight = samples->weight.at[row];
        const bool lasts = sample_lasts(samples->state.at[row]) && weight > 0;
        const int64_t end = lasts ? start + MIN(weight, TIME_LIMIT) : start;
        if (end >= intervals.at[0].start && intervals_touch(intervals, start, end))
            add_sample(scan, binning, run->thread, row,
                       lasts ? intervals_overlap(intervals, start, end) : weight, sums);
    }
}

static void scan_run(const Scan *scan, Binning binning, const SampleRun *run, Weight *sums)
{
    const Scope *scope = scan->scope;
    const Samples *samples = &scope->trace->samples;
    const Intervals intervals = scope_thread(scope, run->thread);
    if (!intervals.count)
        return;
    if (!scope->all_time && has_lasting(samples, run)) {
        scan_lasting(scan, binning, run, sums);
        return;
    }
    size_t row = run->first;
    const size_t end = row + run->count;
    for (size_t i = 0; i < intervals.count && row < end; i++) {
        size_t last = end;
        if (!scope->all_time) {
            row = sort_lower_bound(samples->ts.at, row, end, intervals.at[i].start);
            last = sort_lower_bound(samples->ts.at, row, end, intervals.at[i].end);
        }
        for (; row < last; row++)
            add_sample(scan, binning, run->thread, row, samples->weight.at[row], sums);
    }
}

typedef struct {
    const Scan *scan;
    Binning binning;
    const SampleRun *runs;
    Weights *sums; /* by worker */
} SampleScan;

static void run_sample_task(void *context, size_t run, unsigned worker)
{
    const SampleScan *self = context;
    if (progress_cancelled(self->scan->progress))
        return;
    Weights *sums = &self->sums[worker];
    if (!sums->count)
        column_resize(sums, bin_count(self->scan->scope->trace, self->binning));
    scan_run(self->scan, self->binning, &self->runs[run], sums->at);
}

static Weights scan_samples(const Scan *scan, Binning binning)
{
    const Trace *trace = scan->scope->trace;
    const Metric *metric = &trace->metrics.at[scan->metric];
    const size_t bins = bin_count(trace, binning);
    const unsigned jobs = worthwhile_jobs(scan, trace->samples.ts.count, bins);
    SampleScan self = { scan, binning, trace->runs.at + metric->first_run, ALLOC(Weights, jobs) };
    workers_run(jobs, metric->run_count, run_sample_task, &self);
    return add_up_sums(self.sums, jobs, bins);
}

/* ---- Slices ---- */

typedef struct {
    const Scan *scan;
    const Trace *trace;
    Binning binning;
    Interval *windows; /* by track: where its slices are taken in time order; else empty */
    IdColumn tracks;   /* those that count */
    size_t first_row, last_row;
    size_t row_tasks;
    Weights *sums; /* by worker */
} SliceScan;

/* By stack the sums include children. By thread they cannot, so a slice gives its length to its own
 * stack and takes it from its parent's, where each is kept. */
static inline void add_slice(const SliceScan *self, size_t slice, int64_t length, Weight *sums)
{
    const Trace *trace = self->trace;
    if (self->binning == BY_STACK) {
        weight_add(&sums[trace->index.slice_stack.at[slice]], (Weight){ length, 1 });
        return;
    }
    const uint8_t *dropped = self->scan->dropped->count ? self->scan->dropped->at : NULL;
    const StackId stack = dropped ? trace->index.slice_stack.at[slice] : EMPTY_STACK;
    const int kept = !dropped || !dropped[stack];
    const int parent_kept =
        trace->slices.depth.at[slice] && (!dropped || !dropped[trace->stacks.parent.at[stack]]);
    const ThreadId thread = trace->tracks.at[trace->slices.track.at[slice]].thread;
    weight_add(&sums[MIN(thread, trace->threads.count)],
               (Weight){ length * (kept - parent_kept), kept });
}

static void scan_rows(const SliceScan *self, size_t first, size_t last, Weight *sums)
{
    const Trace *trace = self->trace;
    const Slices *slices = &trace->slices;
    for (size_t slice = first; slice < last; slice++) {
        if (self->binning == BY_STACK && slice + LOOK_AHEAD < last)
            __builtin_prefetch(&sums[trace->index.slice_stack.at[slice + LOOK_AHEAD]], 1);
        const Interval window = self->windows[slices->track.at[slice]];
        const int64_t start = slices->ts.at[slice];
        if (start >= window.start && start < window.end) {
            const int64_t length = (int64_t)slice_key(trace, (SliceId)slice);
            add_slice(self, slice, MIN(length, window.end - start), sums);
        }
    }
}

/* The first position of a lane whose slice starts at or after `time`. */
static size_t lane_search(const Trace *trace, size_t low, size_t high, int64_t time)
{
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (trace->slices.ts.at[trace->index.lanes.rows.at[middle]] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Takes the slices of a lane that start before `until`. */
static void scan_lane(const SliceScan *self, size_t lane, Intervals intervals, int64_t until,
                      Weight *sums)
{
    const Trace *trace = self->trace;
    const RowGroups *lanes = &trace->index.lanes;
    const size_t first = lanes->first.at[lane];
    const size_t last = lane_search(trace, first, lanes->first.at[lane + 1], until);
    size_t position = lane_search(trace, first, last, intervals.at[0].start);
    /* Only instants can lie between a slice and the time that it covers. */
    while (position > first && !slice_key(trace, lanes->rows.at[--position]))
        continue;
    for (; position < last; position++) {
        const SliceId slice = lanes->rows.at[position];
        const int64_t start = trace->slices.ts.at[slice];
        const int64_t end = start + (int64_t)slice_key(trace, slice);
        if (intervals_touch(intervals, start, end))
            add_slice(self, slice, intervals_overlap(intervals, start, end), sums);
    }
}

static void scan_track(const SliceScan *self, TrackId track, Weight *sums)
{
    const Intervals intervals = scope_track(self->scan->scope, track);
    const Interval window = self->windows[track];
    const int64_t until =
        window.start < window.end ? window.start : intervals.at[intervals.count - 1].end;
    const IdColumn *first_lane = &self->trace->index.first_lane;
    for (size_t lane = first_lane->at[track]; lane < first_lane->at[track + 1]; lane++)
        scan_lane(self, lane, intervals, until, sums);
}

static void run_slice_task(void *context, size_t task, unsigned worker)
{
    const SliceScan *self = context;
    if (progress_cancelled(self->scan->progress))
        return;
    Weights *sums = &self->sums[worker];
    if (!sums->count)
        column_resize(sums, bin_count(self->trace, self->binning));
    if (task < self->row_tasks) {
        const size_t first = self->first_row + task * ROWS_A_TASK;
        scan_rows(self, first, MIN(first + ROWS_A_TASK, self->last_row), sums->at);
    } else {
        scan_track(self, self->tracks.at[task - self->row_tasks], sums->at);
    }
}

/* Tracks with one interval are read together in time order, if they hold enough of the slices.
 * Returns about how many slices will be read. */
static size_t plan_slice_scan(SliceScan *self)
{
    const Trace *trace = self->trace;
    const Scope *scope = self->scan->scope;
    size_t simple = 0, chosen = 0;
    for (TrackId id = 0; id < trace->tracks.count; id++) {
        const Track *track = &trace->tracks.at[id];
        const Intervals intervals = scope_track(scope, id);
        if (track->metric != self->scan->metric || !track->depths || !intervals.count ||
            !scope_has_cpu(scope, track->cpu))
            continue;
        column_push(&self->tracks, id);
        chosen += track->count;
        if (intervals.count == 1) {
            self->windows[id] = intervals.at[0];
            simple += track->count;
        }
    }
    const IntColumn *ts = &trace->slices.ts;
    self->first_row = sort_lower_bound(ts->at, 0, ts->count, scope->bounds.start);
    self->last_row = sort_lower_bound(ts->at, self->first_row, ts->count, scope->bounds.end);
    if (simple * LANE_COST < ts->count)
        memset(self->windows, 0, trace->tracks.count * sizeof *self->windows);
    else
        self->row_tasks = (self->last_row - self->first_row + ROWS_A_TASK - 1) / ROWS_A_TASK;
    return MIN(chosen, self->last_row - self->first_row);
}

static Weights scan_slices(const Scan *scan, Binning binning)
{
    const Trace *trace = scan->scope->trace;
    SliceScan self = { scan, trace, binning, .windows = ALLOC(Interval, trace->tracks.count) };
    const size_t bins = bin_count(trace, binning);
    const unsigned jobs = worthwhile_jobs(scan, plan_slice_scan(&self), bins);
    self.sums = ALLOC(Weights, jobs);
    workers_run(jobs, self.row_tasks + self.tracks.count, run_slice_task, &self);

    Weights sums = add_up_sums(self.sums, jobs, bins);
    /* Parents come first, so each stack still includes its children when its turn comes. */
    for (size_t stack = 1; binning == BY_STACK && stack < bins; stack++) {
        const StackId parent = trace->stacks.parent.at[stack];
        if (parent != EMPTY_STACK && sums.at[stack].value)
            sums.at[parent].value = wrapping_subtract(sums.at[parent].value, sums.at[stack].value);
    }
    free(self.windows);
    column_free(&self.tracks);
    return sums;
}

/* ---- Both ---- */

static Weights scan_events(const Scan *scan, Binning binning)
{
    const Trace *trace = scan->scope->trace;
    if (scan->metric != NO_ID && !(trace->metrics.at[scan->metric].flags & METRIC_SLICES))
        return scan_samples(scan, binning);
    if (scan->metric != NO_ID && binning != BY_STATE)
        return scan_slices(scan, binning);
    Weights nothing = { 0 };
    column_resize(&nothing, bin_count(trace, binning));
    return nothing;
}

static bool takes_whole_threads(const Scope *scope)
{
    return scope->all_time && !scope->cpus.count && scope->states == ALL_SAMPLE_STATES &&
           scope->least_lag <= 0;
}

static size_t first_total(const Total *totals, size_t count, uint64_t metric)
{
    size_t low = 0;
    while (low < count) {
        const size_t middle = low + (count - low) / 2;
        if (totals[middle].metric < metric)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* The result borrows from the index. */
static StackTotals totals_of(Total *totals, size_t count, MetricId metric)
{
    const size_t first = first_total(totals, count, metric);
    const size_t last = first_total(totals, count, (uint64_t)metric + 1);
    return (StackTotals){ .at = first < last ? totals + first : NULL, .count = last - first };
}

StackTotals weigh_stacks(const Scan *scan)
{
    const TraceIndex *index = &scan->scope->trace->index;
    if (takes_whole_threads(scan->scope) && scan->scope->all_threads)
        return totals_of(index->stack_totals.at, index->stack_totals.count, scan->metric);

    Weights sums = scan_events(scan, BY_STACK);
    StackTotals totals = { 0 };
    for (StackId stack = 0; stack < sums.count; stack++) {
        const Weight sum = sums.at[stack];
        if (!weight_is_zero(sum))
            column_push(&totals, (Total){ sum.value, sum.count, scan->metric, stack });
    }
    column_free(&sums);
    return totals;
}

Weights weigh_threads(const Scan *scan)
{
    const Scope *scope = scan->scope;
    const Trace *trace = scope->trace;
    if (!takes_whole_threads(scope) || !scope->all_threads || scan->dropped->count)
        return scan_events(scan, BY_THREAD);

    const StackTotals totals =
        totals_of(trace->index.thread_totals.at, trace->index.thread_totals.count, scan->metric);
    Weights sums = { 0 };
    column_resize(&sums, bin_count(trace, BY_THREAD));
    for (size_t i = 0; i < totals.count; i++)
        sums.at[MIN(totals.at[i].id, trace->threads.count)] =
            (Weight){ totals.at[i].weight, totals.at[i].count };
    return sums;
}

Weights weigh_states(const Scan *scan)
{
    return scan_events(scan, BY_STATE);
}
