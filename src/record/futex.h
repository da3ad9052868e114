/* Tells from the system call in which a thread sleeps, and from the memory around its futex, which
 * lock it waits for. It knows the locks of glibc and of Rust's standard library. */
#pragma once

#include "model/events.h"

enum { FUTEX_WORDS_BEFORE = 3, FUTEX_WORDS = 8 };

typedef struct {
    uint64_t address;
    uint32_t operation, expected;
    bool is_timed;
    uint32_t words[FUTEX_WORDS]; /* from FUTEX_WORDS_BEFORE before the futex; 0 where unreadable */
} FutexWait;

typedef struct {
    LockKind kind;
    uint64_t address; /* of the whole lock */
    int32_t holder;   /* its tid in the process's own namespace; 0 if the lock does not say */
    bool is_shared;   /* the holder may be in another process */
} FutexLock;

/* Needs no `words`: false for most waits on conditions and semaphores. */
bool futex_may_be_lock(const FutexWait *wait);

bool futex_lock(const FutexWait *wait, FutexLock *lock);
