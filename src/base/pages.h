/* Storage for large columns. It is anonymous memory up to a budget, and past that temporary files
 * that the kernel pages in and out, so that no other code needs to know how large a trace is.
 * Like malloc's, this state belongs to the whole process. */
#pragma once

#include <stddef.h>

/* Sizes are multiples of this, which is the size of a huge page. */
#define PAGES_UNIT ((size_t)2 << 20)

/* Enlarges a block, or makes one from NULL and 0. New bytes are zero. */
void *pages_grow(void *block, size_t size, size_t new_size) __attribute__((returns_nonnull));
void pages_free(void *block, size_t size);

/* Gives back the whole pages among these bytes, whose contents are then undefined. */
void pages_discard(void *bytes, size_t size);

/* A block that is read and written at random, as a hash table is. On disk each access would be a
 * fault, so it is the last to go there. */
void *pages_new_probed(size_t size) __attribute__((returns_nonnull));

/* Says that a block is written no more. It is then the first to go to disk, and may do so at any
 * time; its address stays. */
void pages_settle(void *block, size_t size);

/* Maps a file for reading, under the same budget; NULL on failure. pages_free undoes it. */
void *pages_map(int fd, size_t size);

/* Aims to keep the process within `bytes` by spilling to files in `directory`, which is made when
 * it is first needed. Without this call nothing spills. */
void pages_set_budget(size_t bytes, const char *directory);

/* What the budget leaves for memory that cannot spill: a quarter of it, or more while few blocks
 * are in memory. */
size_t pages_spare(void);
