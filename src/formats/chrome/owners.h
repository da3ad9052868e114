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
    Builder *builder;
    HostId default_host;
    bool dftracer;
    Map processes; /* (pid, whether it is a name) -> its latest process */
    Map named_threads;
    IdColumn seen; /* the processes of this input */
    uint64_t era;  /* never 0; it advances whenever the same event could have another owner */

    /* Events of one thread come in bursts, so the latest answer is kept. */
    struct {
        int64_t pid, tid;
        StringId host;
        uint32_t flags;
        Owner owner;
        bool valid;
    } latest;
} Owners;

/* `host` is a name; with 0, the pid stays on the host where it was last seen. */
ProcessId owners_process(Owners *owners, const ChromeEvent *event, StringId host);
bool owners_knows_pid(const Owners *owners, const ChromeEvent *event);

/* These are valid until the next call. */
Owner *owners_look_up(Owners *owners, const ChromeEvent *event, StringId host);

enum { OWNER_FLAGS = EVENT_HAS_TID | EVENT_NAMED_PID | EVENT_NAMED_TID };

static inline Owner *owners_thread(Owners *owners, const ChromeEvent *event, StringId host)
{
    const bool same = owners->latest.valid && owners->latest.tid == event->tid &&
                      owners->latest.pid == event->pid && owners->latest.host == host &&
                      owners->latest.flags == (event->flags & OWNER_FLAGS);
    return same ? &owners->latest.owner : owners_look_up(owners, event, host);
}

/* The track of the owner's thread, made on first use. */
TrackId owners_make_track(Owners *owners, Owner *owner);

static inline TrackId owners_track(Owners *owners, Owner *owner)
{
    return owner->track != NO_ID ? owner->track : owners_make_track(owners, owner);
}

void owners_free(Owners *owners);
