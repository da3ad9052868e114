/* Tells from the kernel's part of a stack that a wait is uninterruptible, as those for the disk
 * are. A switch record does not say so, and the scheduler's tracepoint needs tracefs. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

typedef struct {
    uint64_t start, end;
    bool is_for_disk;
    char name[47];
} BlockingFunction;

typedef COLUMN(BlockingFunction) BlockingFunctions;

/* Of the running kernel. It is slow to list its symbols, so they are kept in the cache, unless
 * `cache_directory` is NULL. The caller frees the result. */
BlockingFunctions blocking_functions_find(const char *cache_directory);

/* The innermost one in a sample's chain, but one for the disk before any other; or NULL. */
const BlockingFunction *blocking_function_in(const BlockingFunctions *functions, Cursor chain);

/* Appends the note that says so. */
void blocking_emit(const BlockingFunction *function, int32_t pid, int32_t tid, int64_t time,
                   Buffer *out);
