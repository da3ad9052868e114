/* The ways from one event to another. Each gives EVENT_NONE where there is no such way. */
#pragma once

#include "ui/event.h"

Event event_parent(const Trace *trace, Event event);

/* A slice that never ended is the longest only if it is alone. */
Event event_longest_in(const Series *series, Interval time);

/* The first child of a slice, and its longest. */
Event event_first_child(const Trace *trace, Event event);
Event event_longest_child(const Trace *trace, Event event);

/* Appends up to `limit` slices to which flows lead from this one, or from which they lead here. */
void event_flows(const Trace *trace, SliceId slice, bool forward, size_t limit, IdColumn *peers);

/* The first of those, for the slice or else for its nearest ancestor that has any. */
Event event_flow(const Trace *trace, Event event, bool forward);

/* The thread that ended the wait in which the event's thread is at `ts`, or its last wait; with the
 * time at which it did so. */
Event event_waker(const Trace *trace, Event event, int64_t ts);

/* From a CPU to the thread that it ran; from a thread to the CPU on which it runs at `ts`, or for
 * which it is waiting. */
Event event_cpu(const Trace *trace, Event event, int64_t ts);

/* Where Enter leads: from a launch to the app, along a slice's own flow, from a wait to its waker,
 * from a running thread to its CPU, and from a CPU to its thread. */
Event event_main_link(const Trace *trace, Event event, int64_t ts);
