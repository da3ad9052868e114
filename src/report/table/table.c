/* Holds and sorts tables. */
#include "report/table/table.h"

#include <math.h>

#include "analysis/selection/pattern.h"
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

static bool names_a_row(CellType type)
{
    return cell_is_text(type) || type == CELL_INTEGER || type == CELL_ADDRESS || type == CELL_TIME;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static uint64_t magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* In the column's first direction. */
static int compare_cells(CellType type, const Cell *a, const Cell *b)
{
    if (cell_is_text(type))
        return name_order(a->text, b->text);
    if (cell_is_real(type))
        return ORDER(b->real, a->real);
    if (type == CELL_ADDRESS)
        return ORDER((uint64_t)a->integer, (uint64_t)b->integer);
    if (type == CELL_CHANGE && magnitude(a->integer) != magnitude(b->integer))
        return ORDER(magnitude(b->integer), magnitude(a->integer));
    return names_a_row(type) ? ORDER(a->integer, b->integer) : ORDER(b->integer, a->integer);
}

typedef struct {
    Cell cell;
    uint32_t row;
} SortItem;

/* By the other amounts, which come first in a table, and then by name. */
static int break_tie(const Table *table, uint32_t first, uint32_t second)
{
    for (size_t column = 0; column < table->columns.count; column++) {
        const CellType type = table->columns.at[column].type;
        if (!names_a_row(type) && type != CELL_AMOUNT)
            continue;
        const Cell a = table_cell(table, first, column), b = table_cell(table, second, column);
        const int order =
            a.missing || b.missing ? a.missing - b.missing : compare_cells(type, &a, &b);
        if (order)
            return order;
    }
    return ORDER(first, second);
}

/* Missing cells come last in either direction. */
static int compare_items(const void *first, const void *second, void *context)
{
    const Table *table = context;
    const SortItem *a = first, *b = second;
    if (a->cell.missing != b->cell.missing)
        return a->cell.missing - b->cell.missing;
    const CellType type = table->columns.at[table->sort_column].type;
    const int order = a->cell.missing ? 0 : compare_cells(type, &a->cell, &b->cell);
    return !order ? break_tie(table, a->row, b->row) : table->reversed ? -order : order;
}

void table_sort_top(Table *table, size_t column, bool reversed, size_t count)
{
    table->sort_column = column;
    table->reversed = reversed;
    count = MIN(MAX(count, 1), table->row_count);
    const size_t room = MIN(2 * count, table->row_count);
    SortItem *items = ALLOC(SortItem, room + 1);
    size_t used = 0;
    bool pruned = false;
    for (uint32_t row = 0; row < table->row_count; row++) {
        if (used == room) {
            qsort_r(items, used, sizeof *items, compare_items, table);
            used = count;
            pruned = true;
        }
        items[used] = (SortItem){ table_cell(table, row, column), row };
        if (cell_is_real(table->columns.at[column].type) && isnan(items[used].cell.real))
            items[used].cell.missing = true;
        used += !pruned || compare_items(&items[used], &items[count - 1], table) < 0;
    }
    qsort_r(items, used, sizeof *items, compare_items, table);
    column_resize(&table->order, count);
    for (size_t position = 0; position < count; position++)
        table->order.at[position] = items[position].row;
    free(items);
}

void table_sort(Table *table, size_t column, bool reversed)
{
    table_sort_top(table, column, reversed, table->row_count);
}
