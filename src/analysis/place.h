/* A place in a trace: an event, or a track, thread or process at some time. The timeline's cursor
 * is on one, and rows of views, lines of why and results of queries lead to one. */
#pragma once

#include "analysis/calls/call_tree.h"
#include "analysis/timeline/series.h"

/* The kind says what `id` is: a row of that table of the Trace. */
typedef enum {
    PLACE_NONE,
    PLACE_SLICE,
    PLACE_SAMPLE,
    PLACE_STATE,
    PLACE_SCHED,
    PLACE_COUNTER,
    PLACE_LOG,
    PLACE_TRACK,
    PLACE_PROCESS,
    PLACE_THREAD, /* `id` may be NO_ID, for a time alone */
} PlaceKind;

typedef struct {
    PlaceKind kind;
    uint32_t id;
    Interval time; /* the part of it that is meant; zero for no particular time */
} Place;

/* Whether it has a time of its own, as the last three kinds do not. */
static inline bool place_is_event(Place place)
{
    return place.kind != PLACE_NONE && place.kind < PLACE_TRACK;
}

static inline bool place_is_device(const Trace *trace, Place place)
{
    return place.kind == PLACE_TRACK && trace->tracks.at[place.id].kind == TRACK_DEVICE;
}

/* PLACE_NONE for NO_ID. */
static inline Place place_of(PlaceKind kind, uint32_t id)
{
    return id == NO_ID ? (Place){ 0 } : (Place){ .kind = kind, .id = id };
}

/* The event at a position of a series. */
Place place_in_series(const Series *series, uint32_t position);

/* The series that holds an event, and its position there; an empty one and NO_ID if none does. */
Series place_series(const Trace *trace, Place place, uint32_t *position);

/* The run that holds a row of Trace.samples. */
const SampleRun *place_sample_run(const Trace *trace, uint32_t row);

/* All of an event's time, or else `place.time`. */
Interval place_time(const Trace *trace, Place place);

/* NO_ID, or NO_CPU, if it has none. */
ThreadId place_thread(const Trace *trace, Place place);
ProcessId place_process(const Trace *trace, Place place);
int place_cpu_number(const Trace *trace, Place place);

/* As the value of --place: KIND:ID, then perhaps @START..END in nanoseconds from the trace's start.
 * The second gives PLACE_NONE for what is malformed, or not in the trace. */
void place_print(const Trace *trace, Place place, Buffer *value);
Place place_parse(const Trace *trace, Text value);

/* The longest slice in the selection whose frame is that function; or PLACE_NONE. */
Place place_longest_slice(const CallTree *tree, FunctionId function);
