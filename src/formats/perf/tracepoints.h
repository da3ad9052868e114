/* The "tracing data" of a recording: the kernel's description of each tracepoint. */
#pragma once

#include "formats/perf/events.h"

/* Names the tracepoint events that have no name yet, and finds the scheduler's fields in them. */
void perf_tracepoints_apply(Text tracing_data, PerfEvents *events, Builder *builder);
