/* Turns a scheduler's events into Trace.sched and Trace.states. */
#include "model/sched_builder.h"

#include "base/alloc.h"

void sched_builder_free(SchedBuilder *sched)
{
    column_free(&sched->open_rows);
    column_free(&sched->threads);
}

static bool is_cpu(int32_t cpu)
{
    return cpu >= 0 && cpu <= MAX_CPU;
}

/* Adds rows for which there is room already. The columns learn of them when it is closed. */
typedef struct {
    SchedBuilder *sched;
    Sched *rows;
    ThreadStates *states;
    uint32_t row_count, state_count;
} Writer;

static inline __attribute__((always_inline)) Writer
writer_open(SchedBuilder *sched, size_t more_rows, size_t more_states)
{
    Sched *rows = &sched->trace->sched;
    ThreadStates *states = &sched->trace->states;
    const size_t row_count = rows->ts.count, state_count = states->ts.count;
    if (row_count + more_rows >= NO_ID || state_count + more_states >= NO_ID)
        exhausted("too many scheduling events for one trace");
    if (more_rows) {
        column_reserve(&rows->ts, row_count + more_rows);
        column_reserve(&rows->dur, row_count + more_rows);
        column_reserve(&rows->thread, row_count + more_rows);
        column_reserve(&rows->cpu, row_count + more_rows);
        column_reserve(&rows->end_state, row_count + more_rows);
        column_reserve(&rows->priority, row_count + more_rows);
    }
    column_reserve(&states->ts, state_count + more_states);
    column_reserve(&states->dur, state_count + more_states);
    column_reserve(&states->thread, state_count + more_states);
    column_reserve(&states->state, state_count + more_states);
    column_reserve(&states->detail, state_count + more_states);
    return (Writer){ sched, rows, states, (uint32_t)row_count, (uint32_t)state_count };
}

static inline void writer_close(const Writer *writer)
{
    Sched *rows = writer->rows;
    ThreadStates *states = writer->states;
    rows->ts.count = rows->dur.count = rows->thread.count = writer->row_count;
    rows->cpu.count = rows->end_state.count = rows->priority.count = writer->row_count;
    states->ts.count = states->dur.count = states->thread.count = writer->state_count;
    states->state.count = states->detail.count = writer->state_count;
}

static inline void end_state(ThreadStates *states, const SchedThread *known, int64_t ts)
{
    if (known->latest)
        states->dur.at[known->latest - 1] = MAX(ts - states->ts.at[known->latest - 1], 0);
}

/* Returns its row plus one. */
static inline uint32_t begin_state(Writer *writer, int64_t ts, ThreadId thread, TaskState state,
                                   uint32_t detail)
{
    ThreadStates *states = writer->states;
    const uint32_t row = writer->state_count++;
    states->ts.at[row] = ts;
    states->dur.at[row] = UNFINISHED;
    states->thread.at[row] = thread;
    states->state.at[row] = state;
    states->detail.at[row] = detail;
    return row + 1;
}

