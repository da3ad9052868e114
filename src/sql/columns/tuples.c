#include "sql/columns/tuples.h"

#include "base/alloc.h"

/* Ids tend to come in ascending order. */
enum { SMALL_STEP = 1024 };

uint32_t tuples_add_new(Tuples *tuples, uint32_t prefix, Scalar scalar)
{
    column_push(&tuples->all, (Tuple){ scalar.bits, prefix, scalar.type });
    const uint32_t number = (uint32_t)tuples->all.count;
    if (number == MAX_TUPLES)
        exhausted("a query has too many groups");

    const size_t place = tuples_small_place(tuples, prefix, scalar);
    if (place != SIZE_MAX && place >= tuples->small.count)
        column_resize(&tuples->small, place + SMALL_STEP);
    if (place != SIZE_MAX)
        tuples->small.at[place] = number;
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
