/* Watches JVMs for the pauses of their garbage collectors, in the counters that `jstat` shows.
 * Those tell only of the latest pause and the sum of all, so a thread of ours reads them often. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

typedef struct PauseWatch PauseWatch;

PauseWatch *pause_watch_new(void);
void pause_watch_free(PauseWatch *watch);

/* `counters` is the address of their memory. The pauses are given to the thread `tid`. */
void pause_watch_add(PauseWatch *watch, pid_t pid, pid_t tid, uint64_t counters);
void pause_watch_remove(PauseWatch *watch, pid_t pid);

/* Appends a NOTE_PAUSE for each that was seen since the last call. */
void pause_watch_take(PauseWatch *watch, Buffer *out);
