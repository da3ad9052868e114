/* The kernel's tracepoints, for probes. Nothing here changes what others see of tracing. */
#pragma once

#include "formats/perf/tracepoints.h"
#include "record/host.h"

/* A zeroed Tracefs can be closed. */
typedef struct {
    bool is_open;
    int root;
    NumberList held; /* idle events, at least one for each tracepoint */
} Tracefs;

/* Where tracefs is not mounted, this makes a mount that is attached nowhere and ends with the
 * program. The error says what the user needs. */
bool tracefs_open(Tracefs *tracefs, Error *error);

/* Replaces the buffer's content with the description of a tracepoint such as "sched/sched_waking".
 * It is empty if the kernel has none. */
Text tracefs_format(const Tracefs *tracefs, const char *name, Buffer *format);

/* Gets a tracepoint ready for events. False, with errno set, if its samples may not be read. */
bool tracefs_hold(Tracefs *tracefs, int64_t id);

/* Close the tracepoints' events first: then neither that nor this waits for the kernel. */
void tracefs_close(Tracefs *tracefs);
