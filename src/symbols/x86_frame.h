/* What the instructions of an x86-64 function say about its frame, and about who called it. */
#pragma once

#include "base/text.h"

typedef struct {
    uint64_t start;
    Text code;
} X86Function;

/* How far above the stack pointer the frame pointer is, when the function has come to `address`.
 * False if that is not the same each time, as after alloca, or cannot be told. */
bool x86_frame_size(X86Function function, uint64_t address, uint64_t *size);

typedef enum { X86_NO_BRANCH, X86_DIRECT, X86_INDIRECT } X86Branch;

/* The call that returns to `address`. A signal handler counts as called indirectly. `target` is
 * set for a direct one. */
X86Branch x86_call_before(X86Function function, uint64_t address, uint64_t *target);

/* Finds the next jump that may leave the function, from offset `*at` on, and moves past it. */
X86Branch x86_next_exit(X86Function function, size_t *at, uint64_t *target);
