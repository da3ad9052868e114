/* The selection event by event, for the formats that have a time axis. */
#pragma once

#include "export/export.h"

/* Whose an event is: a ThreadId; or, after those, a ProcessId; or, last, nobody's. */
typedef uint32_t OwnerId;

typedef struct {
    int64_t pid, tid;               /* made up where the trace has none, or the same ones twice */
    Text process_name, thread_name; /* may be empty */
    bool is_main_thread;
} Owner;

typedef COLUMN(Owner) Owners;

/* By OwnerId, for the caller to free. */
Owners owners_of(const Trace *trace);
OwnerId owner_of_track(const Trace *trace, TrackId track);

typedef struct {
    int64_t ts;
    int64_t weight;
    OwnerId owner;
    uint32_t id;
} Moment;

/* By owner, then in time order. The caller frees them. */
typedef COLUMN(Moment) Moments;

/* What makes up the first measure; `id` is a NodeId. Slices give the stretches of their self time.
 * Without a time axis, each owner's samples are laid end to end. */
Moments moments_of_weights(const Export *export);

/* The excerpt's slices but its stand-ins; `id` is a SliceId and `weight` its length. */
Moments moments_of_slices(const Export *export);

/* The number of moments from `first` on that are that owner's. */
size_t moments_run(const Moments *moments, size_t first, OwnerId owner);
