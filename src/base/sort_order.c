/* Rows are dealt into buckets that fit the cache, by the range in which their key lies, and each
 * bucket is then sorted by radix. So the cost is the same whether the input is nearly sorted or
 * thousands of sorted runs, and either way the keys are read front to back. */
#include "base/sort_order.h"

#include <string.h>

#include "base/alloc.h"
#include "base/portions.h"

enum {
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
    FEW_ROWS = 32,
    BUCKET_ROWS = 1 << 14,
    LARGEST_BUCKET = 4 * BUCKET_ROWS,
    CELL_ROWS = BUCKET_ROWS / 16,
    SAMPLED_KEYS = 256,
    PREFETCH_ROWS = 32,
};

typedef struct {
    const int64_t *keys;
    TieBreaker ties;
    unsigned jobs;
} Sort;

static unsigned bit_length(uint64_t number)
{
    return number ? 64 - (unsigned)__builtin_clzll(number) : 0;
}

typedef struct {
    int64_t least, most;
} Bounds;

/* Of every `step`th row. `rows` may be NULL, for all from 0. */
static Bounds bounds_of(const int64_t *keys, const uint32_t *rows, size_t count, size_t step)
{
    Bounds bounds = { INT64_MAX, INT64_MIN };
    for (size_t i = 0; i < count; i += step) {
        const int64_t key = keys[rows ? rows[i] : i];
        bounds = (Bounds){ MIN(bounds.least, key), MAX(bounds.most, key) };
    }
    return bounds;
}

/* Maps keys to their leading bits within some bounds. Those outside count as the nearer bound. */
typedef struct {
    Bounds bounds;
    unsigned shift;
} Scale;

static Scale scale_of(Bounds bounds, unsigned bits)
{
    const unsigned length = bit_length((uint64_t)bounds.most - (uint64_t)bounds.least);
    return (Scale){ bounds, MAX(length, bits) - bits };
}

static inline uint32_t prefix_of(Scale scale, int64_t key)
{
    const int64_t within = MIN(MAX(key, scale.bounds.least), scale.bounds.most);
    return (uint32_t)(((uint64_t)within - (uint64_t)scale.bounds.least) >> scale.shift);
}

/* ---- One bucket ---- */

static void break_tie(const Sort *sort, uint32_t *rows, size_t count)
{
    if (count > 1 && sort->ties.order)
        sort->ties.order(sort->ties.context, rows, count);
}

static void insertion_sort(const Sort *sort, uint32_t *rows, size_t count)
{
    const int64_t *keys = sort->keys;
    for (size_t i = 1; i < count; i++) {
        const uint32_t row = rows[i];
        size_t at = i;
        for (; at && keys[rows[at - 1]] > keys[row]; at--)
            rows[at] = rows[at - 1];
        rows[at] = row;
    }
    for (size_t first = 0, end; sort->ties.order && first < count; first = end) {
        for (end = first + 1; end < count && keys[rows[end]] == keys[rows[first]];)
            end++;
        break_tie(sort, rows + first, end - first);
    }
}

typedef struct {
    uint32_t prefix, row;
} Entry;

static void count_to_starts(uint32_t *counts, size_t digits)
{
    for (uint32_t digit = 0, start = 0; digit < digits; digit++) {
        start += counts[digit];
        counts[digit] = start - counts[digit];
    }
}

/* Fills `entries` in the order of their prefixes, which have two digits. */
static void sort_by_prefix(const int64_t *keys, const uint32_t *rows, size_t count, Scale scale,
                           unsigned digit_bits, Entry *entries, Entry *spare)
{
    const uint32_t digits = 1u << digit_bits;
    uint32_t low[DIGITS], high[DIGITS];
    memset(low, 0, digits * sizeof *low);
    memset(high, 0, digits * sizeof *high);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&keys[rows[MIN(i + PREFETCH_ROWS, count - 1)]]);
        const uint32_t prefix = prefix_of(scale, keys[rows[i]]);
        entries[i] = (Entry){ prefix, rows[i] };
        low[prefix & (digits - 1)]++;
        high[prefix >> digit_bits]++;
    }
    count_to_starts(low, digits);
    count_to_starts(high, digits);
    for (size_t i = 0; i < count; i++)
        spare[low[entries[i].prefix & (digits - 1)]++] = entries[i];
    for (size_t i = 0; i < count; i++)
        entries[high[spare[i].prefix >> digit_bits]++] = spare[i];
}

