/* How far a long job has come, and the request to stop it, shared between threads. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    _Atomic uint64_t done;  /* bytes of input, as stored */
    _Atomic uint64_t total; /* 0 if unknown */
    _Atomic bool cancelled;
} Progress;

/* `progress` may be NULL. */
static inline bool progress_cancelled(const Progress *progress)
{
    return progress && atomic_load_explicit(&progress->cancelled, memory_order_relaxed);
}

static inline void progress_advance(Progress *progress, uint64_t bytes)
{
    if (progress)
        atomic_fetch_add_explicit(&progress->done, bytes, memory_order_relaxed);
}
