/* A note of NOTE_LOCK says that its thread was found waiting for a lock, just after the note's
 * time. Its variant is a LockKind, and its body may grow at the end. */
#pragma once

#include <stdint.h>

enum { LOCK_NOTE_ABANDONED = 1 << 0 /* the holder is no thread of the process, or no longer */ };

typedef struct {
    uint64_t address;
    uint64_t period; /* nanoseconds since the thread was last looked at */
    int32_t holder;  /* a tid like those of samples; 0 if unknown */
    uint32_t flags;
} LockNote;