/* Two digits nearly always tell times apart; where they do not, the rows that tie are sorted again,
 * within their exact bounds. Each such level settles at least 12 bits, which bounds the recursion.
 * `guess` may be NULL. */
static void radix_sort(const Sort *sort, uint32_t *rows, size_t count, const Bounds *guess,
                       Entry *entries, Entry *spare)
{
    if (count <= FEW_ROWS) {
        insertion_sort(sort, rows, count);
        return;
    }
    const Bounds bounds = guess ? *guess : bounds_of(sort->keys, rows, count, 1);
    if (!guess && bounds.least == bounds.most) {
        break_tie(sort, rows, count);
        return;
    }
    const unsigned digit_bits = MIN(bit_length(count), DIGIT_BITS);
    sort_by_prefix(sort->keys, rows, count, scale_of(bounds, 2 * digit_bits), digit_bits, entries,
                   spare);
    for (size_t first = 0, end; first < count; first = end) {
        rows[first] = entries[first].row;
        for (end = first + 1; end < count && entries[end].prefix == entries[first].prefix; end++)
            rows[end] = entries[end].row;
        if (end - first > 1)
            radix_sort(sort, rows + first, end - first, NULL, entries + first, spare);
    }
}

static void sort_in_cache(const Sort *sort, uint32_t *rows, size_t count, const Bounds *guess)
{
    Entry *entries = count > FEW_ROWS ? alloc_resize(NULL, 2 * count * sizeof *entries) : NULL;
    radix_sort(sort, rows, count, guess, entries, entries ? entries + count : NULL);
    free(entries);
}

/* ---- Dealing ---- */

typedef struct {
    size_t first, count;
    Bounds guess;
} Bucket;

/* The range of keys is cut into equal cells, and a bucket is some successive ones. */
typedef struct {
    const Sort *sort;
    const uint32_t *rows; /* or NULL, for all from 0 */
    uint32_t *dealt;
    Scale scale;
    size_t cells;
    uint32_t *bucket_of;      /* by cell */
    uint32_t *next[MAX_JOBS]; /* by portion: first the size of each cell, then a place by bucket */
    COLUMN(Bucket) buckets;
} Deal;

static void count_cells(void *context, Portion portion)
{
    Deal *deal = context;
    const Scale scale = deal->scale;
    const int64_t *keys = deal->sort->keys;
    const uint32_t *rows = deal->rows;
    uint32_t *sizes = deal->next[portion.index] = ALLOC(uint32_t, deal->cells);
    for (size_t i = portion.first; i < portion.end; i++)
        sizes[prefix_of(scale, keys[rows ? rows[i] : i])]++;
}

static int64_t start_of_cell(const Deal *deal, size_t cell)
{
    const uint64_t offset = (uint64_t)cell << deal->scale.shift;
    return cell < deal->cells ? (int64_t)((uint64_t)deal->scale.bounds.least + offset)
                              : deal->scale.bounds.most;
}

static void make_buckets(Deal *deal, size_t portions)
{
    uint32_t position = 0;
    for (size_t cell = 0; cell < deal->cells;) {
        uint32_t sizes[MAX_JOBS] = { 0 };
        Bucket bucket = { position, 0, { start_of_cell(deal, cell), 0 } };
        for (; cell < deal->cells; cell++) {
            size_t more = 0;
            for (size_t index = 0; index < portions; index++)
                more += deal->next[index][cell];
            if (bucket.count && bucket.count + more > BUCKET_ROWS)
                break;
            for (size_t index = 0; index < portions; index++)
                sizes[index] += deal->next[index][cell];
            bucket.count += more;
            deal->bucket_of[cell] = (uint32_t)deal->buckets.count;
        }
        bucket.guess.most = start_of_cell(deal, cell);
        for (size_t index = 0; index < portions; position += sizes[index++])
            deal->next[index][deal->buckets.count] = position;
        column_push(&deal->buckets, bucket);
    }
}

