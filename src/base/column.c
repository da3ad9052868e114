#include "base/column.h"

#include <string.h>

#include "base/alloc.h"
#include "base/pages.h"

enum { SMALLEST_BYTES = 64 };

static size_t grown_size(size_t bytes, size_t needed)
{
    const size_t size = MAX(needed, MAX(bytes + bytes / 2, SMALLEST_BYTES));
    return size < PAGES_UNIT ? size : (size + PAGES_UNIT - 1) / PAGES_UNIT * PAGES_UNIT;
}

void column_grow(Column *column, size_t count, size_t element_size)
{
    size_t needed;
    if (__builtin_mul_overflow(MAX(count, column->count), element_size, &needed) ||
        needed > SIZE_MAX / 2)
        exhausted("out of memory");
    const size_t bytes = grown_size(column->bytes, needed);

    if (column->bytes >= PAGES_UNIT) {
        column->at = pages_grow(column->at, column->bytes, bytes);
    } else if (column->bytes && bytes < PAGES_UNIT) {
        column->at = alloc_resize(column->at, bytes);
    } else {
        void *moved = bytes < PAGES_UNIT ? alloc_resize(NULL, bytes) : pages_grow(NULL, 0, bytes);
        if (column->count)
            memcpy(moved, column->at, column->count * element_size);
        if (column->bytes) {
            pages_discard(column->at, column->bytes); /* which the heap would keep */
            free(column->at);
        }
        column->at = moved;
    }
    column->bytes = bytes;
}

void column_set_count(Column *column, size_t count, size_t element_size)
{
    if (count > column->count) {
        const size_t used = column->count * element_size;
        const size_t maybe_dirty = MAX(column->bytes, used);
        if (count > column->bytes / element_size)
            column_grow(column, count, element_size);
        const size_t wanted = count * element_size;
        const size_t end = column->bytes < PAGES_UNIT ? wanted : MIN(wanted, maybe_dirty);
        memset((char *)column->at + used, 0, end - used);
    }
    column->count = count;
}

void column_add(Column *column, const void *items, size_t count, size_t element_size)
{
    if (!count)
        return;
    if ((column->count + count) * element_size > column->bytes)
        column_grow(column, column->count + count, element_size);
    memcpy((char *)column->at + column->count * element_size, items, count * element_size);
    column->count += count;
}

Column column_new_probed(size_t count, size_t element_size)
{
    const size_t bytes = count * element_size;
    return (Column){ bytes < PAGES_UNIT ? alloc_zeroed(count, element_size)
                                        : pages_new_probed(bytes),
                     count, bytes };
}

void column_release(Column *column)
{
    if (column->bytes >= PAGES_UNIT)
        pages_free(column->at, column->bytes);
    else if (column->bytes)
        free(column->at);
    *column = (Column){ 0 };
}
