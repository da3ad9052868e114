#include "base/sort.h"

#include <string.h>

#include "base/alloc.h"
#include "base/workers.h"

enum { GATHER_ROWS = 1 << 16, PREFETCH_ROWS = 96 };

bool sort_is_ascending(const int64_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (keys[i] < keys[i - 1])
            return false;
    return true;
}

typedef struct {
    char *to;
    const char *from;
    size_t element_size;
    const IdColumn *order;
} Gather;

/* Inlined with a constant size, the copy is a single move. Even a nearly sorted order jumps about
 * too much for the processor's own prefetching. */
static inline void gather_rows(Gather gather, size_t size, size_t first, size_t end)
{
    const uint32_t *rows = gather.order->at;
    size_t i = first;
    for (; i + PREFETCH_ROWS < end; i++) {
        __builtin_prefetch(gather.from + (size_t)rows[i + PREFETCH_ROWS] * size);
        memcpy(gather.to + i * size, gather.from + (size_t)rows[i] * size, size);
    }
    for (; i < end; i++)
        memcpy(gather.to + i * size, gather.from + (size_t)rows[i] * size, size);
}

static void gather_part(void *context, size_t part, unsigned worker)
{
    (void)worker;
    const Gather gather = *(const Gather *)context;
    const size_t first = part * GATHER_ROWS, end = MIN(first + GATHER_ROWS, gather.order->count);
    switch (gather.element_size) {
    case 1: gather_rows(gather, 1, first, end); break;
    case 2: gather_rows(gather, 2, first, end); break;
    case 4: gather_rows(gather, 4, first, end); break;
    case 8: gather_rows(gather, 8, first, end); break;
    default: gather_rows(gather, gather.element_size, first, end); break;
    }
}

void sort_gather(Column *to, const Column *from, size_t element_size, const IdColumn *rows)
{
    const size_t first = to->count;
    column_set_count(to, first + rows->count, element_size);
    for (size_t part = 0; part * GATHER_ROWS < rows->count; part++)
        gather_part(
            &(Gather){ (char *)to->at + first * element_size, from->at, element_size, rows }, part,
            0);
}

void sort_apply_all(const SortedColumn *columns, size_t count, const IdColumn *order, unsigned jobs)
{
    Column spare = { 0 };
    size_t spare_size = 0;
    for (const SortedColumn *next = columns; next < columns + count; next++) {
        const size_t size = next->element_size;
        if (!next->column->count)
            continue;
        if (next->column->count < order->count)
            column_set_count(next->column, order->count, size);
        if (size != spare_size || !spare.bytes)
            column_release(&spare);
        column_set_count(&spare, order->count, size);
        Gather gather = { spare.at, next->column->at, size, order };
        workers_run(jobs, (order->count + GATHER_ROWS - 1) / GATHER_ROWS, gather_part, &gather);
        const Column sorted = spare;
        spare = *next->column;
        spare_size = size;
        *next->column = sorted;
    }
    column_release(&spare);
}

void sort_rearrange(Column *column, size_t element_size, const IdColumn *order)
{
    sort_apply_all(&(SortedColumn){ column, element_size }, 1, order, 1);
}

void sort_by_keys(Column *column, size_t element_size, const int64_t *keys, unsigned jobs)
{
    if (sort_is_ascending(keys, column->count))
        return;
    IdColumn order = sort_order(keys, column->count, jobs);
    sort_rearrange(column, element_size, &order);
    column_free(&order);
}
