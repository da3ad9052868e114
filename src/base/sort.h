/* Sorting and searching columns by time. */
#pragma once

#include <stdbool.h>

#include "base/column.h"

bool sort_is_ascending(const int64_t *keys, size_t count);

/* The rows in ascending order of key; equal keys keep their order. The caller frees the result. */
IdColumn sort_order(const int64_t *keys, size_t count, unsigned jobs);

/* Rearranges a column so that row i is the old row order[i]. An empty column stays empty, and a
 * short one counts as padded with zeros. */
#define sort_apply(c, order) sort_rearrange(&(c)->raw, sizeof *(c)->at, (order))
void sort_rearrange(Column *column, size_t element_size, const IdColumn *order);

/* Sorts a column by `key`, an expression in the position `i`. Equal keys keep their order. */
#define SORT_BY(c, i, key, jobs)                                  \
    do {                                                          \
        IntColumn keys_ = { 0 };                                  \
        column_resize(&keys_, (c)->count);                        \
        for (size_t i = 0; i < keys_.count; i++)                  \
            keys_.at[i] = (key);                                  \
        sort_by_keys(&(c)->raw, sizeof *(c)->at, keys_.at, jobs); \
        column_free(&keys_);                                      \
    } while (0)
void sort_by_keys(Column *column, size_t element_size, const int64_t *keys, unsigned jobs);

/* Appends those rows of `from` to another column. */
void sort_gather(Column *to, const Column *from, size_t element_size, const IdColumn *rows);

/* As sort_apply for several columns, on all cores. Each reuses the memory that the one before it
 * gave up, if their elements are equally large. */
typedef struct {
    Column *column;
    size_t element_size;
} SortedColumn;

#define SORTED(c) ((SortedColumn){ &(c)->raw, sizeof *(c)->at })
void sort_apply_all(const SortedColumn *columns, size_t count, const IdColumn *order,
                    unsigned jobs);

/* Advances the variable `position`, at most to `end`, past all for which `is_before` holds. That is
 * an expression in `position`, and once false it must be false for all later ones. */
#define BISECT(position, end, is_before)                       \
    do {                                                       \
        __typeof__(position) low_ = (position), high_ = (end); \
        while (low_ < high_) {                                 \
            (position) = low_ + (high_ - low_) / 2;            \
            if (is_before)                                     \
                low_ = (position) + 1;                         \
            else                                               \
                high_ = (position);                            \
        }                                                      \
        (position) = low_;                                     \
    } while (0)

/* The first position from `low` and below `high` whose key is not less than `key`, else `high`. */
static inline size_t sort_lower_bound(const int64_t *keys, size_t low, size_t high, int64_t key)
{
    BISECT(low, high, keys[low] < key);
    return low;
}
