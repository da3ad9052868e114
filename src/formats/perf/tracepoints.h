/* The kernel's descriptions of tracepoints: the text files that tracefs calls `format`, and the
 * "tracing data" of a recording, which is a list of those. */
#pragma once

#include "formats/perf/events.h"

#define TRACING_MAGIC "\027\010\104tracing"

/* In a tracepoint's common flags: an interrupt, hard or soft, was being served. */
enum { TRACEPOINT_IN_INTERRUPT = 0x08 | 0x10 };

/* The `config` of its events, or -1. */
int64_t tracepoint_id(Text format);

Text tracepoint_name(Text format);

/* The C expressions by which the kernel prints its events. */
Text tracepoint_printing(Text format);

typedef struct {
    Text declaration; /* such as "char comm[16]" */
    RawField place;
    bool is_signed;
} TracepointField;

/* Takes the next field off `format`; false if there is none. */
bool tracepoint_take_field(Text *format, TracepointField *field);

/* The field of that name, as it is declared: "args[6]". A name that starts with `_` need only end
 * the field's, and the first such field counts. */
RawField tracepoint_field(Text format, const char *name);

SchedulerFields tracepoint_scheduler_fields(Text format);

/* Names the tracepoint events that have no name yet, and finds the scheduler's fields in them. */
void perf_tracepoints_apply(Text tracing_data, PerfEvents *events, Builder *builder);
