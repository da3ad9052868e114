/* Follows nesting, flows, wakeups and scheduling. */
#include "analysis/place_links.h"

#include "analysis/apps.h"
#include "base/alloc.h"
#include "model/task_state.h"

/* Each step up reads all flows. */
enum { ANCESTORS_TRIED = 16 };

Place place_parent(const Trace *trace, Place place)
{
    return place_of(PLACE_SLICE,
                    place.kind == PLACE_SLICE ? trace->slices.parent.at[place.id] : NO_ID);
}

static Series lane_below(const Trace *trace, SliceId slice)
{
    return series_of_lane(trace, trace->slices.track.at[slice], trace->slices.depth.at[slice] + 1u);
}

Place place_first_child(const Trace *trace, Place place)
{
    if (place.kind != PLACE_SLICE)
        return (Place){ 0 };
    /* An instant at the very start may still belong to the slice before. */
    const Series lane = lane_below(trace, place.id);
    uint32_t position = series_seek(&lane, trace->slices.ts.at[place.id]);
    while (position < lane.end && trace->slices.parent.at[series_row(&lane, position)] < place.id)
        position++;
    const bool found =
        position < lane.end && trace->slices.parent.at[series_row(&lane, position)] == place.id;
    return place_in_series(&lane, found ? position : NO_ID);
}

Place place_longest_in(const Series *series, Interval time)
{
    const Stretch all = series_stretch(series, time.start, time.end);
    const Place longest = place_in_series(series, all.peak);
    const Slices *slices = &series->trace->slices;
    if (longest.kind != PLACE_SLICE || slices->dur.at[longest.id] != UNFINISHED ||
        all.peak == all.first)
        return longest;
    /* It is the last of its lane. */
    return place_in_series(series,
                           series_stretch(series, time.start, slices->ts.at[longest.id]).peak);
}

Place place_longest_child(const Trace *trace, Place place)
{
    const Place first = place_first_child(trace, place);
    if (!first.kind)
        return first;
    const Series lane = lane_below(trace, place.id);
    const Place longest = place_longest_in(&lane, place_time(trace, place));
    return longest.kind && trace->slices.parent.at[longest.id] == place.id ? longest : first;
}

void place_flows(const Trace *trace, SliceId slice, bool forward, size_t limit, IdColumn *peers)
{
    for (size_t i = 0; i < trace->flows.count && limit; i++) {
        const Flow flow = trace->flows.at[i];
        if ((forward ? flow.out : flow.in) == slice) {
            column_push(peers, forward ? flow.in : flow.out);
            limit--;
        }
    }
}

static Place first_peer(const Trace *trace, SliceId slice, bool forward)
{
    IdColumn peers = { 0 };
    place_flows(trace, slice, forward, 1, &peers);
    const Place peer = place_of(PLACE_SLICE, peers.count ? peers.at[0] : NO_ID);
    column_free(&peers);
    return peer;
}

/* The longest piece of work that was launched inside a slice. */
static Place launched_work(const Trace *trace, SliceId slice)
{
    const Slices *slices = &trace->slices;
    SliceId longest = NO_ID;
    for (size_t i = 0; i < trace->devices.work.count; i++) {
        const DeviceWork *work = &trace->devices.work.at[i];
        if (work->launch != NO_ID && work->launch >= slice &&
            slices->track.at[work->launch] == slices->track.at[slice] &&
            slices->ts.at[work->launch] < trace_slice_end(trace, slice) &&
            (longest == NO_ID || slices->dur.at[work->slice] > slices->dur.at[longest]))
            longest = work->slice;
    }
    return place_of(PLACE_SLICE, longest);
}

Place place_flow(const Trace *trace, Place place, bool forward)
{
    Place peer =
        forward && place.kind == PLACE_SLICE ? launched_work(trace, place.id) : (Place){ 0 };
    for (int tries = 0; place.kind == PLACE_SLICE && !peer.kind && tries < ANCESTORS_TRIED;
         tries++) {
        peer = first_peer(trace, place.id, forward);
        place = place_parent(trace, place);
    }
    return peer;
}

static StateClass class_at(const Series *states, uint32_t position)
{
    if (position < states->first || position >= states->end)
        return STATE_GONE;
    return task_state_class(states->trace->states.state.at[series_row(states, position)]);
}

static uint32_t state_position(const Series *states, Place place, int64_t ts)
{
    return place.kind == PLACE_STATE ? series_find(states, place.id) : series_at(states, ts);
}

Place place_waker(const Trace *trace, Place place, int64_t ts)
{
    const Series states = series_of_states(trace, place_thread(trace, place));
    uint32_t position = state_position(&states, place, ts);
    switch (class_at(&states, position)) {
    case STATE_RUNNING: position--; break;
    case STATE_SLEEPING:
    case STATE_BLOCKED: position++; break;
    default: break;
    }
    if (class_at(&states, position) != STATE_RUNNABLE)
        return (Place){ 0 };
    const ThreadId waker = trace->states.detail.at[series_row(&states, position)];
    const int64_t woken = series_start(&states, position);
    return waker == NO_ID ? (Place){ 0 } : (Place){ PLACE_THREAD, waker, { woken, woken } };
}

Place place_cpu(const Trace *trace, Place place, int64_t ts)
{
    const Series states = series_of_states(trace, place_thread(trace, place));
    if (place.kind == PLACE_SCHED)
        return place_in_series(&states, series_at(&states, trace->sched.ts.at[place.id]));

    uint32_t position = state_position(&states, place, ts);
    if (class_at(&states, position) == STATE_RUNNABLE)
        position++;
    if (class_at(&states, position) != STATE_RUNNING)
        return (Place){ 0 };
    const uint32_t cpu = trace->states.detail.at[series_row(&states, position)];
    const Series sched = series_of_cpu(trace, cpu);
    return place_in_series(&sched, series_at(&sched, ts));
}

Place place_main_link(const Trace *trace, Place place, int64_t ts)
{
    if (place.kind == PLACE_SLICE) {
        const ThreadId app = slice_launched_thread(trace, place.id);
        if (app != NO_ID)
            return (Place){ PLACE_THREAD, app, place_time(trace, place) };
        const Place onward = first_peer(trace, place.id, true);
        return onward.kind ? onward : first_peer(trace, place.id, false);
    }
    if (place.kind != PLACE_STATE && place.kind != PLACE_SCHED)
        return (Place){ 0 };
    const bool rests = place.kind == PLACE_STATE &&
                       task_state_class(trace->states.state.at[place.id]) >= STATE_SLEEPING;
    return rests ? place_waker(trace, place, ts) : place_cpu(trace, place, ts);
}
