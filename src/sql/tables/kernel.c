/* The kernel's events as it wrote them. They lie in a trace of their own, unless the first load
 * kept them. */
#include "sql/engine/schema.h"

static size_t open_events(SqlData *data, const SqlSchema *schema)
{
    (void)schema;
    data->failed = !sql_data_load_kernel_events(data);
    return data->failed ? 0 : data->kernel->trace->kernel_events.count;
}

static const KernelEvent *event_of(const SqlCell *cell)
{
    return &cell->data->kernel->trace->kernel_events.at[cell->row];
}

static SqlValue event_time(const SqlCell *cell)
{
    return sql_integer(event_of(cell)->ts);
}

static SqlValue event_name(const SqlCell *cell)
{
    return sql_known_text(trace_text(cell->data->kernel->trace, event_of(cell)->name));
}

static SqlValue event_cpu(const SqlCell *cell)
{
    return sql_integer(event_of(cell)->cpu);
}

static uint32_t to_thread(SqlData *data, uint32_t row)
{
    return data->kernel->trace->kernel_events.at[row].thread;
}

static SqlValue event_args(const SqlCell *cell)
{
    return event_of(cell)->args ? sql_integer(cell->data->first_kernel_set + cell->row)
                                : sql_null();
}

static SqlValue event_flags(const SqlCell *cell)
{
    return sql_integer(event_of(cell)->flags);
}

static const SqlColumn columns[] = {
    { ROW_NUMBER("id") },
    { COMPUTED("ts", SQL_INTEGER, event_time), .flags = SQL_SORTED },
    { COMPUTED("name", SQL_TEXT, event_name) },
    { COMPUTED("cpu", SQL_INTEGER, event_cpu) },
    { ROW_NUMBER("utid"), .via = to_thread },
    { COMPUTED("arg_set_id", SQL_INTEGER, event_args) },
    { COMPUTED("common_flags", SQL_INTEGER, event_flags) },
    { COMPUTED("ucpu", SQL_INTEGER, event_cpu) },
};

const SqlSchema sql_kernel_tables[] = {
    { "ftrace_event",
      "every event of the kernel, with its fields as arguments",
      { COLUMNS(columns) },
      .open = open_events },
    { "raw", "the same as ftrace_event", { COLUMNS(columns) }, .open = open_events },
    { 0 },
};
