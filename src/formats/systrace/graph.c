/* Finds each line's task, matches exits to entries, and places the calls in time. */
#include "formats/systrace/graph.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/numbers.h"

enum {
    EVENT_CALL =
        EVENT_FIRST_PRIVATE, /* tid, name, args, `place`: the CPU; its duration as detail */
    EVENTS_A_BATCH = 1 << 14,
    TIME_STEP = 1000, /* of a printed time */
};

typedef COLUMN(GraphCall) CallList;

/* One task's calls. Those that have ended are in Matcher.calls, each after its children. */
typedef struct {
    CallList open;
    IdColumn loose; /* ended, and in no ended call */
} Lane;

typedef struct {
    COLUMN(Lane) lanes;
    Map lane_ids;
    CallList calls;
    uint64_t lost_exits, nameless, unfinished;
} Matcher;

/* ---- Lines ---- */

static StringId intern(const Graph *graph, Text text)
{
    return text.size ? string_cache_intern(graph->player->strings, text) : 0;
}

/* The tracer cuts names to seven bytes, so any other event's is better. */
static void name_task(Graph *graph, GraphTask task, int64_t ts, EventList *events)
{
    const StringId name = task.tid > 0 ? intern(graph, task.name) : 0;
    if (!name || map_get(&graph->names, (uint32_t)task.tid, 0) == name)
        return;
    map_put(&graph->names, (uint32_t)task.tid, 0, name);
    event_add(events, (SystemEvent){ .ts = ts == NO_NUMBER ? -TIME_LIMIT : ts,
                                     .kind = EVENT_THREAD,
                                     .place = NAME_GUESSED,
                                     .tid = task.tid,
                                     .name = name,
                                     .pid = NO_PID });
}

static void add_switch(Graph *graph, uint32_t number, const GraphLine *line, EventList *events)
{
    GraphCpu *cpu = column_reach(&graph->cpus, number);
    if (!cpu->has_switched)
        cpu->first_tid = line->previous.tid;
    cpu->has_switched = true;
    cpu->tid = line->task.tid;
    graph->switched_cpu = number;
    name_task(graph, line->previous, line->ts, events);
}

/* "sched_switch: prev_comm=...", or the bare text of a marker. */
static void add_comment(Graph *graph, const GraphCall *at, Text text, EventList *events)
{
    Player *player = graph->player;
    FtraceLine line = { .ts = at->ts, .tid = at->tid, .pid = NO_PID, .cpu = at->cpu };
    Text rest = text;
    const Text word = text_word(&rest);
    const bool is_event = text_ends(word, ":") && text_find_char(word, '|') == TEXT_NOT_FOUND;
    line.event = is_event ? text_head(word, word.size - 1) : TEXT("print");
    line.fields = is_event ? text_trim(rest) : text;
    if (at->ts == NO_NUMBER || at->tid == NO_PID)
        builder_warn(player->builder, WARNING_NOTE, 1,
                     "events among the calls have no time or no task, and are not shown: set the "
                     "options funcgraph-abstime and funcgraph-proc");
    else if (!ftrace_line_decode(&line, player->strings, events, &player->tally))
        player->tally.unknown++;
}

void graph_add(Graph *graph, const GraphLine *line, EventList *events)
{
    const uint32_t number = line->cpu == NO_CPU ? graph->switched_cpu : (uint32_t)line->cpu;
    const GraphCpu *cpu = column_reach(&graph->cpus, number);
    GraphCall call = {
        .ts = line->ts,
        .dur = line->dur,
        .parent = NO_ID,
        .indent = line->indent,
        .tid = line->task.tid == NO_PID && cpu->has_switched ? cpu->tid : line->task.tid,
        .cpu = number,
        .kind = (uint8_t)line->kind,
    };
    name_task(graph, line->task, line->ts, events);
    if (line->kind == GRAPH_SWITCH) {
        add_switch(graph, number, line, events);
    } else if (line->kind == GRAPH_COMMENT) {
        add_comment(graph, &call, line->name, events);
    } else if (line->kind != GRAPH_ORNAMENT) {
        call.name = intern(graph, line->name);
        call.arguments = intern(graph, line->arguments);
        call.result = intern(graph, line->result);
        column_push(&graph->lines, call);
    }
}

/* ---- Matching ---- */

