/* Three passes over the events in time order: pairing, following the size, and weighing. */
#include "model/heap_builder.h"

#include "base/alloc.h"
#include "base/numbers.h"
#include "base/portions.h"
#include "base/sort.h"
#include "model/builder_samples.h"

enum { COUNTER_STEPS = 2048 /* in the whole time; each has its highest value and its last */ };

typedef enum { ALLOCATION, FREE, LOSS, REPLACEMENT, EXIT } EventKind;

struct HeapEvent {
    int64_t ts;
    uint64_t address, size;
    uint32_t count, at_once;
    ThreadId thread;
    StackId stack;
    uint32_t partner; /* the event that ended a block, or the block of a free; else NO_ID */
    uint32_t hidden;  /* the block in use that had the same address; or NO_ID */
    int16_t cpu;
    uint8_t kind; /* EventKind */
    bool is_lost;
};

typedef enum { ALLOCATED, ALLOCATIONS, LEAKED, LEAKS, AT_PEAK, LOST, HEAP_METRICS } HeapMetric;

static bool is_count(HeapMetric which)
{
    return which == ALLOCATIONS || which == LEAKS;
}

static MetricId metric_of(Builder *builder, HeapMetric which)
{
    static const char *const names[HEAP_METRICS] = { "alloc-bytes", "allocs",     "leak-bytes",
                                                     "leaks",       "peak-bytes", "lost-bytes" };
    return builder_metric(builder, text_of(names[which]),
                          is_count(which) ? UNIT_COUNT : UNIT_BYTES);
}

/* Also sampled ones: each block is recorded while there are few. */
static MetricId traced_metric(Builder *builder, HeapMetric which)
{
    const MetricId metric = metric_of(builder, which);
    builder->trace->metrics.at[metric].flags |=
        METRIC_TRACED | (which == ALLOCATED ? 0 : METRIC_DERIVED);
    return metric;
}

MetricId heap_peak_metric(Builder *builder)
{
    return metric_of(builder, AT_PEAK);
}

static void weigh(Builder *builder, Sample sample, MetricId metric, int64_t weight)
{
    sample.metric = metric;
    sample.weight = weight;
    builder_sample(builder, &sample);
}

void heap_add_sums(Builder *builder, Sample where, HeapSums sums)
{
    const int64_t weights[HEAP_METRICS] = {
        [ALLOCATED] = sums.allocated, [LEAKED] = sums.leaked, [AT_PEAK] = sums.at_peak
    };
    for (HeapMetric which = 0; which < HEAP_METRICS; which++) {
        where.repeats = which == ALLOCATED ? MAX(sums.allocations, 1) - 1 : 0;
        if (weights[which] > 0)
            weigh(builder, where, metric_of(builder, which), weights[which]);
    }
}

/* ---- Events ---- */

static inline HeapEvent *add_event(HeapBuilder *heap, EventKind kind, int64_t ts, ThreadId thread)
{
    builder_next_id(heap->events.count, "allocations");
    heap->is_unsorted |= heap->events.count && time_clamp(ts) < column_last(&heap->events)->ts;
    heap->has_ends |= kind == REPLACEMENT || kind == EXIT;
    column_push(&heap->events, (HeapEvent){ .kind = (uint8_t)kind,
                                            .ts = time_clamp(ts),
                                            .thread = thread,
                                            .partner = NO_ID });
    return column_last(&heap->events);
}

void heap_allocate(HeapBuilder *heap, const Sample *where, uint64_t address, uint64_t size,
                   uint32_t count)
{
    HeapEvent *event = add_event(heap, ALLOCATION, where->ts, where->thread);
    event->address = address;
    event->size = MIN(size, INT64_MAX);
    event->count = count;
    event->at_once = address ? count : 0;
    event->stack = where->stack;
    event->cpu = (int16_t)(where->cpu == (int16_t)where->cpu ? where->cpu : NO_CPU);
}

void heap_free(HeapBuilder *heap, int64_t ts, ThreadId thread, uint64_t address, uint32_t at_once)
{
    HeapEvent *event = add_event(heap, FREE, ts, thread);
    event->address = address;
    event->at_once = at_once;
}

void heap_lose(HeapBuilder *heap, int64_t ts, ThreadId thread, uint64_t address)
{
    add_event(heap, LOSS, ts, thread)->address = address;
}

void heap_replace(HeapBuilder *heap, int64_t ts, ThreadId thread)
{
    add_event(heap, REPLACEMENT, ts, thread);
}

