/* Replaying marks in time order. */
#include "formats/chrome/pairing.h"

#include "base/numbers.h"
#include "model/brackets.h"

typedef struct {
    Builder *builder;
    Map operations; /* (cookie, process, or NO_ID for any) -> the track on which it is open */
    Map open_flows; /* cookie -> its entry in `departures`, from which any number may arrive */
    COLUMN(FlowEnd) departures;
    uint64_t stray_ends;
    Brackets brackets;
} Replay;

static void end_slice(Builder *builder, const SliceEvent *event, int64_t thread_ts)
{
    const SliceId slice = builder_end(builder, event);
    const IntColumn *starts = &builder->trace->slices.thread_ts;
    if (thread_ts != NO_NUMBER && slice < starts->count && starts->at[slice])
        builder_thread_time(builder, slice, starts->at[slice],
                            wrapping_subtract(thread_ts, starts->at[slice]));
}

static TrackId find_operation(const Replay *replay, const Mark *mark)
{
    const TrackId own = map_get(&replay->operations, mark->cookie, mark->place);
    const bool crosses =
        mark->scope == ID_GLOBAL || (mark->scope == ID_PLAIN && mark->kind != MARK_ASYNC_BEGIN);
    return own == NO_ID && crosses ? map_get(&replay->operations, mark->cookie, NO_ID) : own;
}

/* An operation lies on the track that has the name of its outermost slice. */
static TrackId start_operation(Replay *replay, const Mark *mark)
{
    Builder *builder = replay->builder;
    const TrackId named = builder_process_track(builder, mark->place, TRACK_ASYNC, mark->name);
    const TrackId track = builder_async_track(builder, named, mark->cookie, true);
    map_put(&replay->operations, mark->cookie, mark->place, track);
    if (mark->scope != ID_LOCAL)
        map_put(&replay->operations, mark->cookie, NO_ID, track);
    return track;
}

static void forget_operation(Replay *replay, uint64_t cookie, TrackId track)
{
    map_remove(&replay->operations, cookie, replay->builder->trace->tracks.at[track].process);
    if (map_get(&replay->operations, cookie, NO_ID) == track)
        map_remove(&replay->operations, cookie, NO_ID);
}

/* Returns the slice that it starts, or NO_ID. */
static SliceId replay_async(Replay *replay, const Mark *mark, SliceEvent *event)
{
    Builder *builder = replay->builder;
    event->track = find_operation(replay, mark);
    if (event->track == NO_ID && mark->kind == MARK_ASYNC_END) {
        replay->stray_ends++;
        return NO_ID;
    }
    if (event->track == NO_ID)
        event->track = start_operation(replay, mark);
    SliceId slice = NO_ID;
    if (mark->kind == MARK_ASYNC_BEGIN)
        slice = builder_begin(builder, event);
    else if (mark->kind == MARK_ASYNC_END)
        builder_end(builder, event);
    else
        slice = builder_instant(builder, event);
    if (builder_open_slice(builder, event->track) == NO_ID)
        forget_operation(replay, mark->cookie, event->track);
    return slice;
}

static void replay_flow(Replay *replay, const Mark *mark, int64_t ts)
{
    const FlowEnd here = { ts, mark->place, mark->binding };
    uint32_t open = map_get(&replay->open_flows, mark->cookie, 0);
    if (open != NO_ID && mark->hop & HOP_ARRIVES)
        builder_flow(replay->builder, replay->departures.at[open], here);
    if (!(mark->hop & HOP_LEAVES))
        return;
    if (open == NO_ID) {
        open = (uint32_t)replay->departures.count;
        column_push(&replay->departures, here);
        map_put(&replay->open_flows, mark->cookie, 0, open);
    }
    replay->departures.at[open] = here;
}

static void replay_mark(Replay *replay, const Pairing *pairing, size_t row)
{
    Builder *builder = replay->builder;
    const Mark *mark = &pairing->marks.at[row];
    const int64_t ts = pairing->ts.at[row];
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
        const SliceId slice = replay_async(replay, mark, &event);
        if (mark->hop && slice != NO_ID)
            replay_flow(replay,
                        &(Mark){ .cookie = pairing->carried_flows.at[row],
                                 .place = slice,
                                 .binding = FLOW_AT_SLICE,
                                 .hop = mark->hop },
                        ts);
    }
}

/* Whether it is a begin or an end that needs nothing but its place in a list of brackets. */
static bool is_bracket(const Mark *mark)
{
    const uint32_t own_to_end = (mark->name | mark->args) & -(uint32_t)(mark->kind == MARK_END);
    return mark->kind <= MARK_END && mark->thread_ts == NO_NUMBER && !own_to_end;
}

static void take_mark(Replay *replay, const Pairing *pairing, size_t row)
{
    const Mark *mark = &pairing->marks.at[row];
    Brackets *brackets = &replay->brackets;
    const bool waits = is_bracket(mark);
    if (brackets->count == MAX_BRACKETS || (brackets->count && !waits))
        builder_brackets(replay->builder, brackets);
    if (waits)
        brackets->at[brackets->count++] =
            (Bracket){ { pairing->ts.at[row], mark->place, mark->name, mark->category, mark->args },
                       mark->kind == MARK_END };
    else
        replay_mark(replay, pairing, row);
}

void pairing_finish(Pairing *pairing, Builder *builder, unsigned jobs)
{
    Replay replay = { .builder = builder };
    IdColumn order = pairing_order(pairing, builder->trace->tracks.count, jobs);
    for (size_t i = 0; i < pairing->ts.count; i++)
        take_mark(&replay, pairing, order.count ? order.at[i] : i);
    builder_brackets(builder, &replay.brackets);
    builder_warn(builder, WARNING_NOTE, replay.stray_ends,
                 "ends of async operations that had not begun were ignored");
    column_free(&order);
    column_free(&replay.departures);
    map_free(&replay.operations);
    map_free(&replay.open_flows);
    column_free(&pairing->ts);
    column_free(&pairing->marks);
    column_free(&pairing->carried_flows);
}