/* Every CPU has an idle task of its own, though all have tid 0. */
static Lane *lane_of(Matcher *matcher, const GraphCall *line)
{
    const uint32_t cpu = line->tid > 0 ? 0 : line->cpu;
    const uint32_t id =
        map_intern(&matcher->lane_ids, (uint32_t)line->tid, cpu, matcher->lanes.count);
    if (id == matcher->lanes.count)
        column_push(&matcher->lanes, (Lane){ 0 });
    return &matcher->lanes.at[id];
}

static int64_t add_times(int64_t a, int64_t b)
{
    return time_clamp(wrapping_add(a, b));
}

/* Without an entry, only the duration says how far back a call reaches. */
static bool reaches(const GraphCall *call, const GraphCall *child)
{
    return add_times(call->inner, child->dur) - TIME_STEP <= call->dur &&
           (call->ts == NO_NUMBER || child->ts >= call->ts - 2 * TIME_STEP);
}

/* Ends a call, which takes in those that are indented further. An entry's `parent` holds how many
 * loose calls came before it. */
static void end_call(Matcher *matcher, Lane *lane, GraphCall call)
{
    const bool has_entry = call.kind == GRAPH_ENTRY;
    const size_t first = has_entry          ? call.parent
                         : lane->open.count ? column_last(&lane->open)->parent
                                            : 0;
    int64_t span = 0;
    while (call.kind != GRAPH_LEAF && lane->loose.count > first) {
        GraphCall *child = &matcher->calls.at[*column_last(&lane->loose)];
        if (!has_entry && (child->indent <= call.indent || !reaches(&call, child)))
            break;
        child->parent = builder_next_id(matcher->calls.count, "calls");
        call.inner = add_times(call.inner, child->dur);
        if (call.ts != NO_NUMBER && child->ts != NO_NUMBER)
            span = MAX(span, add_times(add_times(child->ts, -call.ts), child->dur));
        lane->loose.count--;
    }
    call.dur = MAX(call.dur == NO_NUMBER ? span : call.dur, call.inner);
    call.parent = NO_ID;
    column_push(&lane->loose, builder_next_id(matcher->calls.count, "calls"));
    column_push(&matcher->calls, call);
}

static bool is_exit_of(const GraphCall *line, const GraphCall *entry)
{
    return line->kind == GRAPH_EXIT && line->indent == entry->indent &&
           (!line->name || line->name == entry->name);
}

static void match_line(Matcher *matcher, GraphCall line)
{
    Lane *lane = lane_of(matcher, &line);
    while (lane->open.count && column_last(&lane->open)->indent >= line.indent) {
        GraphCall call = lane->open.at[--lane->open.count];
        if (is_exit_of(&line, &call)) {
            const bool has_times = line.ts != NO_NUMBER && call.ts != NO_NUMBER;
            call.dur = line.dur == NO_NUMBER && has_times ? add_times(line.ts, -call.ts) : line.dur;
            call.result = line.result;
            end_call(matcher, lane, call);
            return;
        }
        matcher->lost_exits++;
        end_call(matcher, lane, call);
    }
    if (line.kind == GRAPH_ENTRY) {
        line.parent = (uint32_t)lane->loose.count;
        column_push(&lane->open, line);
    } else if (line.kind == GRAPH_LEAF) {
        end_call(matcher, lane, line);
    } else if (line.name && line.dur != NO_NUMBER) {
        /* Its entry was overwritten or, under tracing_thresh, never written. */
        line.ts = line.ts == NO_NUMBER ? NO_NUMBER : add_times(line.ts, -line.dur);
        end_call(matcher, lane, line);
    } else {
        matcher->nameless++;
    }
}

/* ---- Placing ---- */

static void finish_lane(Matcher *matcher, Lane *lane)
{
    while (lane->open.count) {
        GraphCall call = lane->open.at[--lane->open.count];
        matcher->unfinished++;
        call.is_unfinished = call.ts != NO_NUMBER;
        end_call(matcher, lane, call);
    }
    int64_t free_from = -TIME_LIMIT;
    for (size_t i = 0; i < lane->loose.count; i++) {
        GraphCall *call = &matcher->calls.at[lane->loose.at[i]];
        call->ts = MAX(call->ts == NO_NUMBER ? 0 : call->ts, free_from);
        free_from = add_times(call->ts, call->dur);
    }
    column_free(&lane->open);
    column_free(&lane->loose);
}

