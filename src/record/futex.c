#include "record/futex.h"

#include <linux/futex.h>

#include "base/alloc.h"

enum { WORD = 4, HIGHEST_TID = 1 << 22, MOST_THREADS = 1 << 14, CONTENDED = 2 };

/* In words, from the start of glibc's pthread_mutex_t and pthread_rwlock_t on 64-bit machines. */
enum {
    MUTEX_OWNER = 2,
    MUTEX_USERS = 3,
    MUTEX_KIND = 4,
    MUTEX_KINDS = 1 << 10,
    MUTEX_SHARED = 1 << 7
};
enum { RWLOCK_PHASE = 2, RWLOCK_WRITERS = 3, RWLOCK_PADDING = 4, RWLOCK_WRITER = 6 };
enum { RWLOCK_WRITE_LOCKED = 2, RWLOCK_USED = 2 };

/* The state of Rust's RwLock. Its writers sleep on the word after it. */
enum { RUST_HOLDERS = (1 << 30) - 1, RUST_WRITERS_WAIT_BIT = 31 };

static uint32_t word_at(const FutexWait *wait, int index)
{
    return wait->words[FUTEX_WORDS_BEFORE + index];
}

static uint32_t command_of(const FutexWait *wait)
{
    return wait->operation & (uint32_t)FUTEX_CMD_MASK;
}

static bool is_tid(uint32_t word)
{
    return word && word <= HIGHEST_TID;
}

/* Without a timeout, glibc always names the real-time clock, and Rust never does. */
static bool is_rusts(const FutexWait *wait)
{
    return wait->operation == FUTEX_WAIT_BITSET_PRIVATE && !wait->is_timed;
}

bool futex_may_be_lock(const FutexWait *wait)
{
    switch (command_of(wait)) {
    case FUTEX_LOCK_PI: return true;
    case FUTEX_WAIT: return wait->expected > 1;
    case FUTEX_WAIT_BITSET: return wait->expected > 1 || is_rusts(wait);
    default: return false;
    }
}

/* A robust mutex, or one that inherits priority, has its owner in the futex itself. */
static bool read_mutex(const FutexWait *wait, FutexLock *lock)
{
    const uint32_t owner = word_at(wait, MUTEX_OWNER), users = word_at(wait, MUTEX_USERS);
    const bool has_waiters =
        wait->expected == CONTENDED || (word_at(wait, 0) & FUTEX_TID_MASK) == owner;
    *lock = (FutexLock){ LOCK_MUTEX, wait->address, (int32_t)owner,
                         word_at(wait, MUTEX_KIND) & MUTEX_SHARED };
    return has_waiters && is_tid(owner) && users && users < MOST_THREADS &&
           word_at(wait, MUTEX_KIND) < MUTEX_KINDS;
}

/* The kernel clears the tid of a thread that ends, and wakes those who share that word. */
static bool read_join(const FutexWait *wait, FutexLock *lock)
{
    *lock = (FutexLock){ LOCK_THREAD, wait->address, .holder = (int32_t)wait->expected };
    return !(wait->operation & FUTEX_PRIVATE_FLAG) && !wait->is_timed && is_tid(wait->expected) &&
           wait->expected > CONTENDED && word_at(wait, 1) == 0 &&
           word_at(wait, 0) == wait->expected;
}

/* The lock is aligned to two words, which tells its two futexes apart. */
static bool read_rwlock(const FutexWait *wait, FutexLock *lock)
{
    const int start = wait->address % (2 * (uint64_t)WORD) ? -RWLOCK_WRITERS : -RWLOCK_PHASE;
    const uint32_t state = word_at(wait, start), writer = word_at(wait, start + RWLOCK_WRITER);
    const bool is_written = state & RWLOCK_WRITE_LOCKED && is_tid(writer);
    *lock =
        (FutexLock){ is_written ? LOCK_READ_WRITE : LOCK_UNCERTAIN,
                     wait->address - (uint64_t)(-start * WORD), is_written ? (int32_t)writer : 0,
                     !(wait->operation & FUTEX_PRIVATE_FLAG) };
    return command_of(wait) == FUTEX_WAIT_BITSET && (wait->expected | 1) == (RWLOCK_USED | 1) &&
           state & RWLOCK_WRITE_LOCKED && state >> 3 < MOST_THREADS &&
           !word_at(wait, start + RWLOCK_PADDING) && !word_at(wait, start + RWLOCK_PADDING + 1);
}

static bool is_held_rust_rwlock(uint32_t state)
{
    const uint32_t holders = state & RUST_HOLDERS;
    return state > RUST_HOLDERS && (holders == RUST_HOLDERS || (holders && holders < MOST_THREADS));
}

/* A parked thread expects all ones, as a reader does behind a writer that others wait for too. */
static bool read_rust_lock(const FutexWait *wait, FutexLock *lock)
{
    const uint32_t before = word_at(wait, -1);
    const bool is_writer = before >> RUST_WRITERS_WAIT_BIT && is_held_rust_rwlock(before) &&
                           wait->expected <= RUST_HOLDERS;
    *lock = (FutexLock){ LOCK_UNCERTAIN, .address = wait->address - (is_writer ? WORD : 0) };
    return is_writer || wait->expected == CONTENDED || is_held_rust_rwlock(wait->expected);
}

bool futex_lock(const FutexWait *wait, FutexLock *lock)
{
    if (is_rusts(wait))
        return read_rust_lock(wait, lock);
    if (read_mutex(wait, lock) || read_rwlock(wait, lock) || read_join(wait, lock))
        return true;
    /* The locks of malloc and stdio, and a mutex between two owners. */
    *lock = (FutexLock){ LOCK_UNCERTAIN, .address = wait->address };
    return wait->expected == CONTENDED;
}
