/* The kernel's descriptions of tracepoints: the text files that tracefs calls `format`, and the
 * "tracing data" of a recording, which is a list of those. */
#pragma once

#include "formats/perf/events.h"

/* In a tracepoint's common flags: an interrupt, hard or soft, was being served. */
enum { TRACEPOINT_IN_INTERRUPT = 0x08 | 0x10 };

/* The `config` of its events, or -1. */
int64_t tracepoint_id(Text format);

/* The field of that name, as it is declared: "args[6]". A name that starts with `_` need only end
 * the field's, and the first such field counts. */
RawField tracepoint_field(Text format, const char *name);

SchedulerFields tracepoint_scheduler_fields(Text format);

/* Names the tracepoint events that have no name yet, and finds the scheduler's fields in them. */
void perf_tracepoints_apply(Text tracing_data, PerfEvents *events, Builder *builder);
