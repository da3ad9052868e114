/* builder_absorb: copies the rows of a table on all cores, and translates their ids and times. */
#include "model/absorb.h"

#include "base/alloc.h"
#include "base/portions.h"
#include "base/sort.h"

/* Rows are translated while their copies are in the cache. */
enum { BATCH = 4096 };

size_t cells_present(const Column *cells, const IdColumn *rows)
{
    size_t count = 0;
    if (rows)
        BISECT(count, rows->count, rows->at[count] < cells->count);
    return rows ? count : cells->count;
}

void cells_make_room(Column *cells, size_t first, size_t count, size_t size)
{
    column_set_count(cells, first, size);
    if ((first + count) * size > cells->bytes)
        column_grow(cells, first + count, size);
    cells->count = first + count;
}

typedef struct {
    const Absorber *absorber;
    TraceTable table;
    const IdColumn *rows; /* NULL for all */
    size_t first;         /* in the builder */
} Copying;

/* NULL if cells of that type stay as they are. */
static const IdColumn *new_ids(const Absorber *absorber, Content type)
{
    switch (type) {
    case HOLDS_STRING: return &absorber->part->strings;
    case HOLDS_STACK: return &absorber->stacks;
    case HOLDS_PROCESS: return &absorber->processes;
    case HOLDS_THREAD: return &absorber->threads;
    case HOLDS_TRACK: return &absorber->tracks;
    default: return NULL;
    }
}

static void copy_cells(const Copying *copying, const StoredColumn *column, size_t first, size_t end)
{
    const size_t size = column->stride;
    const char *from = stored_column(copying->absorber->from, column)->at;
    char *to = stored_cell(copying->absorber->into->trace, column, copying->first);
    if (!copying->rows)
        memcpy(to + first * size, from + first * size, (end - first) * size);
    for (size_t i = first; copying->rows && i < end; i++)
        memcpy(to + i * size, from + copying->rows->at[i] * size, size);
}

/* These take rows of the builder. */

static void translate_ids(const Absorber *absorber, const StoredColumn *column, size_t first,
                          size_t end)
{
    const Trace *trace = absorber->into->trace;
    const IdColumn *ids = new_ids(absorber, column->type);
    char *cell = stored_cell(trace, column, first);
    for (size_t row = first, stride = column->stride; ids && row < end; row++, cell += stride)
        *(uint32_t *)(void *)cell = absorbed(ids, *(uint32_t *)(void *)cell);
    const ArgsId before = column->type == HOLDS_ARGS ? absorber->args_before : 0;
    for (size_t row = first, stride = column->stride; before && row < end; row++, cell += stride)
        *(ArgsId *)(void *)cell += *(ArgsId *)(void *)cell ? before : 0;
    for (size_t row = first; column->type == HOLDS_DETAIL && row < end; row++)
        if ((ids = new_ids(absorber, state_detail_type(trace->states.state.at[row]))))
            trace->states.detail.at[row] = absorbed(ids, trace->states.detail.at[row]);
}

static void shift_times(const Absorber *absorber, TraceTable table, size_t first, size_t end)
{
    const Trace *trace = absorber->into->trace;
    const StoredColumn *times = stored_first_of_type(table, HOLDS_TIME),
                       *durations = stored_first_of_type(table, HOLDS_DURATION);
    for (size_t row = first; times && row < end; row++) {
        int64_t *ts = stored_cell(trace, times, row);
        *ts = absorbed_time(absorber, *ts);
        if (durations) {
            int64_t *dur = stored_cell(trace, durations, row);
            *dur = MIN(*dur, TIME_LIMIT - *ts);
        }
    }
}

static void copy_batch(const Copying *copying, size_t first, size_t end)
{
    const Absorber *absorber = copying->absorber;
    const Trace *trace = absorber->into->trace;
    const size_t base = copying->first;
    EACH_COLUMN (column, copying->table) {
        const size_t count = MIN(stored_column(trace, column)->count, base + end);
        if (count > base + first && stored_opens_column(copying->table, column))
            copy_cells(copying, column, first, count - base);
    }
    EACH_COLUMN (column, copying->table) {
        const size_t count = MIN(stored_column(trace, column)->count, base + end);
        if (count > base + first)
            translate_ids(absorber, column, base + first, count);
    }
    if (absorber->shift)
        shift_times(absorber, copying->table, base + first, base + end);
}

static void copy_portion(void *copying, Portion portion)
{
    for (size_t first = portion.first; first < portion.end; first += BATCH)
        copy_batch(copying, first, MIN(first + BATCH, portion.end));
}

/* An optional column must stay empty if it has only zeros. */
static void trim_zeros(Column *cells, size_t size)
{
    static const char zero[sizeof(int64_t)];
    while (cells->count && memcmp((char *)cells->at + (cells->count - 1) * size, zero, size) == 0)
        cells->count--;
}

size_t absorb_rows(Absorber *absorber, TraceTable table)
{
    Trace *trace = absorber->into->trace;
    const IdColumn *rows = absorber->cut ? &absorber->rows : NULL;
    const size_t first = stored_row_count(trace, table);
    const size_t count = rows ? rows->count : stored_row_count(absorber->from, table);
    builder_next_id(first + count, "events");
    EACH_COLUMN (column, table) {
        const size_t present = cells_present(stored_column(absorber->from, column), rows);
        if (present && !(column->flags & COL_DERIVED) && stored_opens_column(table, column))
            cells_make_room(stored_column(trace, column), first, present, column->stride);
    }
    portions_run(portions_fine(count, 0, absorber->jobs), copy_portion,
                 &(Copying){ absorber, table, rows, first });
    if (!absorber->has_all_args)
        absorb_args_of_rows(absorber, table, rows, first);
    EACH_COLUMN (column, table)
        if (column->flags & COL_OPTIONAL && stored_column(trace, column)->count > first)
            trim_zeros(stored_column(trace, column), column->stride);
    return first;
}
