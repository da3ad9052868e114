/* Divides what a thread's samples or slices cover into work and waits, and corrects that by its
 * states where they were recorded. */
#include "analysis/timeline/effort.h"

#include "analysis/timeline/counters.h"
#include "analysis/timeline/thread_rows.h"
#include "base/alloc.h"
#include "model/task_state.h"

enum { PROBES = 16, DEEPEST_IDLE = 8 };

static const float LEAST = 1e-6f;

typedef struct {
    const Trace *trace;
    TimeAxis axis;
    bool may_idle;
    Stretch *stretches;
    Effort *own; /* of the thread at hand */
} Gauge;

static float length_in_cell(const Gauge *self, const Series *series, uint32_t position, int cell)
{
    const int64_t start = MAX(series_start(series, position), time_axis_edge(self->axis, cell));
    const int64_t end = MIN(series_end(series, position), time_axis_edge(self->axis, cell + 1));
    return (float)MAX(end - start, 1);
}

static bool is_idle(const Trace *trace, StackId stack)
{
    for (; stack != EMPTY_STACK; stack = trace->stacks.parent.at[stack])
        if (trace->locations.at[trace->stacks.location.at[stack]].category)
            return trace_location_role(trace, trace->stacks.location.at[stack]) == SLICE_IDLE;
    return false;
}

static bool is_wait(const Gauge *self, uint32_t sample)
{
    const Samples *samples = &self->trace->samples;
    const SampleState state = samples->state.at[sample];
    return (state >= SAMPLE_LOCK && state <= SAMPLE_WAIT) ||
           (self->may_idle && is_idle(self->trace, samples->stack.at[sample]));
}

static void gauge_samples(const Gauge *self, const Series *run)
{
    const Samples *samples = &self->trace->samples;
    series_cells(run, self->axis, self->stretches);
    for (int cell = 0; cell < self->axis.cells; cell++) {
        const Stretch stretch = self->stretches[cell];
        const uint64_t probes = MIN(stretch.end - stretch.first, PROBES);
        if (!probes)
            continue;
        float all = 0, waited = 0, lag = 0;
        for (uint64_t i = 0; i < probes; i++) {
            const uint32_t sample = stretch_probe(stretch, i, probes);
            const float length = length_in_cell(self, run, sample, cell);
            all += length;
            waited += is_wait(self, sample) ? length : 0;
            lag += samples->lag.count ? samples->lag.at[sample] : 0;
        }
        const float busy = MAX(stretch.busy, LEAST);
        self->own[cell] =
            (Effort){ busy * (1 - waited / all), busy * waited / all, lag / (float)probes, true };
    }
}

static bool gauge_heap(const Gauge *self, ThreadId thread)
{
    float *levels = ALLOC(float, (size_t)self->axis.cells);
    const bool has_levels = counter_heap_levels(self->trace, thread, self->axis, levels);
    for (int cell = 0; has_levels && cell < self->axis.cells; cell++)
        self->own[cell].work = levels[cell];
    free(levels);
    return has_levels;
}

/* A cell is as idle as a depth at which its longest slice is. */
static void gauge_track(const Gauge *self, TrackId track)
{
    const Trace *trace = self->trace;
    for (uint32_t depth = 0; depth < (self->may_idle ? DEEPEST_IDLE : 1); depth++) {
        const Series lane = series_of_lane(trace, track, depth);
        if (!series_touches(&lane, self->axis))
            return;
        series_cells(&lane, self->axis, self->stretches);
        for (int cell = 0; cell < self->axis.cells; cell++) {
            const Stretch stretch = self->stretches[cell];
            Effort *own = &self->own[cell];
            if (stretch.peak == NO_ID)
                continue;
            own->has_events = true;
            if (!depth)
                own->work = MAX(own->work, MAX(stretch.busy, LEAST));
            if (trace_slice_role(trace, series_row(&lane, stretch.peak)) == SLICE_IDLE) {
                own->wait += MIN(own->work, stretch.busy);
                own->work -= MIN(own->work, stretch.busy);
            }
        }
    }
}

static StateClass class_at(const Series *states, uint32_t position)
{
    return task_state_class(states->trace->states.state.at[series_row(states, position)]);
}

/* Of the time that a thread was awake. The longest state is the guess if no probe finds any. */
static float running_share(const Gauge *self, const Series *states, int cell)
{
    const Stretch stretch = self->stretches[cell];
    const uint64_t probes = MIN(stretch.end - stretch.first, 2 * PROBES);
    float awake = 0, running = 0;
    for (uint64_t i = 0; i < probes; i++) {
        const uint32_t position = stretch_probe(stretch, i, probes);
        const StateClass which = class_at(states, position);
        const float length = length_in_cell(self, states, position, cell);
        awake += which == STATE_SLEEPING || which == STATE_GONE ? 0 : length;
        running += which == STATE_RUNNING ? length : 0;
    }
    return awake > 0 ? running / awake : class_at(states, stretch.peak) == STATE_RUNNING;
}

/* A sample proves that the thread ran; a slice does not. */
static void gauge_states(const Gauge *self, ThreadId thread, bool is_sampled)
{
    const Series states = series_of_states(self->trace, thread);
    if (!series_touches(&states, self->axis))
        return;
    series_cells(&states, self->axis, self->stretches);
    for (int cell = 0; cell < self->axis.cells; cell++) {
        const Stretch stretch = self->stretches[cell];
        if (stretch.peak == NO_ID || class_at(&states, stretch.peak) == STATE_GONE)
            continue;
        Effort *own = &self->own[cell];
        const float all = MAX(own->work + own->wait, stretch.busy);
        const float running = stretch.busy * running_share(self, &states, cell);
        own->work = is_sampled ? MAX(own->work, running) : running;
        own->wait = all - own->work;
    }
}

void effort_of(const Trace *trace, MetricId metric, const ThreadId *threads, size_t count,
               TimeAxis axis, Effort *cells)
{
    const size_t size = (size_t)axis.cells;
    const bool has_slices = metric != NO_ID && trace->metrics.at[metric].flags & METRIC_SLICES;
    const bool is_sampled = metric != NO_ID && !has_slices;
    const int64_t interval = is_sampled ? series_sample_interval(trace, metric) : 0;
    const Gauge self = { trace, axis, trace_may_have(trace, SLICE_IDLE), ALLOC(Stretch, size),
                         ALLOC(Effort, size) };
    IdColumn tracks =
        has_slices ? tracks_of_threads(trace, metric, threads, count) : (IdColumn){ 0 };
    memset(cells, 0, size * sizeof *cells);
    for (size_t i = 0; i < count; i++) {
        memset(self.own, 0, size * sizeof *self.own);
        if (is_sampled && !gauge_heap(&self, threads[i])) {
            const Series run =
                series_of_run(trace, trace_find_run(trace, metric, threads[i]), interval);
            gauge_samples(&self, &run);
        }
        for (size_t at = 0; at < tracks.count; at++)
            if (trace->tracks.at[tracks.at[at]].thread == threads[i])
                gauge_track(&self, tracks.at[at]);
        gauge_states(&self, threads[i], is_sampled);
        for (size_t cell = 0; cell < size; cell++) {
            cells[cell].work += self.own[cell].work;
            cells[cell].wait += self.own[cell].wait;
            cells[cell].lag = MAX(cells[cell].lag, self.own[cell].lag);
            cells[cell].has_events |= self.own[cell].has_events;
        }
    }
    column_free(&tracks);
    free(self.stretches);
    free(self.own);
}