/* Threads without a process share the heap of the idle one. */
static ProcessId process_of(const HeapBuilder *heap, const HeapEvent *event)
{
    const ProcessId process = heap->builder->trace->threads.at[event->thread].process;
    return process == NO_ID ? IDLE_PROCESS : process;
}

/* A process may outlive the main thread, whose end it has. */
static void add_exits(HeapBuilder *heap)
{
    Map seen = { 0 };
    for (size_t i = heap->events.count, thread = SIZE_MAX; i--;) {
        if (heap->events.at[i].thread == thread)
            continue;
        const HeapEvent last = heap->events.at[i];
        thread = last.thread;
        const ProcessId process = process_of(heap, &last);
        const int64_t end = heap->builder->trace->processes.at[process].end;
        if (end != NO_NUMBER && map_intern(&seen, process, 0, i) == i)
            add_event(heap, EXIT, MAX(end, last.ts), last.thread);
    }
    map_free(&seen);
}

/* ---- Pairing ---- */

static void pair_free(HeapEvent *events, uint32_t id, Map *in_use, uint32_t program)
{
    HeapEvent *event = &events[id];
    event->partner = map_remove(in_use, event->address, program);
    if (event->partner == NO_ID)
        return;
    HeapEvent *block = &events[event->partner];
    block->partner = id;
    block->at_once = MIN(block->at_once, event->at_once);
    if (block->hidden != NO_ID)
        map_put(in_use, event->address, program, block->hidden);
}

static void pair_with_frees(HeapBuilder *heap)
{
    Map in_use = { 0 }, programs = { 0 }; /* a program is known by its first event */
    for (uint32_t id = 0, program = NO_ID; id < heap->events.count; id++) {
        HeapEvent *event = &heap->events.at[id];
        if (program == NO_ID || event->thread != event[-1].thread)
            program = map_intern(&programs, process_of(heap, event), 0, id);
        if (event->kind == FREE) {
            pair_free(heap->events.at, id, &in_use, program);
        } else if (event->kind == LOSS) {
            const uint32_t block = map_get(&in_use, event->address, program);
            if (block != NO_ID)
                heap->events.at[block].is_lost = true;
        } else if (event->kind == REPLACEMENT) {
            map_remove(&programs, process_of(heap, event), 0);
            program = NO_ID;
        } else if (event->address) {
            event->hidden = map_get(&in_use, event->address, program);
            map_put(&in_use, event->address, program, id);
        }
    }
    map_free(&in_use);
    map_free(&programs);
}

static void pair_with_ends(HeapBuilder *heap)
{
    Map ends = { 0 };
    for (uint32_t id = (uint32_t)heap->events.count; id--;) {
        HeapEvent *event = &heap->events.at[id];
        if (event->kind == REPLACEMENT || event->kind == EXIT)
            map_put(&ends, process_of(heap, event), 0, id);
        else if (event->kind == ALLOCATION && event->partner == NO_ID)
            event->partner = map_get(&ends, process_of(heap, event), 0);
    }
    map_free(&ends);
}

/* ---- The size over time ---- */

typedef struct {
    int64_t ts, bytes;
} Level;

typedef struct {
    Level now, highest; /* the latter within the step */
    int64_t step_end;
    bool is_open; /* it has a step that the counter lacks */
} Gauge;

static int64_t bytes_of(const HeapEvent *block, uint32_t count)
{
    return saturating_multiply((int64_t)block->size, count);
}

static void close_step(Builder *builder, Gauge *gauge, ProcessId process)
{
    if (!gauge->is_open)
        return;
    const TrackId track = builder_bytes_track(builder, process, HEAP_COUNTER);
    if (gauge->highest.ts < gauge->now.ts)
        builder_counter(builder, track, gauge->highest.ts, (double)gauge->highest.bytes);
    builder_counter(builder, track, gauge->now.ts, (double)gauge->now.bytes);
    gauge->is_open = false;
}

static void set_gauge(Builder *builder, Gauge *gauge, ProcessId process, Level level, int64_t step)
{
    if (level.ts >= gauge->step_end)
        close_step(builder, gauge, process);
    if (!gauge->is_open)
        *gauge = (Gauge){ level, level, level.ts + step, true };
    gauge->now = level;
    if (level.bytes > gauge->highest.bytes)
        gauge->highest = level;
}

static int64_t change_by(const HeapBuilder *heap, const HeapEvent *event, int64_t bytes)
{
    if (event->kind == ALLOCATION)
        return bytes_of(event, event->at_once);
    if (event->kind == REPLACEMENT || event->kind == EXIT)
        return wrapping_add(~bytes, 1);
    const HeapEvent *block = event->partner == NO_ID ? NULL : &heap->events.at[event->partner];
    return block ? -bytes_of(block, block->at_once) : 0;
}

