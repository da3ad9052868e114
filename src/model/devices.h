/* GPUs, and the work that they did. All of it is derived from slices whenever a trace is built, so
 * neither parts nor share files hold it. */
#pragma once

#include "model/ids.h"

typedef enum { WORK_COMPUTE, WORK_COMMUNICATION, WORK_MEMORY, WORK_KINDS } WorkKind;

/* A kernel, copy or fill. Its slice has ended. */
typedef struct {
    SliceId slice;
    SliceId launch;       /* the call that asked for it, or NO_ID */
    uint16_t kind;        /* WorkKind */
    uint16_t is_transfer; /* a copy to or from the host's memory */
} DeviceWork;

/* A stretch in which some work ran without a pause. */
typedef struct {
    int64_t start, end;
    int64_t before; /* how long the device's earlier stretches last together */
} BusySpan;

typedef struct {
    uint32_t first, end;
} RowRange;

/* What a list of spans covers: one WorkKind, or one of these. */
enum { COVER_KERNELS = WORK_KINDS, COVER_ALL, COVERS };

/* The same number in two processes is two devices. Its ranges are in time order. */
typedef struct {
    int64_t number;
    TrackId track;     /* the parent of its streams; it has no slices */
    ProcessId process; /* the program that it works for; if that is unknown, its track's */
    RowRange work;
    RowRange spans[COVERS];
} Device;

/* What the slices of a name are to a program that uses a device. */
typedef enum {
    HOST_OTHER,
    HOST_CALL,     /* of the device's runtime or driver */
    HOST_SYNC,     /* such a call that waits for the device */
    HOST_OPERATOR, /* of a framework */
    HOST_RANGE,    /* that the program named */
    HOST_STEP,     /* such a range that is one round of its main loop */
} HostRole;

typedef struct {
    COLUMN(Device) list; /* by rank, process and number */
    COLUMN(DeviceWork) work;
    COLUMN(BusySpan) spans;
    ByteColumn host_roles; /* by LocationId, for those of `name_locations` */
} Devices;

#define DEVICE_COLUMNS(X) X(devices.list) X(devices.work) X(devices.spans) X(devices.host_roles)

/* The one with that TRACK_DEVICE, or NULL. */
const Device *devices_find(const Devices *devices, TrackId track);

/* How much of the time from `start` to `end` a range of spans covers. It takes logarithmic time. */
int64_t devices_covered(const Devices *devices, RowRange spans, int64_t start, int64_t end);
