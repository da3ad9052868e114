/* The tracepoints of system calls: two for all calls, and one more for each whose path is wanted.
 * Only recent kernels put a path in those, and only its first 63 bytes. */
#pragma once

#include "formats/common/file_names.h"
#include "formats/common/system_calls.h"
#include "record/probe.h"
#include "record/tracefs.h"

typedef enum { POINT_ENTER, POINT_LEAVE, POINT_PATH } CallPointKind;

typedef struct {
    const char *name;
    CallPointKind kind;
    int64_t id;
    RawField number, value; /* the latter: the arguments, the result, or where the path is */
} CallPoint;

/* A zeroed one can be closed. */
typedef struct {
    Tracefs tracefs;
    COLUMN(CallPoint) list; /* the most needed first */
} CallPoints;

/* The error says what the user needs. */
bool call_points_open(CallPoints *points, Error *error);
bool call_points_add_events(const CallPoints *points, EventSet *set, Error *error);
void call_points_close(CallPoints *points);

bool call_points_have_paths(const CallPoints *points);

/* That of a sample, or NULL. */
const CallPoint *call_point_of(const CallPoints *points, const Sighting *seen);

int64_t call_point_argument(const CallPoint *point, const PerfSample *sample, int position);

/* False if the kernel could not read it. */
bool call_point_path(const CallPoint *point, const PerfSample *sample, TracedPath *path);