/* Returns the event with which the peak is reached. Sums that wrap get the trace refused. */
static uint32_t follow_size(HeapBuilder *heap)
{
    const size_t processes = heap->builder->trace->processes.count;
    const int64_t step =
        column_last(&heap->events)->ts / COUNTER_STEPS - heap->events.at[0].ts / COUNTER_STEPS;
    Gauge *gauges = ALLOC(Gauge, processes);
    int64_t total = 0, highest = 0;
    uint32_t peak = 0;
    for (uint32_t id = 0; id < heap->events.count; id++) {
        const HeapEvent *event = &heap->events.at[id];
        const ProcessId process = process_of(heap, event);
        const int64_t before = gauges[process].now.bytes, change = change_by(heap, event, before);
        if (change)
            set_gauge(heap->builder, &gauges[process], process,
                      (Level){ event->ts, wrapping_add(before, change) }, step);
        total = wrapping_add(total, change);
        peak = total > highest ? id : peak;
        highest = MAX(highest, total);
    }
    for (ProcessId process = 0; process < processes; process++)
        close_step(heap->builder, &gauges[process], process);
    free(gauges);
    return peak;
}

/* ---- Weighing ---- */

typedef struct {
    const HeapBuilder *heap;
    uint32_t peak;
    MetricId metrics[HEAP_METRICS];
    SampleBlock (*samples)[HEAP_METRICS]; /* by portion */
} Weighing;

static void weigh_portion(void *context, Portion portion)
{
    const Weighing *pass = context;
    const HeapEvent *events = pass->heap->events.at;
    for (size_t id = portion.first; id < portion.end; id++) {
        const HeapEvent *block = &events[id];
        if (block->kind != ALLOCATION)
            continue;
        const bool leaks = block->address && !pass->heap->lacks_frees &&
                           (block->partner == NO_ID || events[block->partner].kind == EXIT);
        const bool counts[HEAP_METRICS] = {
            [ALLOCATED] = true,
            [ALLOCATIONS] = true,
            [LEAKED] = leaks,
            [LEAKS] = leaks,
            [AT_PEAK] = block->address && id <= pass->peak && block->partner > pass->peak,
            [LOST] = leaks && block->is_lost,
        };
        Sample sample = {
            .ts = block->ts, .thread = block->thread, .stack = block->stack, .cpu = block->cpu
        };
        for (HeapMetric which = 0; which < HEAP_METRICS; which++) {
            if (!counts[which])
                continue;
            sample.metric = pass->metrics[which];
            sample.weight = is_count(which)
                                ? block->count
                                : bytes_of(block, which == AT_PEAK ? block->at_once : block->count);
            sample_block_add(&pass->samples[portion.index][which], &sample);
        }
    }
}

/* Frees the events. Samples are added a metric at a time, which is the order that they end in. */
static void weigh_blocks(HeapBuilder *heap, Weighing *pass)
{
    const Portions portions = portions_of(heap->events.count, 0, MAX(heap->jobs, 1));
    pass->samples = alloc_zeroed(portions.count, sizeof *pass->samples);
    portions_run(portions, weigh_portion, pass);
    column_free(&heap->events);
    for (HeapMetric which = 0; which < HEAP_METRICS; which++) {
        for (size_t i = 0; i < portions.count; i++) {
            SampleBlock *samples = &pass->samples[i][which];
            for (size_t span = 0; which == LOST && span < samples->spans.count; span++)
                samples->spans.at[span].metric = traced_metric(heap->builder, LOST);
            builder_sample_block(heap->builder, samples, 0);
            sample_block_free(samples);
        }
    }
    free(pass->samples);
}

static void sort_events(HeapBuilder *heap)
{
    if (heap->is_unsorted)
        SORT_BY(&heap->events, i, heap->events.at[i].ts, MAX(heap->jobs, 1));
    heap->is_unsorted = false;
}

void heap_finish(HeapBuilder *heap)
{
    Weighing weighing = { .heap = heap };
    for (HeapMetric which = 0; which < LOST; which++) /* few producers can tell what is lost */
        weighing.metrics[which] = traced_metric(heap->builder, which);
    if (!heap->events.count)
        return;
    sort_events(heap);
    add_exits(heap);
    sort_events(heap);
    pair_with_frees(heap);
    if (heap->has_ends)
        pair_with_ends(heap);
    weighing.peak = follow_size(heap);
    weigh_blocks(heap, &weighing);
}
