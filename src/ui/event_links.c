/* Follows nesting, flows, wakeups and scheduling. */
#include "ui/event_links.h"

#include "analysis/android.h"
#include "base/alloc.h"
#include "model/task_state.h"

/* Each step up reads all flows. */
enum { ANCESTORS_TRIED = 16 };

static Event slice_event(SliceId slice)
{
    return slice == NO_ID ? (Event){ 0 } : (Event){ .kind = EVENT_SLICE, .id = slice };
}

Event event_parent(const Trace *trace, Event event)
{
    return slice_event(event.kind == EVENT_SLICE ? trace->slices.parent.at[event.id] : NO_ID);
}

static Series lane_below(const Trace *trace, SliceId slice)
{
    return series_of_lane(trace, trace->slices.track.at[slice], trace->slices.depth.at[slice] + 1u);
}

Event event_first_child(const Trace *trace, Event event)
{
    if (event.kind != EVENT_SLICE)
        return (Event){ 0 };
    /* An instant at the very start may still belong to the slice before. */
    const Series lane = lane_below(trace, event.id);
    uint32_t position = series_seek(&lane, trace->slices.ts.at[event.id]);
    while (position < lane.end && trace->slices.parent.at[series_row(&lane, position)] < event.id)
        position++;
    const bool found =
        position < lane.end && trace->slices.parent.at[series_row(&lane, position)] == event.id;
    return event_in_series(&lane, found ? position : NO_ID);
}

Event event_longest_in(const Series *series, Interval time)
{
    const Stretch all = series_stretch(series, time.start, time.end);
    const Event longest = event_in_series(series, all.peak);
    const Slices *slices = &series->trace->slices;
    if (longest.kind != EVENT_SLICE || slices->dur.at[longest.id] != UNFINISHED ||
        all.peak == all.first)
        return longest;
    /* It is the last of its lane. */
    return event_in_series(series,
                           series_stretch(series, time.start, slices->ts.at[longest.id]).peak);
}

Event event_longest_child(const Trace *trace, Event event)
{
    const Event first = event_first_child(trace, event);
    if (!first.kind)
        return first;
    const Series lane = lane_below(trace, event.id);
    const Event longest = event_longest_in(&lane, event_time(trace, event));
    return longest.kind && trace->slices.parent.at[longest.id] == event.id ? longest : first;
}

void event_flows(const Trace *trace, SliceId slice, bool forward, size_t limit, IdColumn *peers)
{
    for (size_t i = 0; i < trace->flows.count && limit; i++) {
        const Flow flow = trace->flows.at[i];
        if ((forward ? flow.out : flow.in) == slice) {
            column_push(peers, forward ? flow.in : flow.out);
            limit--;
        }
    }
}

static Event first_peer(const Trace *trace, SliceId slice, bool forward)
{
    IdColumn peers = { 0 };
    event_flows(trace, slice, forward, 1, &peers);
    const Event peer = slice_event(peers.count ? peers.at[0] : NO_ID);
    column_free(&peers);
    return peer;
}

Event event_flow(const Trace *trace, Event event, bool forward)
{
    Event peer = { 0 };
    for (int tries = 0; event.kind == EVENT_SLICE && !peer.kind && tries < ANCESTORS_TRIED;
         tries++) {
        peer = first_peer(trace, event.id, forward);
        event = event_parent(trace, event);
    }
    return peer;
}

static StateClass class_at(const Series *states, uint32_t position)
{
    if (position < states->first || position >= states->end)
        return STATE_GONE;
    return task_state_class(states->trace->states.state.at[series_row(states, position)]);
}

static uint32_t state_position(const Series *states, Event event, int64_t ts)
{
    return event.kind == EVENT_STATE ? series_find(states, event.id) : series_at(states, ts);
}

Event event_waker(const Trace *trace, Event event, int64_t ts)
{
    const Series states = series_of_states(trace, event_thread(trace, event));
    uint32_t position = state_position(&states, event, ts);
    switch (class_at(&states, position)) {
    case STATE_RUNNING: position--; break;
    case STATE_SLEEPING:
    case STATE_BLOCKED: position++; break;
    default: break;
    }
    if (class_at(&states, position) != STATE_RUNNABLE)
        return (Event){ 0 };
    const ThreadId waker = trace->states.detail.at[series_row(&states, position)];
    const int64_t woken = series_start(&states, position);
    return waker == NO_ID ? (Event){ 0 } : (Event){ EVENT_THREAD, waker, { woken, woken } };
}

Event event_cpu(const Trace *trace, Event event, int64_t ts)
{
    const Series states = series_of_states(trace, event_thread(trace, event));
    if (event.kind == EVENT_SCHED)
        return event_in_series(&states, series_at(&states, trace->sched.ts.at[event.id]));

    uint32_t position = state_position(&states, event, ts);
    if (class_at(&states, position) == STATE_RUNNABLE)
        position++;
    if (class_at(&states, position) != STATE_RUNNING)
        return (Event){ 0 };
    const uint32_t cpu = trace->states.detail.at[series_row(&states, position)];
    const Series sched = series_of_cpu(trace, cpu);
    return event_in_series(&sched, series_at(&sched, ts));
}

Event event_main_link(const Trace *trace, Event event, int64_t ts)
{
    if (event.kind == EVENT_SLICE) {
        const ThreadId app = slice_launched_thread(trace, event.id);
        if (app != NO_ID)
            return (Event){ EVENT_THREAD, app, event_time(trace, event) };
        const Event onward = first_peer(trace, event.id, true);
        return onward.kind ? onward : first_peer(trace, event.id, false);
    }
    if (event.kind != EVENT_STATE && event.kind != EVENT_SCHED)
        return (Event){ 0 };
    const bool rests = event.kind == EVENT_STATE &&
                       task_state_class(trace->states.state.at[event.id]) >= STATE_SLEEPING;
    return rests ? event_waker(trace, event, ts) : event_cpu(trace, event, ts);
}
