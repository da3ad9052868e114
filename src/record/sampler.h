/* A recording in progress: the open events, their buffers, and what has come out of them. */
#pragma once

#include <poll.h>

#include "record/backlog.h"
#include "record/event_set.h"
#include "record/ring.h"

/* Start with the first two fields, which must outlive it. */
typedef struct {
    Binaries *binaries;
    const Probes *probes;

    EventSet set;
    PerfEvents events; /* as the kernel writes them */
    Backlog *backlog;
    Buffer snapshot;    /* records of what was there before, to go ahead of the kernel's */
    COLUMN(Ring) rings; /* by CPU; then perhaps again, for the stacks of waits */
    COLUMN(struct pollfd) polled; /* for each ring, a thread that still runs; then the caller's */
    IdColumn polled_threads;
    uint64_t samples; /* of the events that were chosen */
    uint64_t lost;
} Sampler;

/* As event_set_open. `settings->symbols` must outlive the sampler, which must not move. */
bool sampler_open(Sampler *sampler, const RecordSettings *settings, pid_t pid, Error *error);
void sampler_close(Sampler *sampler);

/* The longest that a caller should sleep: the binary of a process that has ended may soon be gone.
 */
enum { SAMPLER_PATIENCE_MILLISECONDS = 20 };

/* Sleeps until a buffer is filling, `fd` (which may be -1) can be read, or the time is up. False
 * once all recorded threads have ended. */
bool sampler_wait(Sampler *sampler, int fd, int milliseconds);

/* Empties the kernel's buffers, and appends the records that are ready: those of a call or two ago,
 * in time order, with each copy of the stack cut to its valid part, or unwound. */
void sampler_drain(Sampler *sampler, Buffer *records);

/* The last round. It appends all the rest, and a record of the losses that the kernel had no chance
 * to tell. */
void sampler_finish(Sampler *sampler, Buffer *records);
