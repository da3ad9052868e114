/* Replaying marks in time order. Those of one instant keep the order of the file. */
#include "formats/chrome/pairing.h"

#include "base/numbers.h"
#include "base/sort.h"

typedef struct {
    Builder *builder;
    Map open_flows; /* cookie -> its entry in `departures` */
    COLUMN(FlowEnd) departures;
    uint64_t stray_ends;
} Replay;

static void end_slice(Builder *builder, const SliceEvent *event, int64_t thread_ts)
{
    const SliceId slice = builder_end(builder, event);
    const IntColumn *starts = &builder->trace->slices.thread_ts;
    if (thread_ts != NO_NUMBER && slice < starts->count && starts->at[slice])
        builder_thread_time(builder, slice, starts->at[slice],
                            wrapping_subtract(thread_ts, starts->at[slice]));
}

static void replay_async(Replay *replay, const Mark *mark, SliceEvent *event)
{
    Builder *builder = replay->builder;
    event->track =
        builder_async_track(builder, mark->place, mark->cookie, mark->kind != MARK_ASYNC_END);
    if (event->track == NO_ID)
        replay->stray_ends++;
    else if (mark->kind == MARK_ASYNC_BEGIN)
        builder_begin(builder, event);
    else if (mark->kind == MARK_ASYNC_END)
        builder_end(builder, event);
    else
        builder_instant(builder, event);
}

static void replay_flow(Replay *replay, const Mark *mark, int64_t ts)
{
    const FlowEnd here = { ts, mark->place, mark->binding };
    uint32_t open = map_get(&replay->open_flows, mark->cookie, 0);
    if (open != NO_ID && mark->hop & HOP_ARRIVES)
        builder_flow(replay->builder, replay->departures.at[open], here);
    if (open != NO_ID && mark->hop & HOP_CLOSES)
        map_remove(&replay->open_flows, mark->cookie, 0);
    if (!(mark->hop & HOP_LEAVES))
        return;
    if (open == NO_ID) {
        open = (uint32_t)replay->departures.count;
        column_push(&replay->departures, here);
        map_put(&replay->open_flows, mark->cookie, 0, open);
    }
    replay->departures.at[open] = here;
}

static void replay_mark(Replay *replay, const Mark *mark, int64_t ts)
{
    Builder *builder = replay->builder;
    SliceEvent event = { ts, mark->place, mark->name, mark->category, mark->args };
    if (mark->kind == MARK_BEGIN) {
        const SliceId slice = builder_begin(builder, &event);
        if (mark->thread_ts != NO_NUMBER)
            builder_thread_time(builder, slice, mark->thread_ts, UNFINISHED);
    } else if (mark->kind == MARK_END) {
        end_slice(builder, &event, mark->thread_ts);
    } else if (mark->kind == MARK_FLOW) {
        replay_flow(replay, mark, ts);
    } else {
        replay_async(replay, mark, &event);
    }
}

void pairing_finish(Pairing *pairing, Builder *builder, unsigned jobs)
{
    Replay replay = { .builder = builder };
    const bool sorted = sort_is_ascending(pairing->ts.at, pairing->ts.count);
    IdColumn order = sorted ? (IdColumn){ 0 } : sort_order(pairing->ts.at, pairing->ts.count, jobs);
    for (size_t i = 0; i < pairing->ts.count; i++) {
        const size_t row = sorted ? i : order.at[i];
        replay_mark(&replay, &pairing->marks.at[row], pairing->ts.at[row]);
    }
    builder_warn(builder, WARNING_NOTE, replay.stray_ends,
                 "ends of async operations that had not begun were ignored");
    column_free(&order);
    column_free(&replay.departures);
    map_free(&replay.open_flows);
    column_free(&pairing->ts);
    column_free(&pairing->marks);
}
