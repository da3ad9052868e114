/* Plays TrackEvents, in time order, into slices, counters and flows. */
#include "formats/perfetto/reader.h"

enum { REACH_GLOBAL = 1, REACH_PROCESS = 2 };

/* Spreads a small number over 64 bits, so that it can qualify an id. */
#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

void track_replay_free(TrackReplay *replay)
{
    map_free(&replay->flows);
    column_free(&replay->flow_ends);
    map_free(&replay->operations);
    column_free(&replay->covered_until);
    column_free(&replay->settled);
}

static SliceEvent slice_of(const SystemEvent *event, TrackId track)
{
    return (SliceEvent){ event->ts, track, event->name, event->category, event->args };
}

/* `phase` is 'B', 'E' or 'I'. Only an end can lack a track. */
static inline void play_on(Reader *reader, const SystemEvent *event, char phase, TrackId track)
{
    const SliceEvent slice = slice_of(event, track);
    TrackReplay *replay = &reader->replay;
    replay->phase = phase;
    if (track == NO_ID) {
        replay->slice = NO_ID;
        reader->stray_ends++;
    } else if (phase == 'B') {
        replay->slice = builder_begin(reader->builder, &slice);
    } else if (phase == 'E') {
        replay->slice = builder_end(reader->builder, &slice);
    } else {
        replay->slice = builder_instant(reader->builder, &slice);
    }
}

static inline void play_slice(Reader *reader, const SystemEvent *event, char phase,
                              uint32_t descriptor)
{
    play_on(reader, event, phase,
            descriptors_track(&reader->descriptors, descriptor, event->name, phase != 'E'));
    const Descriptor *known = &reader->descriptors.all.at[descriptor];
    IdColumn *settled = &reader->replay.settled;
    if (!*column_reach(settled, descriptor) && descriptor_is_settled(known))
        settled->at[descriptor] = known->track + 1;
}

/* Plays the leading events that are begins, or ends that say nothing else, on settled tracks.
 * Returns how many. */
static size_t play_brackets(Reader *reader, const SystemEvent *events, size_t count)
{
    enum { EVENTS_AHEAD = 48 };
    const IdColumn settled = reader->replay.settled;
    Brackets *brackets = &reader->player.marks;
    size_t taken = 0;
    for (; taken < MIN(count, MAX_BRACKETS); taken++) {
        const SystemEvent *event = &events[taken];
        __builtin_prefetch(&events[MIN(taken + EVENTS_AHEAD, count)]);
        const uint32_t ends = (uint32_t)event->kind - EVENT_BEGIN;
        if (ends > 1 || event->place >= settled.count || !settled.at[event->place] ||
            (event->name | event->category | event->args) & -ends)
            break;
        brackets->at[taken] = (Bracket){ slice_of(event, settled.at[event->place] - 1), ends };
    }
    if (taken) {
        brackets->count = taken;
        reader->replay.phase = brackets->at[taken - 1].is_end ? 'E' : 'B';
        reader->replay.slice = builder_brackets(reader->builder, brackets);
    }
    return taken;
}

static void play_thread_time(Reader *reader, int64_t time)
{
    const TrackReplay *replay = &reader->replay;
    if (replay->slice == NO_ID)
        return;
    const IntColumn *begins = &reader->builder->trace->slices.thread_ts;
    if (replay->phase != 'E') {
        const int64_t dur = replay->phase == 'X'   ? replay->thread_dur
                            : replay->phase == 'B' ? UNFINISHED
                                                   : 0;
        builder_thread_time(reader->builder, replay->slice, time, dur);
    } else if (replay->slice < begins->count && begins->at[replay->slice]) {
        const int64_t begin = begins->at[replay->slice];
        builder_thread_time(reader->builder, replay->slice, begin, MAX(time - begin, 0));
    }
}

/* ---- Flows ---- */

static FlowEnd end_at_slice(const Reader *reader, SliceId slice)
{
    return (FlowEnd){ reader->builder->trace->slices.ts.at[slice], slice, FLOW_AT_SLICE };
}

