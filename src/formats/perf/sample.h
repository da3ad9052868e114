/* One sample record, taken apart. */
#pragma once

#include "formats/perf/events.h"

/* Fields that the event does not record are empty or 0, unless said otherwise. */
typedef struct {
    uint64_t ip;
    uint64_t time;
    uint64_t period;  /* else the event's own */
    int32_t pid, tid; /* else -1 */
    int32_t cpu;      /* else NO_CPU */
    Cursor counters;  /* for perf_sample_counter */
    Cursor chain;
    Cursor raw;
    Cursor branches; /* from, to and flags */
    uint64_t register_abi;
    Text registers;
    bool has_stack;
    Text stack;
} PerfSample;

/* False if the record is too short for its event's fields. */
bool perf_sample_parse(PerfSample *sample, const PerfEvent *event, const Cursor *record);

/* Takes the next counter of the event's group off `counters`. */
bool perf_sample_counter(PerfSample *sample, const PerfEvent *event, uint64_t *id, uint64_t *value);

/* A field of a tracepoint, signed unless it is one byte; or `fallback`. */
int64_t perf_sample_field(const PerfSample *sample, RawField field, int64_t fallback);