static void deal_rows(void *context, Portion portion)
{
    const Deal *deal = context;
    const Scale scale = deal->scale;
    const int64_t *keys = deal->sort->keys;
    const uint32_t *rows = deal->rows, *bucket_of = deal->bucket_of;
    uint32_t *next = deal->next[portion.index], *dealt = deal->dealt;
    for (size_t i = portion.first; i < portion.end; i++) {
        const uint32_t row = rows ? rows[i] : (uint32_t)i;
        dealt[next[bucket_of[prefix_of(scale, keys[row])]]++] = row;
    }
    free(next);
}

static void sort_bucket(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const Deal *deal = context;
    const Bucket *bucket = &deal->buckets.at[index];
    if (bucket->count <= LARGEST_BUCKET)
        sort_in_cache(deal->sort, deal->dealt + bucket->first, bucket->count, &bucket->guess);
}

static void sort_crowded(const Sort *sort, uint32_t *rows, size_t count);

static IdColumn sort_by_dealing(const Sort *sort, const uint32_t *rows, size_t count, Bounds bounds)
{
    IdColumn order = { 0 };
    column_resize(&order, count);
    Deal deal = { sort, rows, order.at, .scale = scale_of(bounds, bit_length(count / CELL_ROWS)) };
    deal.cells = (size_t)prefix_of(deal.scale, bounds.most) + 1;
    deal.bucket_of = ALLOC(uint32_t, deal.cells);
    const Portions portions = portions_of(count, deal.cells, sort->jobs);
    portions_run(portions, count_cells, &deal);
    make_buckets(&deal, portions.count);
    portions_run(portions, deal_rows, &deal);
    free(deal.bucket_of);
    workers_run((unsigned)portions.count, deal.buckets.count, sort_bucket, &deal);
    for (size_t i = 0; i < deal.buckets.count; i++)
        if (deal.buckets.at[i].count > LARGEST_BUCKET)
            sort_crowded(sort, order.at + deal.buckets.at[i].first, deal.buckets.at[i].count);
    column_free(&deal.buckets);
    return order;
}

/* The rows of one cell. With exact bounds, each level of this settles at least 6 bits. */
static void sort_crowded(const Sort *sort, uint32_t *rows, size_t count)
{
    const Bounds bounds = bounds_of(sort->keys, rows, count, 1);
    if (bounds.least == bounds.most) {
        break_tie(sort, rows, count);
        return;
    }
    IdColumn order = sort_by_dealing(sort, rows, count, bounds);
    memcpy(rows, order.at, count * sizeof *rows);
    column_free(&order);
}

IdColumn sort_order_with(const int64_t *keys, size_t count, TieBreaker ties, unsigned jobs)
{
    const Sort sort = { keys, ties, jobs };
    const bool is_done = !ties.order && sort_is_ascending(keys, count);
    /* Bounds from a sample spare a pass, and most likely miss a lone stray time. */
    if (!is_done && count > LARGEST_BUCKET)
        return sort_by_dealing(&sort, NULL, count,
                               bounds_of(keys, NULL, count, count / SAMPLED_KEYS));
    IdColumn order = { 0 };
    column_resize(&order, count);
    for (size_t row = 0; row < count; row++)
        order.at[row] = (uint32_t)row;
    if (!is_done)
        sort_in_cache(&sort, order.at, count, NULL);
    return order;
}

IdColumn sort_order(const int64_t *keys, size_t count, unsigned jobs)
{
    return sort_order_with(keys, count, (TieBreaker){ 0 }, jobs);
}
