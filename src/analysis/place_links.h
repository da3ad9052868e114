/* The ways from one event to another. Each gives PLACE_NONE where there is no such way. */
#pragma once

#include "analysis/place.h"

Place place_parent(const Trace *trace, Place place);

/* A slice that never ended is the longest only if it is alone. */
Place place_longest_in(const Series *series, Interval time);

/* The first child of a slice, and its longest. */
Place place_first_child(const Trace *trace, Place place);
Place place_longest_child(const Trace *trace, Place place);

/* Appends up to `limit` slices to which flows lead from this one, or from which they lead here. */
void place_flows(const Trace *trace, SliceId slice, bool forward, size_t limit, IdColumn *peers);

/* The first of those, for the slice or else for its nearest ancestor that has any. From a slice
 * that launched work on a device, it leads to the longest piece. */
Place place_flow(const Trace *trace, Place place, bool forward);

/* The thread that ended the wait in which the event's thread is at `ts`, or its last wait; with the
 * time at which it did so. */
Place place_waker(const Trace *trace, Place place, int64_t ts);

/* From a CPU to the thread that it ran; from a thread to the CPU on which it runs at `ts`, or for
 * which it is waiting. */
Place place_cpu(const Trace *trace, Place place, int64_t ts);

/* Where Enter leads: from a launch to the app, along a slice's own flow, from a wait to its waker,
 * from a running thread to its CPU, and from a CPU to its thread. */
Place place_main_link(const Trace *trace, Place place, int64_t ts);
