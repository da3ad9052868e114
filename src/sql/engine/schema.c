/* The list of all tables. */
#include "sql/engine/schema.h"

#include "sql/parse/token.h"
#include "sql/tables/stored.h"

const SqlSchema *sql_schema_at(size_t index)
{
    const SqlSchema *const lists[] = {
        sql_slice_tables,       sql_flow_tables,   sql_task_tables,   sql_args_tables,
        sql_sched_tables,       sql_kernel_tables, sql_sample_tables, sql_heap_tables,
        sql_selection_tables(), sql_fact_tables,   sql_trace_tables,
    };
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (const SqlSchema *schema = lists[list]; schema->name; schema++)
            if (index-- == 0)
                return schema;
    return NULL;
}

const SqlSchema *sql_schema_find(Text name)
{
    const SqlSchema *schema;
    for (size_t i = 0; (schema = sql_schema_at(i)); i++)
        if (sql_token_is((SqlToken){ TOKEN_WORD, name }, schema->name))
            break;
    return schema;
}

const SqlColumn *sql_schema_column(const SqlSchema *schema, size_t index)
{
    for (size_t group = 0; group < SQL_COLUMN_GROUPS; group++) {
        for (size_t i = 0; i < schema->columns[group].count; i++) {
            const SqlColumn *entry = &schema->columns[group].at[i];
            const SqlColumns columns = entry->flags & SQL_DESCRIBED
                                           ? sql_stored_columns((TraceTable)entry->field)
                                           : (SqlColumns){ entry, 1 };
            if (index < columns.count)
                return &columns.at[index];
            index -= columns.count;
        }
    }
    return NULL;
}

size_t sql_schema_find_column(const SqlSchema *schema, Text name)
{
    for (size_t i = 0; sql_schema_column(schema, i); i++)
        if (sql_token_is((SqlToken){ TOKEN_WORD, name }, sql_schema_column(schema, i)->name))
            return i;
    return NO_ID;
}

void sql_schema_list_columns(const SqlSchema *schema, Buffer *names)
{
    const size_t start = names->count;
    const SqlColumn *column;
    for (size_t i = 0; (column = sql_schema_column(schema, i)); i++)
        if (!(column->flags & SQL_HIDDEN))
            buffer_printf(names, "%s%s", names->count > start ? ", " : "", column->name);
}

static int64_t stored_time(const SqlCell *cell, size_t offset)
{
    return ((const IntColumn *)(const void *)((const char *)cell->trace + offset))->at[cell->row];
}

SqlValue sql_end_of_row(const SqlCell *cell)
{
    return sql_integer(stored_time(cell, cell->column->source) +
                       stored_time(cell, cell->column->field));
}
