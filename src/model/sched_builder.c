/* Turns a scheduler's events into Trace.sched and Trace.states. */
#include "model/sched_builder.h"

#include "base/alloc.h"
#include "model/task_state.h"

void sched_builder_free(SchedBuilder *sched)
{
    column_free(&sched->open_rows);
    column_free(&sched->threads);
}

static bool is_cpu(int32_t cpu)
{
    return cpu >= 0 && cpu <= MAX_CPU;
}

/* A table's count as the number of its last row plus one. */
static uint32_t row_number(size_t count)
{
    if (count >= NO_ID)
        exhausted("too many scheduling events for one trace");
    return (uint32_t)count;
}

static void end_state(ThreadStates *states, const SchedThread *known, int64_t ts)
{
    if (known->latest)
        states->dur.at[known->latest - 1] = MAX(ts - states->ts.at[known->latest - 1], 0);
}

/* As column_push, where all columns of a table have `row` elements. */
#define push_cell(column, row, value) \
    (column_reserve(column, (row) + 1), (column)->at[row] = (value), (column)->count = (row) + 1)

static inline __attribute__((always_inline)) uint32_t
begin_state(ThreadStates *states, int64_t ts, ThreadId thread, TaskState state, uint32_t detail)
{
    const size_t row = states->ts.count;
    push_cell(&states->ts, row, ts);
    push_cell(&states->dur, row, UNFINISHED);
    push_cell(&states->thread, row, thread);
    push_cell(&states->state, row, state);
    push_cell(&states->detail, row, detail);
    return row_number(row + 1);
}

static uint32_t open_row(const SchedBuilder *sched, int32_t cpu)
{
    return cpu >= 0 && (size_t)cpu < sched->open_rows.count ? sched->open_rows.at[cpu] : 0;
}

static void close_row(SchedBuilder *sched, int64_t ts, int32_t cpu, ThreadId thread,
                      TaskState state)
{
    const uint32_t row = open_row(sched, cpu);
    if (row) {
        Sched *rows = &sched->trace->sched;
        if (rows->thread.at[row - 1] == thread) {
            rows->dur.at[row - 1] = MAX(ts - rows->ts.at[row - 1], 0);
            rows->end_state.at[row - 1] = state;
        } else {
            sched->mismatches++;
        }
        sched->open_rows.at[cpu] = 0;
    }
}

void sched_builder_leave(SchedBuilder *sched, int64_t ts, int32_t cpu, ThreadId thread,
                         TaskState state)
{
    close_row(sched, ts, cpu, thread, state);
    if (thread == IDLE_THREAD)
        return;

    ThreadStates *states = &sched->trace->states;
    SchedThread *known = column_reach(&sched->threads, thread);
    if (known->latest && states->state.at[known->latest - 1] == TASK_RUNNING)
        end_state(states, known, ts);
    known->latest = begin_state(states, ts, thread, state, NO_ID);
    known->waiting = task_state_class(state) == STATE_RUNNABLE ? 0 : known->latest;
}

void sched_builder_enter(SchedBuilder *sched, int64_t ts, int32_t cpu, ThreadId thread,
                         int16_t priority)
{
    if (is_cpu(cpu)) {
        Sched *rows = &sched->trace->sched;
        const size_t row = rows->ts.count;
        push_cell(&rows->ts, row, ts);
        push_cell(&rows->dur, row, UNFINISHED);
        push_cell(&rows->thread, row, thread);
        push_cell(&rows->cpu, row, (int16_t)cpu);
        push_cell(&rows->end_state, row, TASK_UNKNOWN);
        push_cell(&rows->priority, row, priority);
        *column_reach(&sched->open_rows, (size_t)cpu) = row_number(row + 1);
    }
    if (thread == IDLE_THREAD)
        return;

    ThreadStates *states = &sched->trace->states;
    SchedThread *known = column_reach(&sched->threads, thread);
    end_state(states, known, ts);
    known->latest =
        begin_state(states, ts, thread, TASK_RUNNING, is_cpu(cpu) ? (uint32_t)cpu : NO_ID);
    known->waiting = 0;
}

void sched_builder_move(SchedBuilder *sched, int64_t ts, int32_t from, int32_t to, ThreadId thread)
{
    close_row(sched, ts, from, thread, TASK_RUNNABLE);
    sched_builder_enter(sched, ts, to, thread, NO_PRIORITY);
}

static void wake(SchedBuilder *sched, int64_t ts, ThreadId thread, ThreadId waker,
                 TaskState runnable)
{
    if (thread == IDLE_THREAD)
        return;
    ThreadStates *states = &sched->trace->states;
    SchedThread *known = column_reach(&sched->threads, thread);
    if (known->latest) {
        const TaskState state = states->state.at[known->latest - 1];
        if (state == TASK_RUNNABLE || state == TASK_FROM_INTERRUPT || state == TASK_RUNNING)
            return;
    }
    end_state(states, known, ts);
    known->latest = begin_state(states, ts, thread, runnable, waker);
}

void sched_builder_wake(SchedBuilder *sched, int64_t ts, ThreadId thread, ThreadId waker)
{
    wake(sched, ts, thread, waker, TASK_RUNNABLE);
}

void sched_builder_interrupt(SchedBuilder *sched, int64_t ts, ThreadId thread, ThreadId interrupted)
{
    wake(sched, ts, thread, interrupted, TASK_FROM_INTERRUPT);
}

void sched_builder_blocked(SchedBuilder *sched, ThreadId thread, StringId function, bool io_wait)
{
    const uint32_t row = column_reach(&sched->threads, thread)->waiting;
    if (!row)
        return;
    ThreadStates *states = &sched->trace->states;
    TaskState *state = &states->state.at[row - 1];
    *state = (TaskState)((*state & ~TASK_IO_WAIT) | TASK_IO_KNOWN | (io_wait ? TASK_IO_WAIT : 0));
    if (function)
        states->detail.at[row - 1] = function;
}
