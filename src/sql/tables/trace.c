/* About the recording as a whole, its log, and the list of tables. */
#include "model/units.h"
#include "sql/engine/schema.h"

static size_t one_row(SqlData *data, const SqlSchema *schema)
{
    (void)data, (void)schema;
    return 1;
}

static SqlValue start(const SqlCell *cell)
{
    return sql_integer(cell->trace->facts.start);
}

static SqlValue end(const SqlCell *cell)
{
    return sql_integer(cell->trace->facts.end);
}

static SqlValue severity(const SqlCell *cell)
{
    const uint32_t level = cell->trace->warnings.at[cell->row].severity;
    return sql_text(text_of(level == WARNING_NOTE   ? "info"
                            : level == WARNING_LOSS ? "data_loss"
                                                    : "error"));
}

static SqlValue metric_unit(const SqlCell *cell)
{
    return sql_text(text_of(units_name(cell->trace->metrics.at[cell->row].unit)));
}

static size_t count_tables(SqlData *data, const SqlSchema *schema)
{
    (void)data, (void)schema;
    size_t count = 0;
    while (sql_schema_at(count))
        count++;
    return count;
}

static SqlValue table_name(const SqlCell *cell)
{
    return sql_text(text_of(sql_schema_at(cell->row)->name));
}

static SqlValue table_summary(const SqlCell *cell)
{
    return sql_text(text_of(sql_schema_at(cell->row)->summary));
}

static SqlValue table_columns(const SqlCell *cell)
{
    Buffer *names = &cell->data->scratch;
    buffer_cut(names, 0);
    sql_schema_list_columns(sql_schema_at(cell->row), names);
    return sql_text(buffer_text(names));
}

static const SqlColumn log_columns[] = {
    { ROW_NUMBER("id") },
    { DESCRIBED(TRACE_LOGS) },
};

static const SqlColumn call_sum_columns[] = {
    { ROW_NUMBER("id") },
    { DESCRIBED(TRACE_CALL_SUMS) },
};

static const SqlColumn lock_wait_columns[] = {
    { ROW_NUMBER("id") },
    { DESCRIBED(TRACE_LOCK_WAITS) },
};

static const SqlColumn bounds_columns[] = {
    { COMPUTED("start_ts", SQL_INTEGER, start) },
    { COMPUTED("end_ts", SQL_INTEGER, end) },
};

static const SqlColumn stats_columns[] = {
    { FIELD("name", STRING, warnings, message) },
    { ALWAYS_NULL("idx") },
    { COMPUTED("severity", SQL_TEXT, severity) },
    { FIELD("value", INT64, warnings, count) },
};

static const SqlColumn metric_columns[] = {
    { FIELD("name", STRING, metrics, name) },
    { COMPUTED("unit", SQL_TEXT, metric_unit) },
    { FIELD("total", INT64, metrics, total) },
    { FIELD("count", INT64, metrics, count) },
};

static const SqlColumn list_columns[] = {
    { COMPUTED("name", SQL_TEXT, table_name) },
    { COMPUTED("summary", SQL_TEXT, table_summary) },
    { COMPUTED("columns", SQL_TEXT, table_columns) },
};

const SqlSchema sql_trace_tables[] = {
    { "android_logs", "log lines", { COLUMNS(log_columns) }, ROWS_OF(logs), .place = PLACE_LOG },
    { "call_sum",
      "calls that the tracer summed instead of recording each",
      { COLUMNS(call_sum_columns) },
      ROWS_OF(call_sums) },
    { "lock_wait",
      "threads that were found waiting for a lock",
      { COLUMNS(lock_wait_columns) },
      ROWS_OF(lock_waits) },
    { "trace_bounds", "the first and last time", { COLUMNS(bounds_columns) }, .open = one_row },
    { "stats", "what was skipped, lost or guessed", { COLUMNS(stats_columns) }, ROWS_OF(warnings) },
    { "metrics", "what samples and slices measure", { COLUMNS(metric_columns) }, ROWS_OF(metrics) },
    { "tables", "this list", { COLUMNS(list_columns) }, .open = count_tables },
    { 0 },
};
