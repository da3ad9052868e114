/* Numbers sequences of scalars, in the order in which they first come. A tuple is a shorter one and
 * a scalar, and 0 is the empty one. A zeroed Tuples has no others. */
#pragma once

#include "sql/columns/scalar.h"

typedef struct {
    int64_t bits;
    uint32_t prefix;
    SqlType type;
} Tuple;

typedef struct {
    COLUMN(Tuple) all; /* tuple n is at n - 1 */
    IdColumn small;    /* single ids and strings, which need no hash; 0 if absent */
    size_t most_small; /* the size that `small` may grow to */
    Map others;
} Tuples;

/* The types take two bits beside it. */
#define MAX_TUPLES (UINT32_C(1) << 30)

static inline size_t tuples_count(const Tuples *tuples)
{
    return tuples->all.count + 1;
}

static inline size_t tuples_bytes(const Tuples *tuples)
{
    return tuples->all.bytes + tuples->small.bytes + tuples->others.slots.bytes;
}

/* SIZE_MAX unless it belongs in `small`. */
static inline size_t tuples_small_place(const Tuples *tuples, uint32_t prefix, Scalar scalar)
{
    const bool fits = !prefix && (scalar.type == SQL_INTEGER || scalar.type == SQL_TEXT) &&
                      (uint64_t)scalar.bits < tuples->most_small / 2;
    return fits ? 2 * (size_t)scalar.bits + (scalar.type == SQL_TEXT) : SIZE_MAX;
}

/* 0 if there is none. */
static inline uint32_t tuples_find(const Tuples *tuples, uint32_t prefix, Scalar scalar)
{
    const size_t place = tuples_small_place(tuples, prefix, scalar);
    if (place != SIZE_MAX)
        return place < tuples->small.count ? tuples->small.at[place] : 0;
    return map_get(&tuples->others, (uint64_t)scalar.bits, prefix << 2 | scalar.type) + 1;
}

uint32_t tuples_add_new(Tuples *tuples, uint32_t prefix, Scalar scalar);

static inline uint32_t tuples_add(Tuples *tuples, uint32_t prefix, Scalar scalar)
{
    const uint32_t known = tuples_find(tuples, prefix, scalar);
    return known ? known : tuples_add_new(tuples, prefix, scalar);
}

void tuples_free(Tuples *tuples);
