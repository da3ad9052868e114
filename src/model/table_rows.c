/* What can be done to any stored table, given its descriptor. */
#include "base/alloc.h"
#include "base/sort.h"
#include "model/tables.h"

const StoredColumn *stored_first_of_type(TraceTable table, Content type)
{
    EACH_COLUMN (column, table)
        if (column->type == type)
            return column;
    return NULL;
}

int64_t stored_get(const Trace *trace, const StoredColumn *column, size_t row)
{
    if (row >= stored_column(trace, column)->count)
        return 0;
    const void *cell = stored_cell(trace, column, row);
    if (column->type == HOLDS_CPU || column->type == HOLDS_PRIORITY)
        return *(const int16_t *)cell;
    switch (column->size) {
    case 1: return *(const uint8_t *)cell;
    case 2: return *(const uint16_t *)cell;
    case 4: return *(const uint32_t *)cell;
    default: return *(const int64_t *)cell;
    }
}

double stored_get_real(const Trace *trace, const StoredColumn *column, size_t row)
{
    if (row >= stored_column(trace, column)->count)
        return 0;
    const void *cell = stored_cell(trace, column, row);
    return column->size == sizeof(float) ? (double)*(const float *)cell : *(const double *)cell;
}

static bool make_cell(Trace *trace, const StoredColumn *column, size_t row, bool is_zero)
{
    Column *cells = stored_column(trace, column);
    if (row >= cells->count && !(is_zero && column->flags & COL_OPTIONAL))
        column_set_count(cells, row + 1, column->stride);
    return row < cells->count;
}

void stored_put(Trace *trace, const StoredColumn *column, size_t row, int64_t value)
{
    if (!make_cell(trace, column, row, !value))
        return;
    void *cell = stored_cell(trace, column, row);
    switch (column->size) {
    case 1: *(uint8_t *)cell = (uint8_t)value; break;
    case 2: *(uint16_t *)cell = (uint16_t)value; break;
    case 4: *(uint32_t *)cell = (uint32_t)value; break;
    default: *(int64_t *)cell = value; break;
    }
}

void stored_put_real(Trace *trace, const StoredColumn *column, size_t row, double value)
{
    if (!make_cell(trace, column, row, value == 0))
        return;
    if (column->size == sizeof(float))
        *(float *)stored_cell(trace, column, row) = (float)value;
    else
        *(double *)stored_cell(trace, column, row) = value;
}

/* The rows are ascending, and those beyond a short column's end are left out. */
static void append_rows(Column *to, const Column *from, size_t size, const IdColumn *rows)
{
    IdColumn present = { .at = rows->at, .count = rows->count };
    while (present.count && *column_last(&present) >= from->count)
        present.count--;
    sort_gather(to, from, size, &present);
}

void stored_fill(Trace *to, const Trace *from, TraceTable table, const IdColumn *rows)
{
    EACH_COLUMN (column, table)
        if (!stored_column(to, column)->count)
            append_rows(stored_column(to, column), stored_column(from, column), column->stride,
                        rows);
}

void stored_pad(Trace *trace, TraceTable table)
{
    EACH_COLUMN (column, table) {
        Column *cells = stored_column(trace, column);
        if (cells->count || !(column->flags & COL_OPTIONAL) ||
            (column->type == HOLDS_CPU_TIME && trace->slices.thread_ts.count))
            column_set_count(cells, stored_row_count(trace, table), column->stride);
    }
}

static void translate_details(ThreadStates *states, size_t first, Content type, const IdColumn *ids)
{
    for (size_t row = first; row < states->detail.count; row++)
        if (states->detail.at[row] != NO_ID && state_detail_type(states->state.at[row]) == type)
            states->detail.at[row] = ids->at[states->detail.at[row]];
}

void stored_translate(Trace *trace, TraceTable table, size_t first, Content type,
                      const IdColumn *ids)
{
    EACH_COLUMN (column, table) {
        if (column->type == HOLDS_DETAIL && (type == HOLDS_THREAD || type == HOLDS_STRING))
            translate_details(&trace->states, first, type, ids);
        const size_t count = stored_column(trace, column)->count;
        for (size_t row = first; column->type == type && row < count; row++) {
            uint32_t *id = stored_cell(trace, column, row);
            if (*id != NO_ID)
                *id = ids->at[*id];
        }
    }
}

static int compare_sizes(const void *left, const void *right)
{
    const SortedColumn *a = left, *b = right;
    return (a->element_size < b->element_size) - (a->element_size > b->element_size);
}

void stored_reorder(Trace *trace, TraceTable table, const IdColumn *order, unsigned jobs)
{
    COLUMN(SortedColumn) columns = { 0 };
    EACH_COLUMN (column, table)
        if (stored_opens_column(table, column))
            column_push(&columns, (SortedColumn){ stored_column(trace, column), column->stride });
    qsort(columns.at, columns.count, sizeof *columns.at, compare_sizes);
    sort_apply_all(columns.at, columns.count, order, jobs);
    column_free(&columns);
}

void stored_sort(Trace *trace, TraceTable table, unsigned jobs)
{
    const StoredColumn *time = stored_tables[table].columns;
    const size_t count = stored_row_count(trace, table);
    IntColumn picked = { 0 };
    for (size_t row = 0; time->stride != time->size && row < count; row++)
        column_push(&picked, stored_get(trace, time, row));
    const int64_t *times = picked.count ? picked.at : stored_column(trace, time)->at;
    if (!sort_is_ascending(times, count)) {
        IdColumn order = sort_order(times, count, jobs);
        stored_reorder(trace, table, &order, jobs);
        column_free(&order);
    }
    column_free(&picked);
}
