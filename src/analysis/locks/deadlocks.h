/* Threads whose waits for locks cannot end. */
#pragma once

#include "analysis/locks/lock_waiters.h"

typedef enum {
    DEADLOCK_CYCLE, /* each waits for the next, and the last for the first; there may be just one */
    DEADLOCK_ABANDONED, /* the lock's holder has exited, or was left behind by a fork */
    DEADLOCK_ALL_WAIT,  /* the locks name no holder, but no thread is left that could release one */
    DEADLOCK_SUSPECTED, /* likewise, but other threads go on; the waits are for several locks */
} DeadlockKind;

typedef COLUMN(const LockWaiter *) WaiterList;

typedef struct {
    DeadlockKind kind;
    WaiterList core;   /* the last sightings of those that cause it; without holders, one a lock */
    WaiterList behind; /* of others that wait for a lock because of them */
} Deadlock;

typedef COLUMN(Deadlock) Deadlocks;

/* As things stood when the recording or their process ended. The result points into `waiters`. */
Deadlocks deadlocks_find(const LockWaiters *waiters);
void deadlocks_free(Deadlocks *deadlocks);