/* Backward, so that a call comes after its parent and its later siblings. */
static void place_children(CallList *calls)
{
    for (size_t i = calls->count; i-- > 0;) {
        GraphCall *call = &calls->at[i];
        if (call->parent != NO_ID) {
            GraphCall *parent = &calls->at[call->parent];
            parent->inner = add_times(parent->inner, -call->dur);
            const int64_t earliest = add_times(parent->ts, parent->inner);
            const int64_t latest = add_times(parent->room, -call->dur);
            parent->room = call->ts =
                MIN(call->ts == NO_NUMBER ? earliest : MAX(call->ts, earliest), latest);
        }
        call->room = add_times(call->ts, call->dur);
    }
}

static void queue_calls(Graph *graph, const CallList *calls, EventQueue *queue)
{
    EventList events = { 0 };
    for (size_t i = 0; i < calls->count; i++) {
        const GraphCall *call = &calls->at[i];
        if (call->arguments)
            args_put_string(&graph->args, intern(graph, TEXT("arguments")), call->arguments);
        if (call->result)
            args_put_string(&graph->args, intern(graph, TEXT("retval")), call->result);
        const SystemEvent event = { .ts = call->ts,
                                    .kind = EVENT_CALL,
                                    .place = EVENT_PLACE(call->cpu),
                                    .tid = call->tid,
                                    .name = call->name,
                                    .args = builder_args(graph->player->builder, &graph->args) };
        const int64_t dur = call->is_unfinished ? UNFINISHED : call->dur;
        event_add_detailed(&events, event, &dur, sizeof dur);
        if (events.count >= EVENTS_A_BATCH || i + 1 == calls->count)
            event_flush(&events, queue);
    }
    column_free(&events);
}

void graph_finish(Graph *graph, EventQueue *queue)
{
    Matcher matcher = { 0 };
    bool lacks_times = false;
    for (size_t i = 0; i < graph->lines.count; i++) {
        GraphCall line = graph->lines.at[i];
        const GraphCpu *cpu = &graph->cpus.at[line.cpu];
        if (line.tid == NO_PID && cpu->has_switched)
            line.tid = cpu->first_tid;
        lacks_times |= line.ts == NO_NUMBER;
        match_line(&matcher, line);
    }
    column_free(&graph->lines);
    for (size_t i = 0; i < matcher.lanes.count; i++)
        finish_lane(&matcher, &matcher.lanes.at[i]);
    place_children(&matcher.calls);
    queue_calls(graph, &matcher.calls, queue);

    Builder *builder = graph->player->builder;
    builder_warn(builder, WARNING_NOTE, lacks_times,
                 "the calls have durations but no times, so each task's are laid end to end: set "
                 "the option funcgraph-abstime");
    builder_warn(builder, WARNING_LOSS, matcher.lost_exits,
                 "calls lost their exits, and end with the last call inside them");
    builder_warn(builder, WARNING_NOTE, matcher.nameless,
                 "calls ended whose entry was not recorded");
    builder_warn(builder, WARNING_NOTE, matcher.unfinished,
                 "calls have no exit: tracing stopped inside them, or the text is cut off");
    column_free(&matcher.lanes);
    map_free(&matcher.lane_ids);
    column_free(&matcher.calls);
}

/* ---- The replay ---- */

static ThreadId thread_of(Graph *graph, const SystemEvent *event)
{
    if (event->tid > 0)
        return task_table_find(&graph->player->tasks, event->tid, NO_PID);
    const bool is_idle = event->tid == 0;
    ThreadId *known = &graph->cpus.at[event->place].threads[is_idle];
    if (!*known) {
        Builder *builder = graph->player->builder;
        char name[32];
        snprintf(name, sizeof name, "%s%" PRIu32, is_idle ? "swapper/" : "CPU ",
                 (uint32_t)event->place);
        const ThreadId thread = builder_new_thread(builder, NO_ID, NO_NUMBER);
        builder->trace->threads.at[thread].name = intern(graph, text_of(name));
        *known = thread + 1;
    }
    return *known - 1;
}

size_t graph_play(void *context, const SystemEvent *event, size_t count)
{
    (void)count;
    Graph *graph = context;
    Builder *builder = graph->player->builder;
    int64_t dur;
    player_detail(graph->player, &dur);
    const SliceEvent slice = { .ts = event->ts,
                               .track = builder_thread_track(builder, thread_of(graph, event)),
                               .name = event->name,
                               .args = event->args };
    builder_children_first(builder, slice.track);
    builder_slice(builder, &slice, dur);
    return 1;
}

void graph_free(Graph *graph)
{
    column_free(&graph->cpus);
    map_free(&graph->names);
    column_free(&graph->args);
}
