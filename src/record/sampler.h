/* A recording in progress: the open events, their buffers, and what has come out of them. */
#pragma once

#include <poll.h>

#include "record/backlog.h"
#include "record/event_set.h"
#include "record/ring.h"

typedef struct {
    EventSet set;
    PerfEvents events; /* as the kernel writes them */
    Binaries *binaries;
    Backlog *backlog;   /* if stacks are unwound here */
    Buffer snapshot;    /* records of what was there before, to go ahead of the kernel's */
    COLUMN(Ring) rings; /* by CPU */
    COLUMN(struct pollfd) polled; /* for each ring, a thread that still runs; then the caller's */
    IdColumn polled_threads;
    size_t draining;  /* the ring that sampler_drain has come to */
    uint64_t samples; /* not counting those at context switches */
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

/* Appends new records, with each copy of the stack cut to its valid part, or unwound; those come
 * a call or two later. Returns true if it stopped after some hundred kilobytes, and must be called
 * again to complete the round over the CPUs. */
bool sampler_drain(Sampler *sampler, Buffer *records);

/* After the last round, appends what was still being unwound, and a record of the losses that the
 * kernel had no chance to tell. */
void sampler_finish(Sampler *sampler, Buffer *records);
