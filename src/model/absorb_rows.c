/* builder_absorb: copies the rows of a table on all cores, and translates their ids and times. */
#include "model/absorb.h"

#include "base/alloc.h"
#include "base/portions.h"
#include "base/sort.h"

/* Rows are translated while their copies are in the cache. */
enum { BATCH = 4096 };

/* How many of the rows a column has cells for: a builder leaves out the zeros at its end. */
static size_t cells_present(const Column *cells, const IdColumn *rows)
{
    size_t count = 0;
    if (rows)
        BISECT(count, rows->count, rows->at[count] < cells->count);
    return rows ? count : cells->count;
}

/* Leaves the new cells unwritten, so that the cores that fill them also get their pages. */
static void make_room(Column *cells, size_t first, size_t count, size_t size)
{
    column_set_count(cells, first, size);
    if ((first + count) * size > cells->bytes)
        column_grow(cells, first + count, size);
    cells->count = first + count;
}

/* ---- Arguments ---- */

typedef struct {
    const Part *part;
    const StoredColumn *column;
    const IdColumn *rows;
    ArgsChunks chunks; /* by portion */
} Packing;

static void pack_portion(void *context, Portion portion)
{
    const Packing *packing = context;
    const Trace *from = packing->part->builder.trace;
    ArgsChunk chunk = { 0 };
    column_reserve(&chunk.ids, portion.end - portion.first);
    for (size_t i = portion.first; i < portion.end; i++) {
        const ArgsId *args =
            stored_cell(from, packing->column, packing->rows ? packing->rows->at[i] : i);
        const size_t start = chunk.packed.count;
        if (*args)
            args_translate(from, *args, packing->part->strings.at, &chunk.packed);
        const bool has_any = chunk.packed.count > start;
        if (has_any)
            args_end(&chunk.packed);
        column_push(&chunk.ids, has_any ? (ArgsId)(start / ARGS_ALIGNMENT + 1) : 0);
    }
    packing->chunks.at[portion.index] = chunk;
}

ArgsChunks args_chunks_of(const Part *part, TraceTable table, const IdColumn *rows, unsigned jobs)
{
    Packing packing = { part, stored_first_of_type(table, HOLDS_ARGS), .rows = rows };
    const size_t count =
        packing.column ? cells_present(stored_column(part->builder.trace, packing.column), rows)
                       : 0;
    if (count) {
        const Portions portions = portions_of(count, 0, jobs);
        column_resize(&packing.chunks, portions.count);
        portions_run(portions, pack_portion, &packing);
    }
    return packing.chunks;
}

void args_chunks_free(ArgsChunks *chunks)
{
    for (size_t i = 0; i < chunks->count; i++) {
        column_free(&chunks->at[i].packed);
        column_free(&chunks->at[i].ids);
    }
    column_free(chunks);
}

typedef struct {
    Trace *trace;
    const StoredColumn *column;
    const ArgsChunks *chunks;
    size_t first_row, first_byte;
} Storing;

static void store_chunk(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const Storing *storing = context;
    const ArgsChunk *chunk = storing->chunks->at;
    size_t row = storing->first_row, byte = storing->first_byte;
    for (; chunk < storing->chunks->at + index; chunk++) {
        row += chunk->ids.count;
        byte += chunk->packed.count;
    }
    if (chunk->packed.count)
        memcpy(storing->trace->args.at + byte, chunk->packed.at, chunk->packed.count);
    const ArgsId before = (ArgsId)(byte / ARGS_ALIGNMENT - 1);
    char *cell = stored_cell(storing->trace, storing->column, row);
    for (size_t i = 0, stride = storing->column->stride; i < chunk->ids.count; i++, cell += stride)
        *(ArgsId *)(void *)cell = chunk->ids.at[i] ? before + chunk->ids.at[i] : 0;
}

static void absorb_args(Absorber *absorber, TraceTable table, const IdColumn *rows, size_t first)
{
    Trace *trace = absorber->into->trace;
    ArgsChunks chunks = { 0 };
    const ArgsChunks *ready = &absorber->part->slice_args;
    if (table != TRACE_SLICES || rows || !ready->count) {
        chunks = args_chunks_of(absorber->part, table, rows, absorber->jobs);
        ready = &chunks;
    }
    Storing storing = { trace, stored_first_of_type(table, HOLDS_ARGS), ready, first,
                        trace->args.count };
    size_t size = 0;
    for (size_t i = 0; i < ready->count; i++)
        size += ready->at[i].packed.count;
    builder_next_id((trace->args.count + size) / ARGS_ALIGNMENT + 1, "arguments");
    make_room(&trace->args.raw, trace->args.count, size, 1);
    workers_run(absorber->jobs, ready->count, store_chunk, &storing);
    args_chunks_free(&chunks);
}

/* ---- The other columns ---- */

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
        if (count > base + first && column->type != HOLDS_ARGS &&
            stored_opens_column(copying->table, column))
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
            make_room(stored_column(trace, column), first, present, column->stride);
    }
    portions_run(portions_of(count, 0, absorber->jobs), copy_portion,
                 &(Copying){ absorber, table, rows, first });
    absorb_args(absorber, table, rows, first);
    EACH_COLUMN (column, table)
        if (column->flags & COL_OPTIONAL && stored_column(trace, column)->count > first)
            trim_zeros(stored_column(trace, column), column->stride);
    return first;
}
