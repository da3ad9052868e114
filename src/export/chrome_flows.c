#include "export/chrome_flows.h"

#include "base/alloc.h"
#include "base/sort.h"

/* What is known of an id that slices carry. A flow arrives from the last slice that left with it.
 */
typedef struct {
    SliceId last_left, last_arrived;
} Chain;

typedef struct {
    const Trace *trace;
    IdColumn by_track; /* the slices by track, then time */
    IdColumn places;   /* by slice: in `by_track` */
    IntColumn starts;  /* by place */
    IdColumn ends;     /* by track: the place after its last slice */
    COLUMN(Chain) chains;
} Planner;

bool chrome_is_on_stack(const Trace *trace, SliceId slice)
{
    const TrackId id = trace->slices.track.at[slice];
    const ThreadId thread = trace->tracks.at[id].thread;
    return thread != NO_ID && trace->threads.at[thread].track == id && !slice_is_sum(trace, slice);
}

static void group_slices(Planner *self)
{
    const Slices *slices = &self->trace->slices;
    for (SliceId slice = 0; slice < slices->ts.count; slice++)
        column_push(&self->starts, slices->track.at[slice]);
    self->by_track = sort_order(self->starts.at, self->starts.count, 1);
    column_resize(&self->places, slices->ts.count);
    column_resize(&self->ends, self->trace->tracks.count);
    for (uint32_t place = 0; place < slices->ts.count; place++) {
        const SliceId slice = self->by_track.at[place];
        self->places.at[slice] = place;
        self->starts.at[place] = slices->ts.at[slice];
        self->ends.at[slices->track.at[slice]] = place + 1;
    }
}

/* The slice or child of `slice` to which a flow at `time` would bind, or NO_ID for any other. Some
 * readers take a slice's end for a part of it. */
static SliceId binding_at(const Planner *self, SliceId slice, int64_t time)
{
    const Slices *slices = &self->trace->slices;
    const size_t after = sort_lower_bound(self->starts.at, self->places.at[slice],
                                          self->ends.at[slices->track.at[slice]], time + 1);
    SliceId inner = self->by_track.at[after - 1];
    while (inner != NO_ID && inner != slice && slices->parent.at[inner] != slice)
        inner = slices->parent.at[inner];
    return inner != NO_ID && inner != slice && trace_slice_end(self->trace, inner) < time ? slice
                                                                                          : inner;
}

/* The first moment, not before `time`, at which the slice is the innermost; or NO_NUMBER. */
static int64_t own_moment(const Planner *self, SliceId slice, int64_t time)
{
    if (!chrome_is_on_stack(self->trace, slice))
        return NO_NUMBER;
    const int64_t start = self->trace->slices.ts.at[slice];
    const int64_t last = MAX(start, trace_slice_end(self->trace, slice) - 1);
    for (time = MAX(time, start); time <= last;) {
        const SliceId inner = binding_at(self, slice, time);
        if (inner == NO_ID || inner == slice)
            return inner == slice ? time : NO_NUMBER;
        time = trace_slice_end(self->trace, inner) + 1;
    }
    return NO_NUMBER;
}

/* Flows must come in the order of the slices at which they arrive. */
static bool carry(Planner *self, ChromeFlows *flows, Flow flow)
{
    column_resize(&flows->carried, self->trace->slices.ts.count);
    CarriedFlow *out = &flows->carried.at[flow.out], *in = &flows->carried.at[flow.in];
    if (flow.in <= flow.out || in->id)
        return false;
    if (!out->id) {
        column_push(&self->chains, (Chain){ flow.out, flow.out });
        out->id = (uint32_t)self->chains.count;
    }
    Chain *chain = &self->chains.at[out->id - 1];
    if (chain->last_left != flow.out && chain->last_arrived != flow.out)
        return false;
    *chain = (Chain){ flow.out, flow.in };
    out->leaves = true;
    *in = (CarriedFlow){ out->id, .arrives = true };
    return true;
}

static void plan_flow(Planner *self, ChromeFlows *flows, Flow flow)
{
    const int64_t leaves_at = own_moment(self, flow.out, -TIME_LIMIT);
    const int64_t arrives_at =
        leaves_at == NO_NUMBER ? NO_NUMBER : own_moment(self, flow.in, leaves_at);
    if (arrives_at != NO_NUMBER)
        column_push(&flows->timed, (TimedFlow){ flow, leaves_at, arrives_at });
    else
        flows->lost += !carry(self, flows, flow);
}

ChromeFlows chrome_flows_plan(const Trace *trace)
{
    ChromeFlows flows = { 0 };
    if (!trace->flows.count)
        return flows;
    Planner self = { .trace = trace };
    group_slices(&self);
    IntColumn arrivals = { 0 };
    for (size_t i = 0; i < trace->flows.count; i++)
        column_push(&arrivals, trace->flows.at[i].in);
    IdColumn order = sort_order(arrivals.at, arrivals.count, 1);
    for (size_t i = 0; i < order.count; i++)
        plan_flow(&self, &flows, trace->flows.at[order.at[i]]);
    column_free(&arrivals);
    column_free(&order);
    column_free(&self.by_track);
    column_free(&self.places);
    column_free(&self.starts);
    column_free(&self.ends);
    column_free(&self.chains);
    return flows;
}

void chrome_flows_free(ChromeFlows *flows)
{
    column_free(&flows->timed);
    column_free(&flows->carried);
}
