/* Finds the process and thread that an event's pid and tid mean, in one input. */
#pragma once

#include "formats/chrome/batch.h"
#include "model/builder.h"

typedef struct {
    ProcessId process;
    ThreadId thread;
    TrackId track; /* NO_ID until the thread has a slice */
} Owner;

typedef struct {
    int64_t pid, tid;
    StringId host;
    uint32_t flags;
    uint64_t era; /* in which it holds */
    Owner owner;
} KnownOwner;

enum { KNOWN_OWNER_BITS = 9 };

typedef struct {
    Builder *builder;
    HostId default_host;
    bool dftracer;
    Map processes; /* (pid, whether it is a name) -> its latest process */
    Map named_threads;
    IdColumn seen; /* the processes of this input */
    uint64_t era;  /* never 0; it advances whenever the same event could have another owner */

    KnownOwner known[1 << KNOWN_OWNER_BITS]; /* by hash */
} Owners;

/* `host` is a name; with 0, the pid stays on the host where it was last seen. */
ProcessId owners_process(Owners *owners, const ChromeEvent *event, StringId host);
bool owners_knows_pid(const Owners *owners, const ChromeEvent *event);

/* Replaces `known`. */
void owners_look_up(Owners *owners, const ChromeEvent *event, StringId host, KnownOwner *known);

enum { OWNER_FLAGS = EVENT_HAS_TID | EVENT_NAMED_PID | EVENT_NAMED_TID };

/* Valid until the next call. */
static inline Owner *owners_thread(Owners *owners, const ChromeEvent *event, StringId host)
{
    KnownOwner *known = &owners->known[chrome_task_hash(event) >> (64 - KNOWN_OWNER_BITS)];
    if (known->era != owners->era || known->tid != event->tid || known->pid != event->pid ||
        known->host != host || known->flags != (event->flags & OWNER_FLAGS))
        owners_look_up(owners, event, host, known);
    return &known->owner;
}

/* The track of the owner's thread, made on first use. */
TrackId owners_make_track(Owners *owners, Owner *owner);

static inline TrackId owners_track(Owners *owners, Owner *owner)
{
    return owner->track != NO_ID ? owner->track : owners_make_track(owners, owner);
}

void owners_free(Owners *owners);
