#include "report/table/table.h"

#include "base/alloc.h"

static const char *keep_string(Table *table, const char *string)
{
    return string ? arena_text(&table->strings, text_of(string)) : NULL;
}

Table *table_new(const char *key, const char *title)
{
    Table *table = ALLOC(Table, 1);
    table->key = keep_string(table, key);
    table->title = keep_string(table, title);
    table->sort_column = NO_ID;
    return table;
}

void table_free(Table *table)
{
    if (!table)
        return;
    if (table->source && table->source->release)
        table->source->release(table->data);
    column_free(&table->columns);
    column_free(&table->order);
    column_free(&table->cells);
    arena_free(&table->strings);
    free(table);
}

void table_add_column(Table *table, TableColumn column)
{
    column.key = keep_string(table, column.key ? column.key : "");
    column.title = keep_string(table, column.title ? column.title : "");
    column_push(&table->columns, column);
}

void table_add_columns(Table *table, const TableColumn *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        table_add_column(table, columns[i]);
}

void table_set_origin(Table *table, int64_t origin)
{
    for (size_t i = 0; i < table->columns.count; i++)
        table->columns.at[i].origin = origin;
}

void table_add_row(Table *table, const Cell *cells)
{
    column_append(&table->cells, cells, table->columns.count);
    table->row_count++;
}

void table_set_source(Table *table, const TableSource *source, void *data, size_t row_count)
{
    table->source = source;
    table->data = data;
    table->row_count = row_count;
}

Text table_keep(Table *table, Text text)
{
    return arena_keep(&table->strings, text);
}

Text table_printf(Table *table, const char *format, ...)
{
    Buffer buffer = { 0 };
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&buffer, format, arguments);
    va_end(arguments);
    const Text text = table_keep(table, buffer_text(&buffer));
    buffer_free(&buffer);
    return text;
}

size_t table_find_column(const Table *table, const char *key)
{
    for (size_t column = 0; column < table->columns.count; column++)
        if (strcmp(table->columns.at[column].key, key) == 0)
            return column;
    return NO_ID;
}

Cell table_cell(const Table *table, size_t row, size_t column)
{
    return table->source && table->source->cell
               ? table->source->cell(table->data, row, column)
               : table->cells.at[row * table->columns.count + column];
}

Cell table_value(const Table *table, size_t row, const char *key)
{
    const size_t column = table_find_column(table, key);
    return column == NO_ID ? MISSING_CELL : table_cell(table, row, column);
}

Lead table_lead(const Table *table, size_t row)
{
    const bool leads = table->source && table->source->lead;
    return leads ? table->source->lead(table->data, row) : (Lead){ 0 };
}

RowStyle table_style(const Table *table, size_t row)
{
    const bool styled = table->source && table->source->style;
    return styled ? table->source->style(table->data, row) : (RowStyle){ 0 };
}
