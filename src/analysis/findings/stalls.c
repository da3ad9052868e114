#include "analysis/findings/stalls.h"

#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/numbers.h"

/* Stalls must come in order. What overlaps an earlier one counts once. */
static void add_stall(Stalls *stalls, const Scope *scope, Interval time, SliceId task)
{
    const int64_t start = stalls->count ? MAX(time.start, stalls->reached) : time.start;
    const Intervals selected = scope_thread(scope, stalls->thread);
    const int64_t length = start < time.end ? intervals_overlap(selected, start, time.end) : 0;
    if (!length || time.end - time.start < LONG_TASK)
        return;
    stalls->count++;
    stalls->time += length;
    stalls->reached = time.end;
    if (time.end - time.start > stalls->longest.end - stalls->longest.start) {
        stalls->longest = time;
        stalls->task = task;
    }
}

/* A stall ends at the sample where the lag peaked, and is as long as that peak. */
static void follow_lag(Stalls *stalls, const Running *running)
{
    const Samples *samples = &running->trace->samples;
    const Rows rows = running_rows(running, stalls->thread);
    for (uint32_t row = rows.first; row < MIN(rows.end, samples->lag.count); row++) {
        const float lag = samples->lag.at[row];
        if ((row + 1 < rows.end && samples->lag.at[row + 1] >= lag) ||
            !running_has(running, stalls->thread, row))
            continue;
        const int64_t end = samples->ts.at[row];
        const int64_t length = MIN(round_to_int(lag * 1e6), end - samples->ts.at[rows.first]);
        add_stall(stalls, &running->tree->scope, (Interval){ end - length, end }, NO_ID);
    }
}

/* A task on a track of a whole process is one of its main thread. */
static IdColumn find_track_threads(const Trace *trace)
{
    Map mains = { 0 };
    for (ThreadId thread = 0; thread < trace->threads.count; thread++)
        if (task_is_main_thread(trace, thread))
            map_put(&mains, task_process(trace, thread), 0, thread);
    IdColumn threads = { 0 };
    for (const Track *track = trace->tracks.at; threads.count < trace->tracks.count; track++)
        column_push(&threads,
                    track->thread != NO_ID ? track->thread : map_get(&mains, track->process, 0));
    map_free(&mains);
    return threads;
}

/* `open` is by thread: whether its stalls are still to be found. */
static void follow_tasks(StallsByThread *all, const Survey *survey, const ByteColumn *open)
{
    const Trace *trace = survey->trace;
    const Slices *slices = &trace->slices;
    IdColumn threads = find_track_threads(trace);
    for (SliceId slice = 0; slice < slices->dur.count; slice++) {
        if (slices->dur.at[slice] < LONG_TASK || trace_slice_role(trace, slice) != SLICE_TASK)
            continue;
        const ThreadId thread = threads.at[slices->track.at[slice]];
        if (thread != NO_ID && open->at[thread] &&
            !stack_is_dropped(&survey->tree->map->dropped, trace->index.slice_stack.at[slice]))
            add_stall(&all->at[thread], &survey->tree->scope,
                      (Interval){ slices->ts.at[slice], trace_slice_end(trace, slice) }, slice);
    }
    column_free(&threads);
}

/* What precedes the first idle sample or follows the last is the program's start or end. On a
 * thread that is hardly ever idle, many tasks lie between two such samples. */
static void follow_idleness(Stalls *stalls, const Running *running)
{
    const int64_t *ts = running->trace->samples.ts.at;
    const Rows rows = running_rows(running, stalls->thread);
    Stalls guess = *stalls;
    uint32_t idle_count = 0;
    for (uint32_t row = rows.first, busy = 0; row < rows.end; row++) {
        if (running_role(running, row) != SLICE_IDLE)
            continue;
        if (idle_count++ && busy < row)
            add_stall(&guess, &running->tree->scope, (Interval){ ts[busy], ts[row] }, NO_ID);
        busy = row + 1;
    }
    guess.is_guessed = true;
    if (idle_count >= (rows.end - rows.first) / 10)
        *stalls = guess;
}

StallsByThread stalls_find(Survey *survey, const Running *running)
{
    const Trace *trace = survey->trace;
    StallsByThread all = { 0 };
    ByteColumn open = { 0 };
    for (ThreadId thread = 0; thread < trace->threads.count; thread++) {
        Stalls stalls = { .thread = thread, .task = NO_ID };
        const bool matters = trace->threads.at[thread].role != THREAD_BACKGROUND;
        if (matters)
            follow_lag(&stalls, running);
        column_push(&all, stalls);
        column_push(&open, matters && !stalls.count);
    }
    if (trace_may_have(trace, SLICE_TASK))
        follow_tasks(&all, survey, &open);
    /* Where tasks or lag were recorded, a busy stretch without a stall is many short tasks. */
    else if (!trace->facts.has_lag)
        for (ThreadId thread = 0; thread < all.count; thread++)
            if (open.at[thread])
                follow_idleness(&all.at[thread], running);
    column_free(&open);
    return all;
}
