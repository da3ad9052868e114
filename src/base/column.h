/* The growable array. A zeroed column is empty; its elements are `at[0]` to `at[count - 1]`, and
 * they move when it grows. Large columns live in pages of their own (see pages.h). */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* With elements but no `bytes`, a column borrows its storage: it is copied on growth and is not
 * released by column_free. */
typedef struct {
    void *at;
    size_t count;
    size_t bytes;
} Column;

#define COLUMN(type)      \
    union {               \
        Column raw;       \
        struct {          \
            type *at;     \
            size_t count; \
            size_t bytes; \
        };                \
    }

typedef COLUMN(uint8_t) ByteColumn;
typedef COLUMN(uint32_t) IdColumn;
typedef COLUMN(int64_t) IntColumn;

/* The macros take a pointer to a column, and evaluate their arguments more than once. */

/* Makes room for `n` elements in all. */
#define column_reserve(c, n) \
    ((n) > (c)->bytes / sizeof *(c)->at ? column_grow(&(c)->raw, (n), sizeof *(c)->at) : (void)0)

/* Appends a value, which must not depend on the column's own count or elements. */
#define column_push(c, ...) \
    (column_reserve(c, (c)->count + 1), (c)->at[(c)->count] = (__VA_ARGS__), (void)(c)->count++)

/* Sets the count. New elements are zero, and in a large column take no memory until written. */
#define column_resize(c, n) column_set_count(&(c)->raw, (n), sizeof *(c)->at)

/* Sets element `i`, growing the column with zeros if it is shorter. */
#define column_put(c, i, ...)                               \
    ((i) == (c)->count  ? column_push(c, 0)                 \
     : (i) > (c)->count ? column_resize(c, (size_t)(i) + 1) \
                        : (void)0,                          \
     (void)((c)->at[i] = (__VA_ARGS__)))

/* The address of element `i`, likewise. */
#define column_reach(c, i) \
    ((i) >= (c)->count ? column_resize(c, (size_t)(i) + 1) : (void)0, &(c)->at[i])

#define column_append(c, items, n) column_add(&(c)->raw, (items), (n), sizeof *(c)->at)
#define column_last(c) (&(c)->at[(c)->count - 1])
#define column_free(c) column_release(&(c)->raw)

void column_grow(Column *column, size_t count, size_t element_size);
void column_set_count(Column *column, size_t count, size_t element_size);
void column_add(Column *column, const void *items, size_t count, size_t element_size);
void column_release(Column *column);

/* A zeroed column for a hash table (see pages_new_probed). `count * element_size` is a power of 2.
 */
Column column_new_probed(size_t count, size_t element_size);
