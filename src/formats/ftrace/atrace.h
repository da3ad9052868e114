/* atrace markers: the lines such as "B|1234|inflate" that Android writes to the kernel's trace. */
#pragma once

#include "formats/ftrace/event.h"

typedef enum { MARKER_READ, MARKER_FREE_TEXT, MARKER_MALFORMED } MarkerStatus;

/* Adds the event of the marker that thread `tid` wrote, if it is one. */
MarkerStatus atrace_decode(Text marker, int64_t ts, int32_t tid, StringCache *strings,
                           EventList *events);
