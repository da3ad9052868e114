/* Sums each thread's states over the selected time. */
#include "analysis/states.h"

#include "analysis/timeline/series.h"
#include "base/alloc.h"
#include "base/workers.h"

typedef struct {
    const Scope *scope;
    const Progress *progress;
    ThreadTimes *threads;
} Summing;

int64_t state_end(const Trace *trace, uint32_t row)
{
    const ThreadStates *states = &trace->states;
    if (states->dur.at[row] >= 0)
        return MIN(states->ts.at[row] + states->dur.at[row], trace->facts.end);
    const Series series = series_of_states(trace, states->thread.at[row]);
    return MIN(series_end(&series, series_find(&series, row)), trace->facts.end);
}

static void add_state(const Scope *scope, uint32_t row, int64_t length, ThreadTimes *times)
{
    const ThreadStates *states = &scope->trace->states;
    const TaskState state = states->state.at[row];
    const StateClass which = task_state_class(state);
    if (which == STATE_GONE ||
        (which == STATE_RUNNING && !scope_has_cpu(scope, (int32_t)states->detail.at[row])))
        return;
    times->time[which] += length;
    times->runs += which == STATE_RUNNING;
    if (which == STATE_BLOCKED && state & TASK_IO_WAIT)
        times->io_wait += length;
    if (which == STATE_RUNNABLE && length > times->longest_wait) {
        times->longest_wait = length;
        times->longest_wait_row = row;
    }
}

static void sum_thread(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const Summing *summing = context;
    ThreadTimes times = { .thread = (ThreadId)index, .longest_wait_row = NO_ID };
    const Series states = series_of_states(summing->scope->trace, times.thread);
    const Intervals intervals = scope_thread(summing->scope, times.thread);
    for (size_t i = 0; i < intervals.count && !progress_cancelled(summing->progress); i++) {
        const Interval interval = { intervals.at[i].start,
                                    MIN(intervals.at[i].end, summing->scope->trace->facts.end) };
        uint32_t position = series_seek(&states, interval.start + 1);
        position -= position > states.first;
        for (; position < states.end && series_start(&states, position) < interval.end;
             position++) {
            const int64_t start = MAX(series_start(&states, position), interval.start);
            const int64_t end = MIN(series_end(&states, position), interval.end);
            if (end > start)
                add_state(summing->scope, series_row(&states, position), end - start, &times);
        }
    }
    summing->threads[index] = times;
}

/* In the order of the rows, which is several times quicker than thread by thread. */
static void sum_whole_threads(const Scope *scope, ThreadTimes *threads)
{
    const Trace *trace = scope->trace;
    for (ThreadId id = 0; id < trace->threads.count; id++)
        threads[id] = (ThreadTimes){ .thread = id, .longest_wait_row = NO_ID };
    for (uint32_t row = 0; row < trace->states.ts.count; row++) {
        const ThreadId thread = trace->states.thread.at[row];
        const int64_t length = state_end(trace, row) - trace->states.ts.at[row];
        if (length > 0 && scope_thread(scope, thread).count)
            add_state(scope, row, length, &threads[thread]);
    }
}

StateTimes state_times(const Scope *scope, unsigned jobs, const Progress *progress)
{
    StateTimes all = { 0 };
    column_resize(&all, scope->trace->threads.count);
    if (scope->all_time)
        sum_whole_threads(scope, all.at);
    else
        workers_run(jobs, all.count, sum_thread, &(Summing){ scope, progress, all.at });

    size_t kept = 0;
    for (size_t i = 0; i < all.count; i++) {
        const int64_t *time = all.at[i].time;
        if (time[STATE_RUNNING] | time[STATE_RUNNABLE] | time[STATE_SLEEPING] | time[STATE_BLOCKED])
            all.at[kept++] = all.at[i];
    }
    all.count = kept;
    return all;
}
