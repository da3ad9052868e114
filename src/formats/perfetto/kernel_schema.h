/* The names of kernel events and their fields, which a Perfetto trace gives only as numbers. */
#pragma once

#include "formats/ftrace/named_events.h"

/* Decodes the body of the FtraceEvent field `kind`. `event` has its time, CPU and thread. False if
 * nothing came of it. */
bool kernel_schema_decode(uint32_t kind, Text body, NamedEvent event, StringCache *strings,
                          EventList *events);
