#include "sql/tables/stored.h"

#include <pthread.h>

#include "model/sched_builder.h"
#include "sql/engine/arg_sets.h"

SqlType sql_stored_type(const StoredColumn *column)
{
    const Content type = column->type;
    if (type == HOLDS_STRING || type == HOLDS_WORD || type == HOLDS_STATE)
        return SQL_TEXT;
    return type == HOLDS_REAL ? SQL_REAL : SQL_INTEGER;
}

SqlValue sql_stored_value(const Trace *trace, const StoredColumn *column, size_t row)
{
    const bool is_optional = column->flags & COL_OPTIONAL;
    if (column->type == HOLDS_REAL) {
        const double real = stored_get_real(trace, column, row);
        return is_optional && real == 0 ? sql_null() : sql_real(real);
    }
    const int64_t value = stored_get(trace, column, row);
    if (column->type == HOLDS_STRING)
        return sql_known_text(trace_text(trace, (StringId)value));
    if ((is_optional && !value) || value == NO_NUMBER)
        return sql_null();
    if (column->type == HOLDS_WORD)
        return sql_known_text(text_of(column->words[value]));
    return sql_integer(value);
}

static SqlValue plain(const SqlCell *cell)
{
    return sql_stored_value(cell->trace, cell->column->stored, cell->row);
}

static const void *bytes_of(const SqlCell *cell)
{
    return stored_cell(cell->trace, cell->column->stored, cell->row);
}

static SqlValue real(const SqlCell *cell)
{
    return sql_real(*(const double *)bytes_of(cell));
}

static SqlValue state_letters(const SqlCell *cell)
{
    return sql_data_text(cell->data, task_state_letters(*(const TaskState *)bytes_of(cell)).text);
}

static SqlValue priority(const SqlCell *cell)
{
    const int16_t value = *(const int16_t *)bytes_of(cell);
    return value == NO_PRIORITY ? sql_null() : sql_integer(value);
}

static SqlValue cpu_time(const SqlCell *cell)
{
    const int64_t dur = *(const int64_t *)bytes_of(cell);
    return dur == UNFINISHED ? sql_null() : sql_integer(dur);
}

static uint32_t with_cpu_clock(SqlData *data, uint32_t slice)
{
    const IntColumn *times = &data->trace->slices.thread_ts;
    return times->count && times->at[slice] ? slice : NO_ID;
}

uint32_t sql_to_slice_args(SqlData *data, uint32_t slice)
{
    return data->trace->slices.args.at[slice] ? slice : NO_ID;
}

/* The column's `field` is its table. */
static SqlValue arg_set(const SqlCell *cell)
{
    return stored_get(cell->trace, cell->column->stored, cell->row)
               ? sql_integer(arg_set_of(cell->trace, (TraceTable)cell->column->field, cell->row))
               : sql_null();
}

/* Where the engine can read the cells itself, which is the fastest. */
static SqlStorage storage_of(const StoredColumn *column)
{
    if (column->type == HOLDS_STRING)
        return STORED_STRING;
    if (column->flags & COL_OPTIONAL || sql_stored_type(column) != SQL_INTEGER)
        return STORED_NOWHERE;
    switch (column->size) {
    case sizeof(int64_t): return STORED_INT64;
    case sizeof(uint32_t): return STORED_ID;
    case sizeof(int16_t): return column->type == HOLDS_CPU ? STORED_INT16 : STORED_UINT16;
    default: return STORED_NOWHERE;
    }
}

static void choose_reading(SqlColumn *shown, TraceTable table)
{
    const StoredColumn *column = shown->stored;
    switch (column->type) {
    case HOLDS_STATE: shown->compute = state_letters; break;
    case HOLDS_PRIORITY: shown->compute = priority; break;
    case HOLDS_CPU_TIME:
        shown->compute = cpu_time;
        shown->via = with_cpu_clock;
        break;
    case HOLDS_CPU_CLOCK:
        shown->storage = STORED_INT64;
        shown->via = with_cpu_clock;
        break;
    case HOLDS_DETAIL:
        shown->storage = STORED_ID;
        shown->via = sql_if_running;
        break;
    case HOLDS_ARGS:
        shown->storage = table == TRACE_SLICES ? STORED_ROW : STORED_NOWHERE;
        shown->via = table == TRACE_SLICES ? sql_to_slice_args : NULL;
        shown->compute = arg_set;
        shown->stride = 0;
        shown->field = table;
        break;
    default:
        shown->storage = storage_of(column);
        shown->compute =
            column->type == HOLDS_REAL && column->size == sizeof(double) && !column->flags ? real
                                                                                           : plain;
        shown->via = table == TRACE_SAMPLES ? sql_to_sample : NULL;
    }
}

/* They last as long as the program. */
static COLUMN(SqlColumn) shown_columns[TRACE_TABLE_COUNT];

static void show(TraceTable table, const StoredColumn *column)
{
    const bool is_private = column->flags & COL_PRIVATE;
    SqlColumn shown = { .name = is_private ? alloc_printf("_%s", column->name) : column->name,
                        .type = sql_stored_type(column),
                        .flags = (is_private ? SQL_HIDDEN : 0) |
                                 (column->flags & COL_ORDERS ? SQL_SORTED : 0),
                        .source = column->source,
                        .stride = column->stride,
                        .field = column->field,
                        .stored = column };
    choose_reading(&shown, table);
    column_push(&shown_columns[table], shown);
}

static void show_all(void)
{
    for (TraceTable table = 0; table < TRACE_TABLE_COUNT; table++)
        EACH_COLUMN (column, table)
            if (column->name)
                show(table, column);
}

SqlColumns sql_stored_columns(TraceTable table)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, show_all);
    return (SqlColumns){ shown_columns[table].at, shown_columns[table].count };
}
