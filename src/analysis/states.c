/* Sums each thread's states over the selected time. */
#include "analysis/states.h"

#include "analysis/timeline/series.h"
#include "base/alloc.h"
#include "base/portions.h"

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

static inline void add_state(const Scope *scope, uint32_t row, int64_t length, ThreadTimes *times)
{
    const ThreadStates *states = &scope->trace->states;
    const TaskState state = states->state.at[row];
    const StateClass which = task_state_class(state);
    if (which == STATE_GONE || (scope->cpus.count && which == STATE_RUNNING &&
                                !scope_has_cpu(scope, (int32_t)states->detail.at[row])))
        return;
    times->time[which] += length;
    times->runs += which == STATE_RUNNING;
    if (state & TASK_IO_WAIT && which == STATE_BLOCKED)
        times->io_wait += length;
    if (length * (which == STATE_RUNNABLE) > times->longest_wait) {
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

typedef struct {
    const Scope *scope;
    ThreadTimes *threads[MAX_JOBS]; /* by portion */
} WholeSumming;

static void sum_portion(void *context, Portion portion)
{
    WholeSumming *summing = context;
    const Scope *scope = summing->scope;
    const ThreadStates states = scope->trace->states;
    ThreadTimes *threads = ALLOC(ThreadTimes, scope->trace->threads.count);
    for (uint32_t row = (uint32_t)portion.first; row < portion.end; row++) {
        const int64_t length = states.dur.at[row] >= 0
                                   ? states.dur.at[row]
                                   : state_end(scope->trace, row) - states.ts.at[row];
        if (length > 0)
            add_state(scope, row, length, &threads[states.thread.at[row]]);
    }
    summing->threads[portion.index] = threads;
}

static void add_later_times(ThreadTimes *times, const ThreadTimes *later)
{
    for (StateClass which = 0; which < STATE_CLASS_COUNT; which++)
        times->time[which] += later->time[which];
    times->io_wait += later->io_wait;
    times->runs += later->runs;
    if (later->longest_wait > times->longest_wait) {
        times->longest_wait = later->longest_wait;
        times->longest_wait_row = later->longest_wait_row;
    }
}

/* In the order of the rows, which is several times quicker than thread by thread. */
static void sum_whole_threads(const Scope *scope, unsigned jobs, ThreadTimes *threads)
{
    const size_t count = scope->trace->threads.count;
    const Portions portions = portions_fine(scope->trace->states.ts.count, 4 * count, jobs);
    WholeSumming summing = { .scope = scope };
    portions_run(portions, sum_portion, &summing);
    for (ThreadId id = 0; id < count; id++) {
        threads[id] = (ThreadTimes){ .thread = id, .longest_wait_row = NO_ID };
        for (size_t index = 0; index < portions.count && scope_thread(scope, id).count; index++)
            add_later_times(&threads[id], &summing.threads[index][id]);
    }
    for (size_t index = 0; index < portions.count; index++)
        free(summing.threads[index]);
}

StateTimes state_times(const Scope *scope, unsigned jobs, const Progress *progress)
{
    StateTimes all = { 0 };
    column_resize(&all, scope->trace->threads.count);
    if (scope->all_time)
        sum_whole_threads(scope, jobs, all.at);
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
