/* Why a device had nothing to do. Each gap is explained by the work that ended it. */
#pragma once

#include "analysis/gpu/host.h"

/* A host that waits for the device loses its lead over it. So of the time until the next launch, as
 * much as the wait took is put down to the wait, and only the rest to the host's code. */
typedef enum {
    IDLE_LATE,    /* the host had not launched the next work yet */
    IDLE_SYNC,    /* because it had waited for the device */
    IDLE_COPY,    /* because it had waited for a copy */
    IDLE_QUEUED,  /* the work was launched, but had not started */
    IDLE_UNKNOWN, /* its launch is not in the trace */
    IDLE_CAUSES,
} IdleCause;

typedef struct {
    Interval time;
    IdleCause cause;
    SliceId code;           /* see gpu_host_code; the operator that waited; or NO_ID */
    TrackId track;          /* of the thread that was waited for, or NO_ID */
    const DeviceWork *next; /* NULL after the last */
    int64_t gap;            /* the length of the whole gap */
} IdlePiece;

typedef void IdleVisitor(void *context, const IdlePiece *piece);

/* Visits pieces that cover the device's idle time in the window exactly, in time order. */
void gpu_visit_idle(const GpuHost *host, const Device *device, Interval window, IdleVisitor *visit,
                    void *context);
