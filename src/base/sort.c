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
    GATHER_ROWS = 1 << 17,
    PREFETCH_ROWS = 96,
    MAX_MERGE_PARTS = 32,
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

static void count_to_starts(uint32_t *counts, size_t digits)
{
    for (uint32_t digit = 0, start = 0; digit < digits; digit++) {
        start += counts[digit];
        counts[digit] = start - counts[digit];
    }
}

static unsigned bit_length(uint64_t number)
{
    return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

/* The two leading digits in which the keys of some rows differ. */
typedef struct {
    uint64_t least;
    unsigned shift, digit_bits;
} Prefix;

static inline uint32_t prefix_of(Prefix prefix, int64_t key)
{
    return (uint32_t)(((uint64_t)key - prefix.least) >> prefix.shift);
}

static Prefix choose_prefix(const int64_t *keys, const uint32_t *rows, size_t count)
{
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, keys[rows[i]]);
        most = MAX(most, keys[rows[i]]);
    }
    const unsigned digit_bits = MIN(bit_length(count), DIGIT_BITS);
    const unsigned bits = MAX(bit_length((uint64_t)most - (uint64_t)least), 2 * digit_bits);
    return (Prefix){ (uint64_t)least, bits - 2 * digit_bits, digit_bits };
}

/* Between the two passes, a row's high digit travels with it in one word. */
static void sort_by_prefix(const int64_t *keys, uint32_t *rows, size_t count, Prefix prefix,
                           uint32_t *spare)
{
    const uint32_t digits = 1u << prefix.digit_bits, run_start = rows[0] / RUN_ROWS * RUN_ROWS;
    uint32_t low[DIGITS], high[DIGITS];
    memset(low, 0, digits * sizeof *low);
    memset(high, 0, digits * sizeof *high);
    for (size_t i = 0; i < count; i++) {
        const uint32_t both = prefix_of(prefix, keys[rows[i]]);
        low[both & (digits - 1)]++;
        high[both >> prefix.digit_bits]++;
    }
    count_to_starts(low, digits);
    count_to_starts(high, digits);
    for (size_t i = 0; i < count; i++) {
        const uint32_t both = prefix_of(prefix, keys[rows[i]]);
        spare[low[both & (digits - 1)]++] =
            both >> prefix.digit_bits << RUN_BITS | rows[i] % RUN_ROWS;
    }
    for (size_t i = 0; i < count; i++)
        rows[high[spare[i] >> RUN_BITS]++] = run_start + spare[i] % RUN_ROWS;
}

/* Sorts rows of one run. Two digits nearly always tell times apart; where they do not, the rows
 * that tie are sorted again. Each level settles at least 12 bits, which bounds the recursion. */
static void radix_sort(const int64_t *keys, uint32_t *rows, size_t count, uint32_t *spare)
{
    if (count <= FEW_ROWS) {
        insertion_sort(keys, rows, count);
        return;
    }
    const Prefix prefix = choose_prefix(keys, rows, count);
    sort_by_prefix(keys, rows, count, prefix, spare);
    for (size_t i = 1; prefix.shift && i < count; i++) {
        if (keys[rows[i]] >= keys[rows[i - 1]])
            continue;
        const uint32_t tie = prefix_of(prefix, keys[rows[i]]);
        size_t first = i - 1;
        while (first && prefix_of(prefix, keys[rows[first - 1]]) == tie)
            first--;
        while (i + 1 < count && prefix_of(prefix, keys[rows[i + 1]]) == tie)
            i++;
        radix_sort(keys, rows + first, i + 1 - first, spare);
    }
}

typedef struct {
    const int64_t *keys;
    uint32_t *rows;
    size_t count, runs;
    uint32_t *merged;
    size_t parts;
    int64_t splits[MAX_MERGE_PARTS]; /* part p merges the keys from splits[p] up to the next */
} Sort;

static void sort_run(void *context, size_t run, unsigned worker)
{
    (void)worker;
    const Sort *sort = context;
    const size_t first = run * RUN_ROWS, count = MIN(RUN_ROWS, sort->count - first);
    uint32_t *rows = sort->rows + first;
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)(first + i);
    if (sort_is_ascending(sort->keys + first, count))
        return;
    uint32_t *spare = alloc_resize(NULL, count * sizeof *spare);
    radix_sort(sort->keys, rows, count, spare);
    free(spare);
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

/* Where a part begins among the rows of a sorted run. */
static size_t part_start(const Sort *sort, size_t part, size_t run)
{
    size_t low = run * RUN_ROWS, high = MIN(low + RUN_ROWS, sort->count);
    if (part == 0 || part == sort->parts)
        return part ? high : low;
    BISECT(low, high, sort->keys[sort->rows[low]] < sort->splits[part]);
    return low;
}

/* Traces are nearly sorted, so a run stays on top for many rows, and the heap is rarely touched. */
static void merge_part(void *context, size_t part, unsigned worker)
{
    (void)worker;
    const Sort *sort = context;
    Head *heap = ALLOC(Head, sort->runs);
    uint32_t *merged = sort->merged;
    size_t runs = 0;
    for (size_t run = 0; run < sort->runs; run++) {
        const size_t first = part_start(sort, part, run), end = part_start(sort, part + 1, run);
        merged += first - run * RUN_ROWS;
        if (first < end)
            heap[runs++] = (Head){ sort->keys[sort->rows[first]], first, end };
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
            __builtin_prefetch(&sort->keys[sort->rows[MIN(top.next + PREFETCH_ROWS, top.end - 1)]]);
            top.key = sort->keys[sort->rows[top.next]];
        } while (comes_first(&top, &rival));
        heap[0] = top.next == top.end ? heap[--runs] : top;
        sift_down(heap, runs, 0);
    }
    free(heap);
}

static void choose_splits(Sort *sort, unsigned jobs)
{
    enum { SAMPLES_PER_PART = 16 };
    uint32_t sample[MAX_MERGE_PARTS * SAMPLES_PER_PART];
    sort->parts = MIN(MIN(MAX(jobs, 1), sort->runs), MAX_MERGE_PARTS);
    const size_t count = sort->parts * SAMPLES_PER_PART;
    for (size_t i = 0; i < count; i++)
        sample[i] = (uint32_t)(sort->count / count * i);
    insertion_sort(sort->keys, sample, count);
    for (size_t part = 0; part < sort->parts; part++)
        sort->splits[part] = sort->keys[sample[part * SAMPLES_PER_PART]];
}

IdColumn sort_order(const int64_t *keys, size_t count, unsigned jobs)
{
    IdColumn rows = { 0 };
    column_resize(&rows, count);
    Sort sort = {
        .keys = keys, .rows = rows.at, .count = count, .runs = (count + RUN_ROWS - 1) / RUN_ROWS
    };
    workers_run(jobs, sort.runs, sort_run, &sort);
    if (sort.runs <= 1)
        return rows;

    IdColumn merged = { 0 };
    column_resize(&merged, count);
    sort.merged = merged.at;
    choose_splits(&sort, jobs);
    workers_run(jobs, sort.parts, merge_part, &sort);
    column_free(&rows);
    return merged;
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
