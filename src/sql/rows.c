/* Copies of rows, and the widths of their columns. */
#include "sql/rows.h"

#include "base/alloc.h"
#include "base/utf8.h"

static size_t width_of(SqlRows *rows, SqlValue value)
{
    buffer_cut(&rows->scratch, 0);
    sql_value_describe(value, &rows->scratch);
    return utf8_width(buffer_text(&rows->scratch));
}

SqlRows sql_rows_for(const SqlScript *script)
{
    SqlRows rows = { 0 };
    for (size_t i = 0; i < sql_script_column_count(script); i++) {
        const SqlOrigin origin = sql_script_origin(script, i);
        SqlResultColumn column = { .is_numeric = true };
        column.name = arena_keep(&rows.strings, text_of(sql_script_column_name(script, i)));
        column.origin_table = arena_keep(&rows.strings, text_of(origin.table));
        column.origin_column = arena_keep(&rows.strings, text_of(origin.column));
        column.width = width_of(&rows, sql_text(column.name));
        column_push(&rows.columns, column);
    }
    return rows;
}

void sql_rows_free(SqlRows *rows)
{
    column_free(&rows->columns);
    column_free(&rows->values);
    arena_free(&rows->strings);
    buffer_free(&rows->scratch);
    *rows = (SqlRows){ 0 };
}

void sql_rows_add(SqlRows *rows, const SqlScript *script)
{
    for (size_t i = 0; i < rows->columns.count; i++) {
        SqlResultColumn *column = &rows->columns.at[i];
        SqlValue value = sql_script_value(script, i);
        if (value.type == SQL_TEXT || value.type == SQL_BLOB) {
            value.text = arena_keep(&rows->strings, value.text);
            rows->bytes += value.text.size;
            column->is_numeric = false;
        }
        const size_t width = width_of(rows, value);
        column->width = MAX(column->width, width);
        column_push(&rows->values, value);
    }
    rows->count++;
}

void sql_rows_append(SqlRows *rows, const SqlRows *more)
{
    for (size_t i = 0; i < rows->columns.count; i++) {
        rows->columns.at[i].width = MAX(rows->columns.at[i].width, more->columns.at[i].width);
        rows->columns.at[i].is_numeric &= more->columns.at[i].is_numeric;
    }
    for (size_t i = 0; i < more->values.count; i++) {
        SqlValue value = more->values.at[i];
        if (value.type == SQL_TEXT || value.type == SQL_BLOB)
            value.text = arena_keep(&rows->strings, value.text);
        column_push(&rows->values, value);
    }
    rows->count += more->count;
    rows->bytes += more->bytes;
}
