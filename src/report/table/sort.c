/* Puts a table's rows in order. Cells may be computed, and their data may lie on disk, so each is
 * asked for seldom, and in the order of the rows. */
#include <math.h>

#include "analysis/selection/pattern.h"
#include "base/alloc.h"
#include "report/table/table.h"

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

/* One column by which rows are ordered. */
typedef struct {
    size_t column;
    CellType type;
    bool reversed;
} SortKey;

typedef COLUMN(SortKey) SortKeys;

/* Ties go by the other amounts, which come first in a table, and then by name. */
static SortKeys keys_of(const Table *table)
{
    SortKeys keys = { 0 };
    const size_t first = table->sort_column;
    column_push(&keys, (SortKey){ first, table->columns.at[first].type, table->reversed });
    for (size_t column = 0; column < table->columns.count; column++) {
        const CellType type = table->columns.at[column].type;
        if (column != first && (names_a_row(type) || type == CELL_AMOUNT))
            column_push(&keys, (SortKey){ column, type, false });
    }
    return keys;
}

typedef struct {
    Cell cell;
    uint32_t row;
} SortItem;

static SortItem item_of(const Table *table, const SortKey *key, uint32_t row)
{
    Cell cell = table_cell(table, row, key->column);
    cell.missing = cell.missing || (cell_is_real(key->type) && isnan(cell.real));
    return (SortItem){ cell, row };
}

/* Missing cells come last in either direction. */
static int compare_by(const SortKey *key, const SortItem *a, const SortItem *b)
{
    if (a->cell.missing || b->cell.missing)
        return a->cell.missing - b->cell.missing;
    const int order = compare_cells(key->type, &a->cell, &b->cell);
    return key->reversed ? -order : order;
}

static int compare_items(const void *first, const void *second, void *key)
{
    const SortItem *a = first, *b = second;
    const int order = compare_by(key, a, b);
    return order ? order : ORDER(a->row, b->row);
}

/* Sorts by the first key, and each run of ties by the rest. Rows that tie in all keep their order.
 */
static void sort_items(const Table *table, SortKey *key, size_t key_count, SortItem *items,
                       size_t count)
{
    bool in_order = true;
    for (size_t i = 0; i < count; i++) {
        items[i] = item_of(table, key, items[i].row);
        in_order = in_order && (!i || compare_by(key, &items[i - 1], &items[i]) <= 0);
    }
    if (!in_order)
        qsort_r(items, count, sizeof *items, compare_items, key);
    for (size_t first = 0, end; key_count > 1 && first < count; first = end) {
        end = first + 1;
        while (end < count && !compare_by(key, &items[first], &items[end]))
            end++;
        if (end - first > 1)
            sort_items(table, key + 1, key_count - 1, items + first, end - first);
    }
}

/* Whether a row comes before the earlier one whose items, one for each key, are `last`. */
static bool precedes(const Table *table, const SortKeys *keys, uint32_t row, const SortItem *last)
{
    int order = 0;
    for (size_t i = 0; i < keys->count && !order; i++) {
        const SortItem item = item_of(table, &keys->at[i], row);
        order = compare_by(&keys->at[i], &item, &last[i]);
    }
    return order < 0;
}

/* Candidates are gathered until there are twice as many as are wanted, and then the worse half is
 * dropped. From there on, a row must beat the worst that was kept. */
void table_sort_top(Table *table, size_t column, bool reversed, size_t count)
{
    table->sort_column = column;
    table->reversed = reversed;
    count = MIN(MAX(count, 1), table->row_count);
    SortKeys keys = keys_of(table);
    SortItem *worst = ALLOC(SortItem, keys.count);
    COLUMN(SortItem) items = { 0 };
    for (uint32_t row = 0; row < table->row_count; row++) {
        if (items.count == 2 * count) {
            sort_items(table, keys.at, keys.count, items.at, items.count);
            items.count = count;
            for (size_t i = 0; i < keys.count; i++)
                worst[i] = item_of(table, &keys.at[i], column_last(&items)->row);
        }
        if (row < 2 * count || precedes(table, &keys, row, worst))
            column_push(&items, (SortItem){ .row = row });
    }
    sort_items(table, keys.at, keys.count, items.at, items.count);
    column_resize(&table->order, count);
    for (size_t position = 0; position < count; position++)
        table->order.at[position] = items.at[position].row;
    column_free(&items);
    free(worst);
    column_free(&keys);
}

void table_sort(Table *table, size_t column, bool reversed)
{
    table_sort_top(table, column, reversed, table->row_count);
}
