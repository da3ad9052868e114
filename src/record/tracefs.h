/* The kernel's tracepoints, for probes. Nothing here changes what others see of tracing. */
#pragma once

#include "formats/perf/tracepoints.h"
#include "record/host.h"

/* A zeroed Tracefs can be closed. */
typedef struct {
    bool is_open;
    int root;
    NumberList held; /* an idle event for each tracepoint */
    int64_t any_id;  /* of those */
} Tracefs;

/* Where tracefs is not mounted, this makes a mount that is attached nowhere and ends with the
 * program. The error says what the user needs. */
bool tracefs_open(Tracefs *tracefs, Error *error);

/* Replaces the buffer's content with the description of a tracepoint such as "sched/sched_waking".
 * It is empty if the kernel has none. */
Text tracefs_format(const Tracefs *tracefs, const char *name, Buffer *format);

/* Gets a tracepoint ready for events. False, with errno set, if its samples may not be read. */
bool tracefs_hold(Tracefs *tracefs, int64_t id);

/* While the kernel lets go of an earlier recording's tracepoints, opening an event waits its turn.
 * So would each new thread of the program, as it inherits events. This waits until that is over;
 * call it once all probes hold theirs, which the kernel then keeps. */
void tracefs_settle(const Tracefs *tracefs);

/* Close the tracepoints' events first: then neither that nor this waits for the kernel. */
void tracefs_close(Tracefs *tracefs);
