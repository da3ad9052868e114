/* For locks.h: who had a lock while others waited, and what that thread was doing. */
#pragma once

#include "analysis/locks/locks.h"

/* A sighting, and how much of its time is selected. */
typedef struct {
    const LockWaiter *waiter;
    int64_t time;
} Share;

typedef COLUMN(Share) Shares;

static inline bool is_same_line(Frame a, Frame b)
{
    return a.function == b.function && a.file == b.file && a.line == b.line;
}

/* Sets the fields of `lock` that tell of its holders. */
void lock_find_holders(Lock *lock, LockWaiters *waiters, const Shares *shares);
