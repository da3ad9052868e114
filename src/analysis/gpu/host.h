/* What the programs that use devices did meanwhile: the code that each thread was in, the calls in
 * which it waited for a device, and its steps. One pass over the slices finds them. */
#pragma once

#include "analysis/selection/scope.h"

/* From `start` until the next one, a thread was in that slice; or in none, with NO_ID. */
typedef struct {
    int64_t start;
    SliceId code;
} CodeStretch;

/* A call that returned only once the device had done something. */
typedef struct {
    SliceId call;
    bool for_copy;
} Block;

/* All in time order. */
typedef struct {
    COLUMN(CodeStretch) stretches;
    COLUMN(Block) blocks;
    IdColumn steps;
} HostThread;

typedef struct {
    const Trace *trace;
    HostThread *threads; /* by TrackId */
    TrackId *leaders;    /* by ProcessId: that of its steps, else of its main thread; or NO_ID */
    ByteColumn named;    /* by LocationId: whether the user named it, as a range or a function */
    ByteColumn blocking; /* by row of Devices.work: whether the host waited for that copy */
} GpuHost;

/* The trace must have devices. */
GpuHost gpu_host_new(const Trace *trace);
void gpu_host_free(GpuHost *host);

/* The slice that tells best what a thread was doing at `ts`, or NO_ID: a slow call of the runtime,
 * or else the innermost that the user named, the outermost operator or the step. A helper such as
 * autograd's thread works for its leader's code. `until` is lowered to when that may change. */
SliceId gpu_host_code(const GpuHost *host, TrackId track, int64_t ts, int64_t *until);

/* The positions in a thread's blocks of those that meet the time, or end at its start. */
RowRange gpu_host_blocks(const GpuHost *host, TrackId track, Interval time);

/* The work that a slice of the host spent most of its time waiting for, or NO_ID. A launch waits
 * too, behind a copy or a full queue: it is slow, its device is busy meanwhile, and it returns as
 * some work ends. Of several pieces, this is the one that ran longest during the call. */
SliceId gpu_awaited_work(const Trace *trace, SliceId slice);

/* The innermost or outermost operator around a call; without one, its parent or else itself. */
SliceId gpu_operator_of(const Trace *trace, SliceId call, bool outermost);
