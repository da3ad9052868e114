/* /proc/TID/stack has names where a call chain has addresses. A zeroed KernelNames is ready. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"

typedef struct {
    uint64_t start, size;
    uint32_t namesake; /* an earlier function of that name, or NO_ID */
} KernelFunction;

typedef struct {
    bool was_read;
    COLUMN(KernelFunction) functions;
    Map by_name; /* by its hash */
} KernelNames;

/* Appends the kernel's part of a chain, up to a frame that has no known address. The first call
 * with any frame is slow. */
void kernel_names_emit_chain(KernelNames *names, Text stack, Buffer *chain);
void kernel_names_free(KernelNames *names);
