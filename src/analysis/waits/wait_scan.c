#include "analysis/waits/wait_scan.h"

#include "analysis/calls/stack_map.h"
#include "analysis/calls/weigh.h"
#include "analysis/states.h"
#include "base/alloc.h"
#include "base/sort.h"
#include "base/workers.h"
#include "model/task_state.h"

typedef struct {
    const CallTree *tree;
    MetricId metric;
    bool states_tell; /* a sample whose state is no wait was running */
    const Progress *progress;
    WaitPieces *threads;
} WaitScan;

typedef struct {
    const Trace *trace;
    Intervals intervals;
    Series states;
    uint32_t position; /* in `states`: those before it have ended */
    Map known;
    WaitPieces pieces;
} ThreadScan;

MetricId wait_scan_metric(const Trace *trace)
{
    static const MetricRole best_first[] = { MEASURES_THREAD_TIME, MEASURES_OFF_CPU_TIME,
                                             MEASURES_SYNC_TIME, MEASURES_WALL_TIME };
    for (size_t i = 0; i < COUNT_OF(best_first); i++) {
        const MetricId id = trace_metric_that(trace, best_first[i]);
        if (id != NO_ID && trace->metrics.at[id].unit == UNIT_NANOSECONDS &&
            trace->metrics.at[id].run_count)
            return id;
    }
    /* Profilers of elapsed time give it no name that says so. */
    for (MetricId id = 0; id < trace->metrics.count && !trace->states.ts.count; id++) {
        const Metric *metric = &trace->metrics.at[id];
        if (metric->role == MEASURES_UNKNOWN && metric->unit == UNIT_NANOSECONDS &&
            metric->run_count && trace_metric_that(trace, MEASURES_CPU_TIME) == NO_ID)
            return id;
    }
    return NO_ID;
}

void wait_sum_add(WaitSum *sum, const WaitSum *more)
{
    sum->time = wrapping_add(sum->time, more->time);
    sum->count = wrapping_add(sum->count, more->count);
    if (more->longest_time > sum->longest_time) {
        sum->longest_time = more->longest_time;
        sum->longest = more->longest;
    }
}

static void add(ThreadScan *scan, Seen seen, uint32_t where, int64_t time, int64_t count,
                Place place)
{
    if (time <= 0)
        return;
    where = seen == SEEN_RUNNING ? 0 : where;
    uint32_t index = map_get(&scan->known, where, seen);
    if (index == NO_ID) {
        map_put(&scan->known, where, seen, index = (uint32_t)scan->pieces.count);
        column_push(&scan->pieces, (WaitPiece){ .seen = seen, .where = where });
    }
    wait_sum_add(&scan->pieces.at[index].sum,
                 &(WaitSum){ time, count, time / MAX(count, 1), place });
}

static Seen seen_in_state(TaskState state)
{
    switch (task_state_class(state)) {
    case STATE_RUNNING: return SEEN_RUNNING;
    case STATE_RUNNABLE: return SEEN_RUNNABLE;
    default: return state & TASK_IO_WAIT ? SEEN_ON_DISK : SEEN_OFF_CPU;
    }
}

/* In the order of the rows, which is several times quicker than thread by thread. */
static void scan_states(const WaitScan *all)
{
    const Scope *scope = &all->tree->scope;
    const Trace *trace = scope->trace;
    const ThreadStates *states = &trace->states;
    ThreadScan *scans = ALLOC(ThreadScan, trace->threads.count);
    const size_t rows = sort_lower_bound(states->ts.at, 0, states->ts.count, scope->bounds.end);
    for (uint32_t row = 0; row < rows; row++) {
        const ThreadId thread = states->thread.at[row];
        const Intervals intervals = scope_thread(scope, thread);
        if (!intervals.count || task_state_class(states->state.at[row]) == STATE_GONE)
            continue;
        const Seen seen = seen_in_state(states->state.at[row]);
        const int64_t start = states->ts.at[row], end = state_end(trace, row);
        add(&scans[thread], seen, seen == SEEN_RUNNABLE ? NO_ID : states->detail.at[row],
            scope->all_time ? end - start : intervals_overlap(intervals, start, end), 1,
            place_of(PLACE_STATE, row));
    }
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        map_free(&scans[id].known);
        all->threads[id] = scans[id].pieces;
    }
    free(scans);
}

/* A wait lasts until its thread runs again. The thread's states tell which part of that was for a
 * CPU. The switch comes a moment after the sample, which goes with the first part. */
