/* Finds the slices at the ends of flows, in one sweep over the slices in each direction. */
#include "base/alloc.h"
#include "base/sort.h"
#include "model/builder_state.h"

void builder_flow(Builder *builder, FlowEnd out, FlowEnd in)
{
    builder_next_id(2 * builder->state->flows.count, "flows");
    column_push(&builder->state->flows, (LooseFlow){ out, in });
}

typedef struct {
    const Trace *trace;
    COLUMN(FlowEnd *) ends; /* those that name a track, in time order */
    SliceId *on_track;      /* by track: the slice that the sweep passed last */
    SliceId *on_any_copy;   /* the same, by original track */
} Sweep;

static void collect_ends(Sweep *sweep, BuilderState *state, unsigned jobs)
{
    for (size_t i = 0; i < 2 * state->flows.count; i++) {
        FlowEnd *end = i % 2 ? &state->flows.at[i / 2].in : &state->flows.at[i / 2].out;
        if (end->binding != FLOW_AT_SLICE && end->id != NO_ID)
            column_push(&sweep->ends, end);
    }
    SORT_BY(&sweep->ends, i, sweep->ends.at[i]->ts, jobs);
}

static void forget_slices(Sweep *sweep)
{
    for (size_t track = 0; track < sweep->trace->tracks.count; track++)
        sweep->on_track[track] = sweep->on_any_copy[track] = NO_ID;
}

static void pass_slice(Sweep *sweep, SliceId slice)
{
    const TrackId track = sweep->trace->slices.track.at[slice];
    sweep->on_track[track] = slice;
    if (!slice_is_sum(sweep->trace, slice))
        sweep->on_any_copy[sweep->trace->tracks.at[track].first] = slice;
}

static SliceId innermost_at(const Slices *slices, SliceId slice, int64_t ts)
{
    while (slice != NO_ID && slices->dur.at[slice] != UNFINISHED &&
           slices->ts.at[slice] + slices->dur.at[slice] < ts)
        slice = slices->parent.at[slice];
    return slice;
}

static void bind_enclosing(Sweep *sweep)
{
    const Slices *slices = &sweep->trace->slices;
    forget_slices(sweep);
    SliceId next = 0;
    for (size_t i = 0; i < sweep->ends.count; i++) {
        FlowEnd *end = sweep->ends.at[i];
        if (end->binding != FLOW_ENCLOSING)
            continue;
        while (next < slices->ts.count && slices->ts.at[next] <= end->ts)
            pass_slice(sweep, next++);
        SliceId *own = &sweep->on_track[end->id], *any = &sweep->on_any_copy[end->id];
        *own = innermost_at(slices, *own, end->ts);
        *any = innermost_at(slices, *any, end->ts);
        end->id = *own == NO_ID ? *any : *any == NO_ID ? *own : MAX(*own, *any);
    }
}

static void bind_next(Sweep *sweep)
{
    const Slices *slices = &sweep->trace->slices;
    forget_slices(sweep);
    SliceId passed = (SliceId)slices->ts.count;
    for (size_t i = sweep->ends.count; i--;) {
        FlowEnd *end = sweep->ends.at[i];
        if (end->binding != FLOW_NEXT)
            continue;
        while (passed && slices->ts.at[passed - 1] >= end->ts)
            pass_slice(sweep, --passed);
        const SliceId any = sweep->on_any_copy[end->id];
        end->id = any != NO_ID ? any : sweep->on_track[end->id];
    }
}

void builder_bind_flows(Builder *builder, unsigned jobs)
{
    Trace *trace = builder->trace;
    BuilderState *state = builder->state;
    Sweep sweep = { .trace = trace,
                    .on_track = ALLOC(SliceId, trace->tracks.count),
                    .on_any_copy = ALLOC(SliceId, trace->tracks.count) };
    collect_ends(&sweep, state, jobs);
    bind_enclosing(&sweep);
    bind_next(&sweep);
    column_free(&sweep.ends);
    free(sweep.on_track);
    free(sweep.on_any_copy);

    for (size_t i = 0; i < state->flows.count; i++) {
        const Flow flow = { state->flows.at[i].out.id, state->flows.at[i].in.id };
        if (flow.out != NO_ID && flow.in != NO_ID)
            column_push(&trace->flows, flow);
    }
    builder_warn(builder, WARNING_NOTE, state->flows.count - trace->flows.count,
                 "flows that start or end outside any slice were dropped");
}
