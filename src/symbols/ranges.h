/* Address ranges that may nest, each with a number: symbols, compilation units, inlined calls.
 * Add them all, seal the table, then look up. A zeroed table is empty. */
#pragma once

#include "base/map.h"

typedef struct {
    uint64_t start, end;
    uint32_t value;
    uint32_t outer; /* the nearest earlier range that ends later, or NO_ID */
} Range;

typedef COLUMN(Range) RangeTable;

/* Ignores an empty range, and joins one to the last if it continues it with the same value. */
void ranges_add(RangeTable *table, uint64_t start, uint64_t end, uint32_t value);
void ranges_seal(RangeTable *table);

/* Of the ranges that hold `address`, the one that starts last, then the one added last; or NULL. */
const Range *ranges_find(const RangeTable *table, uint64_t address);

/* The positions of `count` items of `size` bytes that each begin with a uint64_t address, in a
 * stable ascending order. The caller frees the result. */
IdColumn ranges_order(const void *items, size_t count, size_t size);