static void play_flow(Reader *reader, uint64_t id, uint32_t scope, FlowEnd here,
                      FlowActions actions)
{
    TrackReplay *replay = &reader->replay;
    const uint32_t known = map_get(&replay->flows, id, scope);
    if (known != NO_ID && actions & FLOW_LINK) {
        const FlowEnd last = replay->flow_ends.at[known];
        const bool is_backward =
            here.binding == FLOW_AT_SLICE && last.binding == FLOW_AT_SLICE && here.ts < last.ts;
        builder_flow(reader->builder, is_backward ? here : last, is_backward ? last : here);
    }
    if (actions & FLOW_FORGET) {
        map_remove(&replay->flows, id, scope);
    } else if (actions & FLOW_CARRY && known != NO_ID) {
        replay->flow_ends.at[known] = here;
    } else if (actions & FLOW_START && known == NO_ID) {
        map_put(&replay->flows, id, scope, (uint32_t)replay->flow_ends.count);
        column_push(&replay->flow_ends, here);
    }
}

/* ---- Chrome's JSON phases ---- */

static void play_flow_point(Reader *reader, const SystemEvent *event, const LegacyDetail *detail)
{
    const TrackId track = descriptors_track(&reader->descriptors, event->place, event->name, true);
    const IntColumn *covered = &reader->replay.covered_until;
    const SliceId open = builder_open_slice(reader->builder, track);
    FlowEnd here = { event->ts, track, FLOW_ENCLOSING };
    if (detail->phase == 'f' && !detail->binds_to_enclosing)
        here.binding = FLOW_NEXT;
    else if (open != NO_ID && (track >= covered->count || covered->at[track] <= event->ts))
        here = end_at_slice(reader, open);
    play_flow(reader, (uint64_t)detail->number, detail->scope, here,
              detail->phase == 's'   ? FLOW_START
              : detail->phase == 't' ? FLOW_LINK | FLOW_CARRY
                                     : FLOW_LINK);
}

static void play_complete(Reader *reader, const SystemEvent *event, const LegacyDetail *detail)
{
    TrackReplay *replay = &reader->replay;
    const TrackId track = descriptors_track(&reader->descriptors, event->place, event->name, true);
    const SliceEvent slice = slice_of(event, track);
    replay->slice = builder_slice(reader->builder, &slice, detail->number);
    replay->phase = 'X';
    replay->thread_dur = detail->thread_dur;
    const int64_t end = event->ts + detail->number;
    if (track >= replay->covered_until.count || replay->covered_until.at[track] < end)
        column_put(&replay->covered_until, track, end);
}

static void play_instant(Reader *reader, const SystemEvent *event, const LegacyDetail *detail)
{
    Descriptors *descriptors = &reader->descriptors;
    uint32_t descriptor = detail->reach == REACH_GLOBAL ? GLOBAL_DESCRIPTOR : event->place;
    if (detail->reach == REACH_PROCESS) {
        const ProcessId process = descriptors_resolve(descriptors, descriptor)->process;
        if (process != NO_ID)
            descriptor = descriptors_by_ids(
                descriptors, 0, (int32_t)reader->builder->trace->processes.at[process].pid,
                NO_NUMBER);
    }
    play_slice(reader, event, 'I', descriptor);
}

/* An operation lies on the track that its first event names, in the process of that event. */
static void play_async(Reader *reader, const SystemEvent *event, const LegacyDetail *detail,
                       char phase)
{
    Builder *builder = reader->builder;
    Map *operations = &reader->replay.operations;
    const ProcessId process = descriptors_resolve(&reader->descriptors, event->place)->process;
    const uint64_t id =
        (uint64_t)detail->number + (detail->is_local ? (process + UINT64_C(1)) * GOLDEN_RATIO : 0);

    TrackId lane = map_get(operations, id, detail->scope);
    if (lane == NO_ID && phase != 'E') {
        const TrackId track = builder_process_track(builder, process, TRACK_ASYNC, event->name);
        lane = builder_async_track(builder, track, id + detail->scope * GOLDEN_RATIO * GOLDEN_RATIO,
                                   true);
        map_put(operations, id, detail->scope, lane);
    }
    play_on(reader, event, phase, lane);
    if (lane != NO_ID && builder_open_slice(builder, lane) == NO_ID)
        map_remove(operations, id, detail->scope);
}

