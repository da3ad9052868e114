#include "sql/columns/tuples.h"

#include "base/alloc.h"

uint32_t tuples_add_new(Tuples *tuples, uint32_t prefix, Scalar scalar)
{
    const uint32_t number = tuples_append(tuples, prefix, scalar);
    if (number == MAX_TUPLES)
        exhausted("a query has too many groups");

    const size_t place = tuples_small_place(tuples, prefix, scalar);
    if (place != SIZE_MAX)
        *column_reach(&tuples->small, place) = number;
    else
        map_put(&tuples->others, (uint64_t)scalar.bits, prefix << 2 | scalar.type, number - 1);
    return number;
}

void tuples_free(Tuples *tuples)
{
    column_free(&tuples->all);
    column_free(&tuples->small);
    map_free(&tuples->others);
}
