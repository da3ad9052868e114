/* Columns whose size is known beforehand, and of which there are few. */
#pragma once

#include "base/column.h"
#include "base/pages.h"

/* The first touch of a quarter of a huge page, in small ones, takes longer than that of the whole.
 */
static inline size_t count_to_fill_page(size_t count, size_t element_size)
{
    const size_t whole = (PAGES_UNIT + element_size - 1) / element_size;
    return count >= whole / 4 && count < whole ? whole : count;
}

/* As column_reserve, for elements that will all be written soon. */
#define column_expect(c, n) column_reserve(c, count_to_fill_page(n, sizeof *(c)->at))
