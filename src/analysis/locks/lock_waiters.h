/* The rows of Trace.lock_waits, each with the wait in which it fell and the thread that is to
 * blame. */
#pragma once

#include "analysis/place.h"
#include "analysis/waits/wait_stacks.h"

typedef struct {
    const LockWait *seen;
    uint32_t lock;    /* numbers the locks from 0 */
    uint32_t sample;  /* the wait's row of Trace.samples; NO_ID if it has none of its own */
    Interval wait;    /* without a sample, the instant at which it was seen */
    Interval part;    /* the time for which the row stands */
    Frame caller;     /* see wait_caller */
    ThreadId holder;  /* or NO_ID */
    bool is_inferred; /* the lock named no holder, but the scheduler points to this one */
} LockWaiter;

typedef struct {
    const Profile *profile;
    MetricId off_cpu;
    WaitReader reader;
    COLUMN(LockWaiter) list; /* in time order, and regardless of any selection */
    size_t lock_count;
} LockWaiters;

static inline bool awaits_work(Awaited awaited)
{
    return awaited == AWAITS_EVENT || awaited == AWAITS_CLIENT;
}

/* Other than joins, which most recordings have. */
bool trace_has_lock_waits(const Trace *trace);

/* Leaves out what turned out to be no lock, but keeps joins. Slow. */
LockWaiters lock_waiters(const Profile *profile, const Progress *progress);
void lock_waiters_free(LockWaiters *waiters);

/* The row of Trace.samples of the wait that a thread was in at a time; or NO_ID. */
uint32_t lock_waiters_wait_at(const LockWaiters *waiters, ThreadId thread, int64_t ts);

/* Whether the thread was never seen to stir again. */
bool lock_waiter_still_waits(const Trace *trace, const LockWaiter *waiter);