static void add_wait(ThreadScan *scan, uint32_t row, int64_t start, int64_t end, int64_t count)
{
    const Series *series = &scan->states;
    while (scan->position < series->end && series_end(series, scan->position) <= start)
        scan->position++;
    int64_t runnable = 0;
    Seen rest = SEEN_RUNNABLE;
    for (uint32_t at = scan->position; at < series->end && series_start(series, at) < end; at++) {
        const Seen seen = seen_in_state(scan->trace->states.state.at[series_row(series, at)]);
        if (seen == SEEN_RUNNABLE)
            runnable += intervals_overlap(scan->intervals, MAX(start, series_start(series, at)),
                                          MIN(end, series_end(series, at)));
        else if (seen != SEEN_RUNNING)
            rest = seen;
    }
    const int64_t time = intervals_overlap(scan->intervals, start, end);
    const StackId stack = scan->trace->samples.stack.at[row];
    if (rest == SEEN_RUNNABLE) {
        add(scan, runnable ? SEEN_RUNNABLE : SEEN_OFF_CPU, stack, time, count,
            place_of(PLACE_SAMPLE, row));
    } else {
        add(scan, rest, stack, time - runnable, count, place_of(PLACE_SAMPLE, row));
        add(scan, SEEN_RUNNABLE, stack, runnable, count, place_of(PLACE_SAMPLE, row));
    }
}

static Seen seen_in_sample(SampleState state)
{
    switch (state) {
    case SAMPLE_TEXT_FAULT:
    case SAMPLE_DATA_FAULT:
    case SAMPLE_KERNEL_FAULT: return SEEN_ON_DISK;
    case SAMPLE_LOCK: return SEEN_ON_LOCK;
    case SAMPLE_CPU_WAIT: return SEEN_RUNNABLE;
    case SAMPLE_SLEEP:
    case SAMPLE_STOPPED:
    case SAMPLE_WAIT: return SEEN_OFF_CPU;
    default: return SEEN_EITHER;
    }
}

static void scan_run(const WaitScan *all, ThreadScan *scan, const SampleRun *run)
{
    const Samples *samples = &scan->trace->samples;
    const Scope *scope = &all->tree->scope;
    const MetricRole role = scan->trace->metrics.at[all->metric].role;
    const Seen otherwise = role == MEASURES_OFF_CPU_TIME || role == MEASURES_SYNC_TIME
                               ? SEEN_OFF_CPU
                           : all->states_tell ? SEEN_RUNNING
                                              : SEEN_EITHER;
    for (uint32_t row = run->first; row < run->first + run->count; row++) {
        const SampleState state = samples->state.at[row];
        const int64_t start = samples->ts.at[row], weight = samples->weight.at[row];
        const int64_t end =
            sample_lasts(state) && weight > 0 ? start + MIN(weight, TIME_LIMIT) : start;
        if (!scope_has_sample(scope, row) ||
            stack_is_dropped(&all->tree->map->dropped, samples->stack.at[row]) ||
            (!scope->all_time && !intervals_touch(scan->intervals, start, end)))
            continue;
        const int64_t count =
            samples->repeats.count ? wrapping_add(samples->repeats.at[row], 1) : 1;
        if (state == SAMPLE_WAIT && scan->states.first < scan->states.end) {
            add_wait(scan, row, start, end, count);
            continue;
        }
        const Seen seen = seen_in_sample(state);
        add(scan, seen == SEEN_EITHER ? otherwise : seen, samples->stack.at[row],
            end > start && !scope->all_time ? intervals_overlap(scan->intervals, start, end)
                                            : weight,
            count, place_of(PLACE_SAMPLE, scan->trace->facts.has_time ? row : NO_ID));
    }
}

static void scan_thread(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const WaitScan *all = context;
    const Trace *trace = all->tree->profile->trace;
    const ThreadId thread = (ThreadId)index;
    ThreadScan scan = { trace, scope_thread(&all->tree->scope, thread),
                        .states = series_of_states(trace, thread) };
    if (!scan.intervals.count || progress_cancelled(all->progress))
        return;
    scan.position = scan.states.first;
    const SampleRun *run = trace_find_run(trace, all->metric, thread);
    if (run)
        scan_run(all, &scan, run);
    map_free(&scan.known);
    all->threads[thread] = scan.pieces;
}

static bool has_waiting_sample(const Trace *trace, const Metric *metric)
{
    for (size_t i = 0; i < metric->run_count; i++) {
        const SampleRun *run = &trace->runs.at[metric->first_run + i];
        for (size_t row = run->first; row < run->first + run->count; row++)
            if (seen_in_sample(trace->samples.state.at[row]) != SEEN_EITHER)
                return true;
    }
    return false;
}

WaitPieces *wait_scan(const CallTree *tree, MetricId metric, const Progress *progress)
{
    const Trace *trace = tree->profile->trace;
    WaitScan scan = { tree, metric,
                      metric != NO_ID && has_waiting_sample(trace, &trace->metrics.at[metric]),
                      progress, ALLOC(WaitPieces, trace->threads.count) };
    if (metric == NO_ID)
        scan_states(&scan);
    else
        workers_run(tree->profile->jobs, trace->threads.count, scan_thread, &scan);
    return scan.threads;
}
