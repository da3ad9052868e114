/* sort_order of sort.h, for a caller that has its own way to order equal keys. */
#pragma once

#include "base/sort.h"

/* Is given each set of two or more rows that have one key, ascending, to rearrange. It is called
 * on several threads at once. */
typedef struct {
    void (*order)(const void *context, uint32_t *rows, size_t count);
    const void *context;
} TieBreaker;

IdColumn sort_order_with(const int64_t *keys, size_t count, TieBreaker ties, unsigned jobs);