static inline void close_row(SchedBuilder *sched, int64_t ts, int32_t cpu, ThreadId thread,
                             TaskState state)
{
    const uint32_t row = (uint32_t)cpu < sched->open_rows.count ? sched->open_rows.at[cpu] : 0;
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

static inline __attribute__((always_inline)) void leave(Writer *writer, int64_t ts, int32_t cpu,
                                                        ThreadId thread, TaskState state)
{
    close_row(writer->sched, ts, cpu, thread, state);
    if (thread == IDLE_THREAD)
        return;
    SchedThread *known = column_reach(&writer->sched->threads, thread);
    if (known->latest && writer->states->state.at[known->latest - 1] == TASK_RUNNING)
        end_state(writer->states, known, ts);
    known->latest = begin_state(writer, ts, thread, state, NO_ID);
    known->waiting = task_state_class(state) == STATE_RUNNABLE ? 0 : known->latest;
}

static inline __attribute__((always_inline)) void enter(Writer *writer, int64_t ts, int32_t cpu,
                                                        ThreadId thread, int16_t priority)
{
    if (is_cpu(cpu)) {
        Sched *rows = writer->rows;
        const uint32_t row = writer->row_count++;
        rows->ts.at[row] = ts;
        rows->dur.at[row] = UNFINISHED;
        rows->thread.at[row] = thread;
        rows->cpu.at[row] = (int16_t)cpu;
        rows->end_state.at[row] = TASK_UNKNOWN;
        rows->priority.at[row] = priority;
        *column_reach(&writer->sched->open_rows, (size_t)cpu) = row + 1;
    }
    if (thread == IDLE_THREAD)
        return;
    SchedThread *known = column_reach(&writer->sched->threads, thread);
    end_state(writer->states, known, ts);
    known->latest =
        begin_state(writer, ts, thread, TASK_RUNNING, is_cpu(cpu) ? (uint32_t)cpu : NO_ID);
    known->waiting = 0;
}

static inline __attribute__((always_inline)) void wake(Writer *writer, int64_t ts, ThreadId thread,
                                                       ThreadId waker, TaskState runnable)
{
    if (thread == IDLE_THREAD)
        return;
    SchedThread *known = column_reach(&writer->sched->threads, thread);
    if (known->latest) {
        const TaskState state = writer->states->state.at[known->latest - 1];
        if (state == TASK_RUNNABLE || state == TASK_FROM_INTERRUPT || state == TASK_RUNNING)
            return;
    }
    end_state(writer->states, known, ts);
    known->latest = begin_state(writer, ts, thread, runnable, waker);
}

void sched_builder_leave(SchedBuilder *sched, int64_t ts, int32_t cpu, ThreadId thread,
                         TaskState state)
{
    Writer writer = writer_open(sched, 0, 1);
    leave(&writer, ts, cpu, thread, state);
    writer_close(&writer);
}

void sched_builder_enter(SchedBuilder *sched, int64_t ts, int32_t cpu, ThreadId thread,
                         int16_t priority)
{
    Writer writer = writer_open(sched, 1, 1);
    enter(&writer, ts, cpu, thread, priority);
    writer_close(&writer);
}

void sched_builder_move(SchedBuilder *sched, int64_t ts, int32_t from, int32_t to, ThreadId thread)
{
    close_row(sched, ts, from, thread, TASK_RUNNABLE);
    sched_builder_enter(sched, ts, to, thread, NO_PRIORITY);
}

void sched_builder_wake(SchedBuilder *sched, int64_t ts, ThreadId thread, ThreadId waker)
{
    Writer writer = writer_open(sched, 0, 1);
    wake(&writer, ts, thread, waker, TASK_RUNNABLE);
    writer_close(&writer);
}

void sched_builder_interrupt(SchedBuilder *sched, int64_t ts, ThreadId thread, ThreadId interrupted)
{
    Writer writer = writer_open(sched, 0, 1);
    wake(&writer, ts, thread, interrupted, TASK_FROM_INTERRUPT);
    writer_close(&writer);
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

static inline void take_step(Writer *writer, const SchedStep *step, KernelEra era)
{
    if (step->kind == SCHED_WAKE) {
        wake(writer, step->ts, step->thread, step->other,
             step->flag ? TASK_FROM_INTERRUPT : TASK_RUNNABLE);
    } else if (step->kind == SCHED_BLOCK) {
        sched_builder_blocked(writer->sched, step->thread, step->other, step->flag);
    } else {
        const bool is_switch = step->kind == SCHED_SWITCH, is_mask = is_switch || step->flag;
        if (step->kind != SCHED_ENTER)
            leave(writer, step->ts, step->cpu, is_switch ? step->other : step->thread,
                  is_mask ? task_state_from_kernel(step->state, era) : step->state);
        if (step->kind != SCHED_LEAVE)
            enter(writer, step->ts, step->cpu, step->thread, step->priority);
    }
}

/* Works on a copy, since the original may share cache lines with what another core writes. */
void sched_builder_steps(SchedBuilder *sched, const SchedStep *steps, size_t count, KernelEra era)
{
    if (!count)
        return;
    SchedBuilder copy = *sched;
    Writer writer = writer_open(&copy, count, 2 * count);
    for (size_t i = 0; i < count; i++)
        take_step(&writer, &steps[i], era);
    writer_close(&writer);
    *sched = copy;
}