static void play_legacy(Reader *reader, const SystemEvent *event)
{
    LegacyDetail detail;
    player_detail(&reader->player, &detail);
    reader->replay.slice = NO_ID;
    switch (detail.phase) {
    case 'B':
    case 'E': play_slice(reader, event, detail.phase, event->place); break;
    case 'X': play_complete(reader, event, &detail); break;
    case 'i':
    case 'I':
    case 'R': play_instant(reader, event, &detail); break;
    case 'b':
    case 'S': play_async(reader, event, &detail, 'B'); break;
    case 'e':
    case 'F': play_async(reader, event, &detail, 'E'); break;
    case 'n':
    case 'T':
    case 'p': play_async(reader, event, &detail, 'I'); break;
    case 's':
    case 't':
    case 'f': play_flow_point(reader, event, &detail); break;
    default: reader->unknown_events++;
    }
}

static void play_name(Reader *reader, const SystemEvent *event)
{
    const Descriptor *descriptor = descriptors_resolve(&reader->descriptors, event->place);
    const NameSource source = event->flag ? NAME_FROM_KERNEL : NAME_FROM_PROGRAM;
    if (event->kind == EVENT_NAME_PROCESS)
        task_table_name_process(&reader->player.tasks, descriptor->process, event->name, source);
    else if (descriptor->thread != NO_ID)
        task_table_name_thread(&reader->player.tasks, descriptor->thread, event->name, source);
}

static void play_value(Reader *reader, const SystemEvent *event)
{
    if (reader->descriptors.all.at[event->place].role == ROLE_COUNTER)
        builder_counter(reader->builder,
                        descriptors_track(&reader->descriptors, event->place, 0, true), event->ts,
                        event->real);
    else
        reader->malformed++;
}

/* A line needs a thread. */
static void play_log(Reader *reader, const SystemEvent *event)
{
    TrackLogDetail detail;
    player_detail(&reader->player, &detail);
    const ThreadId thread = descriptors_resolve(&reader->descriptors, event->place)->thread;
    if (thread != NO_ID)
        column_push(&reader->builder->trace->logs,
                    (LogLine){ event->ts, thread, detail.priority, event->name, detail.message });
}

static void play_event(Reader *reader, const SystemEvent *event)
{
    TrackReplay *replay = &reader->replay;
    if (event->kind <= EVENT_LEGACY &&
        reader->descriptors.all.at[event->place].role == ROLE_COUNTER) {
        replay->slice = NO_ID;
        reader->malformed++;
        return;
    }
    switch (event->kind) {
    case EVENT_BEGIN: play_slice(reader, event, 'B', event->place); break;
    case EVENT_END: play_slice(reader, event, 'E', event->place); break;
    case EVENT_INSTANT: play_slice(reader, event, 'I', event->place); break;
    case EVENT_LEGACY: play_legacy(reader, event); break;
    case EVENT_TRACK_LOG: play_log(reader, event); break;
    case EVENT_TRACK_VALUE: play_value(reader, event); break;
    case EVENT_NAME_THREAD:
    case EVENT_NAME_PROCESS: play_name(reader, event); break;
    case EVENT_THREAD_TIME: play_thread_time(reader, event->integer); break;
    case EVENT_FLOW:
        if (replay->slice != NO_ID)
            play_flow(reader, (uint64_t)event->integer, 0, end_at_slice(reader, replay->slice),
                      event->place);
        break;
    }
}

size_t track_events_play(Reader *reader, const SystemEvent *events, size_t count)
{
    const size_t played = events->kind <= EVENT_END ? play_brackets(reader, events, count) : 0;
    if (!played)
        play_event(reader, events);
    return MAX(played, 1);
}
