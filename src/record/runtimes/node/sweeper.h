/* Removes the files that our options make Node write into its working directory: jit-PID.dump, and
 * isolate-*-PID-v8.log for each thread that runs JavaScript. Node writes on through its
 * descriptors. It also withdraws the options from a process that they would harm. */
#pragma once

#include <pthread.h>

#include "base/map.h"
#include "record/changes.h"

typedef struct SweptProcess SweptProcess;

/* Start with `{ .lock = PTHREAD_MUTEX_INITIALIZER }`, and perhaps `holds_dumps`. */
typedef struct {
    pthread_mutex_t lock;
    bool holds_dumps;
    Map dumps; /* descriptors, by inode; under the lock */

    COLUMN(SweptProcess) processes;
    Map refuses; /* by the inode of a file */
} Sweeper;

/* Takes any record about maps or tasks. Node must not get far meanwhile. */
void sweeper_see(Sweeper *sweeper, const PerfRecord *record);

/* Does what is due, and returns the milliseconds until more is, or -1. */
int sweeper_work(Sweeper *sweeper);

/* Hands over the descriptor of a dump that it has seen; or -1. For any thread. */
int sweeper_take_dump(Sweeper *sweeper, uint64_t inode);

/* Sweeps once more. */
void sweeper_close(Sweeper *sweeper);
