/* Rows are sorted in runs that fit the cache, by radix, and the runs are then merged. The input is
 * read in sequence only, so the keys may be far larger than memory. */
#include "base/sort.h"

#include <string.h>

#include "base/alloc.h"
#include "base/workers.h"

enum {
    RUN_BITS = 15,
    RUN_ROWS = 1 << RUN_BITS,
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
    FEW_ROWS = 48,
};

bool sort_is_ascending(const int64_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (keys[i] < keys[i - 1])
            return false;
    return true;
}

static void insertion_sort(const int64_t *keys, uint32_t *rows, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const uint32_t row = rows[i];
        size_t at = i;
        for (; at && keys[rows[at - 1]] > keys[row]; at--)
            rows[at] = rows[at - 1];
        rows[at] = row;
    }
}

static void radix_sort(const int64_t *keys, uint32_t *rows, size_t count)
{
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < count; i++)
        least = MIN(least, keys[rows[i]]);
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++)
        varying |= (uint64_t)keys[rows[i]] - (uint64_t)least;

    uint32_t *spare = alloc_resize(NULL, count * sizeof *spare), *from = rows, *to = spare;
    for (int shift = __builtin_ctzll(varying); shift < 64 && varying >> shift;
         shift += DIGIT_BITS) {
        uint32_t next[DIGITS] = { 0 };
        for (size_t i = 0; i < count; i++)
            next[((uint64_t)keys[from[i]] - (uint64_t)least) >> shift & (DIGITS - 1)]++;
        for (uint32_t digit = 0, start = 0; digit < DIGITS; digit++) {
            start += next[digit];
            next[digit] = start - next[digit];
        }
        for (size_t i = 0; i < count; i++)
            to[next[((uint64_t)keys[from[i]] - (uint64_t)least) >> shift & (DIGITS - 1)]++] =
                from[i];
        uint32_t *sorted = to;
        to = from;
        from = sorted;
    }
    if (from != rows)
        memcpy(rows, from, count * sizeof *rows);
    free(spare);
}

typedef struct {
    const int64_t *keys;
    uint32_t *rows;
    size_t count;
} Sort;

static void sort_run(void *context, size_t run, unsigned worker)
{
    (void)worker;
    const Sort *sort = context;
    const size_t first = run * RUN_ROWS, count = MIN(RUN_ROWS, sort->count - first);
    uint32_t *rows = sort->rows + first;
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)(first + i);
    if (count <= FEW_ROWS)
        insertion_sort(sort->keys, rows, count);
    else if (!sort_is_ascending(sort->keys + first, count))
        radix_sort(sort->keys, rows, count);
}

/* What is left of a run, in a heap by its next key. */
typedef struct {
    int64_t key;
    size_t next, end;
} Head;

static bool comes_first(const Head *a, const Head *b)
{
    return a->key < b->key || (a->key == b->key && a->next < b->next);
}

static void sift_down(Head *heap, size_t count, size_t at)
{
    const Head moving = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && comes_first(&heap[child + 1], &heap[child]);
        if (!comes_first(&heap[child], &moving))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

/* Traces are nearly sorted, so a run stays on top for many rows, and the heap is rarely touched. */
static void merge_runs(const Sort *sort, size_t runs, uint32_t *merged)
{
    Head *heap = ALLOC(Head, runs);
    for (size_t run = 0; run < runs; run++) {
        const size_t first = run * RUN_ROWS;
        heap[run] =
            (Head){ sort->keys[sort->rows[first]], first, MIN(first + RUN_ROWS, sort->count) };
    }
    for (size_t at = runs / 2; at--;)
        sift_down(heap, runs, at);

    while (runs) {
        Head top = heap[0];
        const Head rival = runs == 1 ? (Head){ INT64_MAX, SIZE_MAX, 0 }
                                     : heap[1 + (runs > 2 && comes_first(&heap[2], &heap[1]))];
        do {
            *merged++ = sort->rows[top.next++];
            if (top.next == top.end)
                break;
            top.key = sort->keys[sort->rows[top.next]];
        } while (comes_first(&top, &rival));
        heap[0] = top.next == top.end ? heap[--runs] : top;
        sift_down(heap, runs, 0);
    }
    free(heap);
}

IdColumn sort_order(const int64_t *keys, size_t count, unsigned jobs)
{
    IdColumn rows = { 0 };
    column_resize(&rows, count);
    Sort sort = { keys, rows.at, count };
    const size_t runs = (count + RUN_ROWS - 1) / RUN_ROWS;
    workers_run(jobs, runs, sort_run, &sort);
    if (runs <= 1)
        return rows;

    IdColumn merged = { 0 };
    column_resize(&merged, count);
    merge_runs(&sort, runs, merged.at);
    column_free(&rows);
    return merged;
}

/* Inlined with a constant size, the copy is a single move. */
static inline void gather(char *to, const char *from, size_t size, const IdColumn *order)
{
    const uint32_t *rows = order->at;
    for (size_t i = 0, count = order->count; i < count; i++)
        memcpy(to + i * size, from + (size_t)rows[i] * size, size);
}

void sort_rearrange(Column *column, size_t element_size, const IdColumn *order)
{
    if (!column->count)
        return;
    if (column->count < order->count)
        column_set_count(column, order->count, element_size);
    Column sorted = { 0 };
    column_set_count(&sorted, order->count, element_size);
    switch (element_size) {
    case 1: gather(sorted.at, column->at, 1, order); break;
    case 2: gather(sorted.at, column->at, 2, order); break;
    case 4: gather(sorted.at, column->at, 4, order); break;
    case 8: gather(sorted.at, column->at, 8, order); break;
    default: gather(sorted.at, column->at, element_size, order); break;
    }
    column_release(column);
    *column = sorted;
}
