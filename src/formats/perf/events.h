/* The events of a recording: how each was sampled, what it is called, and which records are its. */
#pragma once

#include "base/cursor.h"
#include "formats/perf/layout.h"
#include "model/builder.h"

/* A number in a tracepoint's raw data. Its size is 0 if there is no such field. */
typedef struct {
    uint32_t offset, size;
} RawField;

/* What the scheduler's tracepoints tell. The other thread is the next to run, or the one woken. */
typedef struct {
    RawField flags, own_tid, state, other_tid, other_priority;
} SchedulerFields;

typedef enum {
    ROLE_NONE,
    ROLE_CLOCK,     /* its periods are the time on the CPU */
    ROLE_COUNTER,   /* with no clock recorded, its samples stand for the time on the CPU */
    ROLE_STOP,      /* sampled as a thread leaves the CPU */
    ROLE_WAKE,      /* sampled as a thread wakes another */
    ROLE_WAIT,      /* its periods are waits that the kernel measured */
    ROLE_USER_TIME, /* our recorder's clock, which tells how much time a counter's samples are of */
} EventRole;

/* In `config2` of a software event, which the kernel ignores: our recorder added it for the sake of
 * waits, and it is no metric of its own. */
enum { AUXILIARY_EVENT = 0x74706178 };

typedef struct {
    uint32_t type;
    uint64_t config;
    uint64_t period; /* or the frequency, with ATTR_FREQUENCY */
    uint64_t fields;
    uint64_t read_format;
    uint64_t options;
    uint64_t branch_type;
    uint64_t register_mask;
    bool is_auxiliary;   /* see AUXILIARY_EVENT */
    bool is_monotonic;   /* the clock of its times */
    uint32_t stack_size; /* the most bytes that a sample copies */
    uint16_t max_frames; /* in a chain; 0 for the kernel's own limit */

    StringId name;
    MetricId metric;
    MetricId whole; /* of all kinds of core together, or NO_ID */
    EventRole role;
    SchedulerFields scheduler;
} PerfEvent;

typedef struct {
    COLUMN(PerfEvent) list;
    Map by_id;
} PerfEvents;

/* Adds the event that a perf_event_attr of any size describes. */
void perf_events_add(PerfEvents *events, Cursor attr, Cursor ids);
void perf_events_free(PerfEvents *events);

/* These give NULL if the id is unknown. Id 0 is the first event's. */
PerfEvent *perf_events_by_id(const PerfEvents *events, uint64_t id);
const PerfEvent *perf_events_of_sample(const PerfEvents *events, const Cursor *record);

/* Who wrote a record other than a sample, and when. What was not recorded is 0, or NO_CPU. */
typedef struct {
    int32_t pid, tid, cpu;
    int64_t time;
} PerfOrigin;

/* Cuts that information off the end of `body`. */
PerfOrigin perf_events_origin(const PerfEvents *events, Cursor *body);

bool perf_event_is_clock(const PerfEvent *event);

/* Whether the recorder has replaced the registers and the copy of the stack, which the event still
 * asks for, with the frames that it found in them. */
static inline bool perf_event_is_unwound(const PerfEvent *event)
{
    return event->register_mask && !(event->fields & (FIELD_REGISTERS | FIELD_STACK));
}

/* Appends the name that its type, number and modes give it. */
void perf_event_standard_name(const PerfEvent *event, bool simpleperf, Buffer *name);
void perf_event_add_modes(const PerfEvent *event, Buffer *name);

/* Once all events have names: gives them roles and metrics, and lists them in the settings. */
void perf_events_declare(PerfEvents *events, Builder *builder);
