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

StateTimes state_times(const Scope *scope, unsigned jobs, const Progress *progress)
{
    StateTimes all = { 0 };
    column_resize(&all, scope->trace->threads.count);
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
