/* Who ran on each CPU, and what state each thread was in. */
#include "base/sort.h"
#include "sql/tables/stored.h"

static SqlValue io_wait(const SqlCell *cell)
{
    const TaskState state = cell->trace->states.state.at[cell->row];
    return state & TASK_IO_KNOWN ? sql_integer((state & TASK_IO_WAIT) != 0) : sql_null();
}

static SqlValue irq_context(const SqlCell *cell)
{
    return sql_integer((cell->trace->states.state.at[cell->row] & TASK_FROM_INTERRUPT) != 0);
}

/* The state decides what ThreadStates.detail is. */
static StateClass class_with_detail(const SqlData *data, uint32_t row)
{
    const ThreadStates *states = &data->trace->states;
    return states->detail.at[row] == NO_ID ? STATE_GONE : task_state_class(states->state.at[row]);
}

uint32_t sql_if_running(SqlData *data, uint32_t row)
{
    return class_with_detail(data, row) == STATE_RUNNING ? row : NO_ID;
}

static uint32_t if_woken(SqlData *data, uint32_t row)
{
    return class_with_detail(data, row) == STATE_RUNNABLE ? row : NO_ID;
}

static uint32_t if_waiting(SqlData *data, uint32_t row)
{
    const StateClass which = class_with_detail(data, row);
    return which == STATE_BLOCKED || which == STATE_SLEEPING ? row : NO_ID;
}

/* The row in which the waker was when it woke this row's thread. */
static SqlValue waker_row(const SqlCell *cell)
{
    const ThreadStates *states = &cell->trace->states;
    const RowGroups *groups = &sql_data_profile(cell->data)->trace->index.states_by_thread;
    const ThreadId waker = states->detail.at[cell->row];
    const uint32_t first = groups->first.at[waker];
    uint32_t low = first;
    BISECT(low, groups->first.at[waker + 1],
           states->ts.at[groups->rows.at[low]] <= states->ts.at[cell->row]);
    return low > first ? sql_integer(groups->rows.at[low - 1]) : sql_null();
}

static uint32_t to_thread(SqlData *data, uint32_t row)
{
    return data->trace->sched.thread.at[row];
}

static uint32_t to_process(SqlData *data, uint32_t row)
{
    return data->trace->threads.at[to_thread(data, row)].process;
}

static const SqlColumn task_context[] = {
    { FIELD("thread_name", STRING, threads, name), .via = to_thread },
    { FIELD("tid", INT64, threads, tid), .via = to_thread },
    { FIELD("process_name", STRING, processes, name), .via = to_process },
    { ROW_NUMBER("upid"), .via = to_process },
    { FIELD("pid", INT64, processes, pid), .via = to_process },
};

static const SqlColumn sched_columns[] = {
    { ROW_NUMBER("id") },
    { DESCRIBED(TRACE_SCHED) },
    { STORED("ucpu", INT16, sched.cpu) },
    { END_OF("ts_end", sched), .flags = SQL_END },
    HIDDEN_COLUMNS(sched),
};

static const SqlColumn state_columns[] = {
    { ROW_NUMBER("id") },
    { DESCRIBED(TRACE_STATES) },
    { COMPUTED("io_wait", SQL_INTEGER, io_wait) },
    { STORED("blocked_function", STRING, states.detail), .via = if_waiting },
    { STORED("waker_utid", ID, states.detail), .via = if_woken },
    { COMPUTED("waker_id", SQL_INTEGER, waker_row), .via = if_woken },
    { COMPUTED("irq_context", SQL_INTEGER, irq_context), .via = if_woken },
    { STORED("ucpu", ID, states.detail), .via = sql_if_running },
    HIDDEN_COLUMNS(states),
};

#define SCHED ROWS_OF(sched.ts), .place = PLACE_SCHED

const SqlSchema sql_sched_tables[] = {
    { "sched", "which thread ran on each CPU", { COLUMNS(sched_columns) }, SCHED },
    { "sched_slice", "the same as sched", { COLUMNS(sched_columns) }, SCHED },
    { "sched_with_thread_process",
      "sched, with the thread and process",
      { COLUMNS(sched_columns), COLUMNS(task_context) },
      SCHED },
    { "thread_state",
      "when threads ran, waited for a CPU, slept or were blocked",
      { COLUMNS(state_columns) },
      ROWS_OF(states.ts),
      .place = PLACE_STATE },
    { 0 },
};
