/* For which locks the selected threads waited, where, and what their holders did meanwhile. */
#pragma once

#include "analysis/locks/lock_waiters.h"
#include "analysis/waits/waits.h"

typedef struct {
    Frame caller;
    int64_t time, sightings;
    IdColumn threads;
} LockLine;

typedef enum {
    HOLDING_UNKNOWN,
    HOLDING_RUNS,
    HOLDING_SLEEPS,
    HOLDING_AWAITS_DISK,
    HOLDING_AWAITS_NETWORK,
    HOLDING_AWAITS_LOCK,
    HOLDING_AWAITS_THREAD,
    HOLDING_AWAITS_CPU,
    HOLDING_AWAITS_EVENT,
    HOLDING_AWAITS_OTHER,
    HOLDING_EXITED,
    HOLDINGS,
} Holding;

/* Such as "asleep"; empty for HOLDING_UNKNOWN. */
const char *holding_words(Holding holding);

typedef struct {
    const LockWait *seen; /* the first time */
    uint32_t number;      /* LockWaiter.lock */
    int64_t time, sightings;
    IdColumn threads;       /* that waited */
    COLUMN(LockLine) sites; /* the longest first, and last the one without a stack */

    double starved; /* the share of the time in which its holder waited for a CPU */

    /* Each of these is told only if it holds for most of the time. */
    IdColumn holders;
    bool is_inferred;
    bool is_unreleased; /* the waits outlast the recording */
    Frame held_in;      /* its function may be NO_ID, and its line 0 */
    FunctionId held_by; /* which called that, unless it is where the thread began; or NO_ID */
    Holding holding;
} Lock;

typedef COLUMN(Lock) Locks;

/* The longest first. `waits` are those of the selection. Slow. */
Locks locks_of(LockWaiters *waiters, const WaitTimes *waits);
void locks_free(Locks *locks);

/* Whether several hold it, all of which also wait for it. */
bool lock_is_held_in_turn(const Lock *lock);

/* Its waiters and holders, each once. The caller frees them. */
IdColumn lock_involved(const Lock *lock);

/* To one of its sites, under the waits' metric. */
Lead lock_lead(const WaitTimes *waits, const Lock *lock, size_t site);

/* Appends its variable's name, or else its address. */
void lock_name(Buffer *text, const Trace *trace, const LockWait *seen);

/* Appends what tells a thread from the others of its process: "flusher", "worker 812", "the main
 * thread" or "thread 812". Several are as in wait_threads_name. */
void lock_threads_name(Buffer *text, const Trace *trace, const ThreadId *threads, size_t count);
