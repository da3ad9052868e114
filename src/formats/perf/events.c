/* Reads event attributes, and decides what each event means. */
#include "formats/perf/events.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "formats/perf/hybrid.h"

enum { WORD = 8, NANOSECONDS_A_SECOND = 1000000000 };

/* A big-endian compiler fills each byte of a bit field from the top. */
static uint64_t read_options(Cursor *attr)
{
    const bool big_endian = attr->swapped != HOST_IS_BIG_ENDIAN;
    uint64_t options = 0;
    for (unsigned byte = 0; byte < WORD; byte++) {
        const unsigned bits = cursor_u8(attr);
        for (unsigned bit = 0; bit < 8; bit++)
            options |= (uint64_t)(bits >> (big_endian ? 7 - bit : bit) & 1) << (8 * byte + bit);
    }
    return options;
}

void perf_events_add(PerfEvents *events, Cursor attr, Cursor ids)
{
    enum { WAKEUP_TO_CONFIG1 = 16, REGISTERS_TO_AUX_WATERMARK = 12 };
    PerfEvent event = { .type = cursor_u32(&attr), .metric = NO_ID, .whole = NO_ID };
    cursor_skip(&attr, sizeof(uint32_t));
    event.config = cursor_u64(&attr);
    event.period = cursor_u64(&attr);
    event.fields = cursor_u64(&attr);
    event.read_format = cursor_u64(&attr);
    event.options = read_options(&attr);
    cursor_skip(&attr, WAKEUP_TO_CONFIG1);
    event.is_auxiliary = cursor_u64(&attr) == AUXILIARY_EVENT && event.type == EVENT_SOFTWARE;
    event.branch_type = cursor_u64(&attr);
    event.register_mask = cursor_u64(&attr);
    event.stack_size = cursor_u32(&attr);
    const uint32_t clock = cursor_u32(&attr);
    event.is_monotonic = event.options & ATTR_USE_CLOCK_ID && clock == CLOCK_ID_MONOTONIC;
    cursor_skip(&attr, REGISTERS_TO_AUX_WATERMARK);
    event.max_frames = cursor_u16(&attr);

    while (cursor_left(&ids) >= WORD)
        map_put(&events->by_id, cursor_u64(&ids), 0, (uint32_t)events->list.count);
    column_push(&events->list, event);
}

void perf_events_free(PerfEvents *events)
{
    column_free(&events->list);
    map_free(&events->by_id);
}

PerfEvent *perf_events_by_id(const PerfEvents *events, uint64_t id)
{
    if (events->list.count <= 1)
        return events->list.count ? events->list.at : NULL;
    const uint32_t index = map_get(&events->by_id, id, 0);
    return index != NO_ID ? &events->list.at[index] : id == 0 ? events->list.at : NULL;
}

static size_t size_of_fields(uint64_t fields)
{
    return WORD * (size_t)__builtin_popcountll(fields);
}

const PerfEvent *perf_events_of_sample(const PerfEvents *events, const Cursor *record)
{
    if (events->list.count <= 1)
        return perf_events_by_id(events, 0);
    const uint64_t fields = events->list.at[0].fields;
    if (!(fields & (FIELD_IDENTIFIER | FIELD_ID)))
        return events->list.at;
    Cursor body = { record->at, record->end, record->swapped, false };
    if (!(fields & FIELD_IDENTIFIER))
        cursor_skip(&body,
                    size_of_fields(fields & (FIELD_IP | FIELD_TID | FIELD_TIME | FIELD_ADDRESS)));
    return perf_events_by_id(events, cursor_u64(&body));
}

static const PerfEvent *event_of_trailer(const PerfEvents *events, Cursor body)
{
    const PerfEvent *first = events->list.at;
    if (!(first->fields & (FIELD_IDENTIFIER | FIELD_ID)))
        return first;
    const uint64_t later = first->fields & FIELD_IDENTIFIER ? 0 : FIELD_STREAM_ID | FIELD_CPU;
    cursor_skip(&body, cursor_left(&body) - WORD - size_of_fields(first->fields & later));
    const PerfEvent *event = perf_events_by_id(events, cursor_u64(&body));
    return event ? event : first;
}

PerfOrigin perf_events_origin(const PerfEvents *events, Cursor *body)
{
    PerfOrigin origin = { .cpu = NO_CPU };
    if (!events->list.count || !(events->list.at[0].options & ATTR_SAMPLE_ID_ALL))
        return origin;
    const uint64_t fields = event_of_trailer(events, *body)->fields;
    const size_t size = size_of_fields(fields & (FIELD_TID | FIELD_TIME | FIELD_ID | FIELD_CPU |
                                                 FIELD_STREAM_ID | FIELD_IDENTIFIER));
    if (size > cursor_left(body))
        return origin;
    Cursor trailer = *body;
    trailer.at = body->end -= size;
    if (fields & FIELD_TID) {
        origin.pid = (int32_t)cursor_u32(&trailer);
        origin.tid = (int32_t)cursor_u32(&trailer);
    }
    if (fields & FIELD_TIME) {
        const uint64_t time = cursor_u64(&trailer);
        origin.time = time < TIME_LIMIT ? (int64_t)time : 0;
    }
    cursor_skip(&trailer, size_of_fields(fields & (FIELD_ID | FIELD_STREAM_ID)));
    if (fields & FIELD_CPU)
        origin.cpu = (int32_t)cursor_u32(&trailer);
    return origin;
}

static bool is_software(const PerfEvent *event, uint64_t config)
{
    return event->type == EVENT_SOFTWARE && event->config == config;
}

bool perf_event_is_clock(const PerfEvent *event)
{
    return is_software(event, SOFTWARE_CPU_CLOCK) || is_software(event, SOFTWARE_TASK_CLOCK);
}

void perf_event_add_modes(const PerfEvent *event, Buffer *name)
{
    const uint64_t excluded = event->options & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL);
    if (excluded == ATTR_EXCLUDE_KERNEL)
        buffer_add(name, TEXT(":u"));
    else if (excluded == ATTR_EXCLUDE_USER)
        buffer_add(name, TEXT(":k"));
}

/* As perf spells it, which also says there that guests are left out. */
static void add_precision(const PerfEvent *event, Buffer *name)
{
    const size_t precision = event->options >> ATTR_PRECISION_SHIFT & 3;
    if (!precision)
        return;
    if (text_find_char(buffer_text(name), ':') == TEXT_NOT_FOUND)
        buffer_add_char(name, ':');
    buffer_add(name, text_head(TEXT("ppp"), precision));
    if (event->options & ATTR_EXCLUDE_GUEST)
        buffer_add_char(name, 'H');
}

void perf_event_standard_name(const PerfEvent *event, bool simpleperf, Buffer *name)
{
    static const char *const hardware[] = {
        "cycles",
        "instructions",
        "cache-references",
        "cache-misses",
        "branches",
        "branch-misses",
        "bus-cycles",
        "stalled-cycles-frontend",
        "stalled-cycles-backend",
        "ref-cycles",
    };
    static const char *const simpleperf_hardware[COUNT_OF(hardware)] = {
        [0] = "cpu-cycles",
        [4] = "branch-instructions",
    };
    static const char *const software[] = {
        "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
        "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy",
    };
    /* On a hybrid CPU, the upper half names the kind of core. */
    const bool is_generic = event->type == EVENT_HARDWARE || event->type == EVENT_CACHE;
    const uint64_t config = is_generic ? (uint32_t)event->config : event->config;
    if (event->type == EVENT_HARDWARE && config < COUNT_OF(hardware)) {
        const char *own = simpleperf ? simpleperf_hardware[config] : NULL;
        buffer_add(name, text_of(own ? own : hardware[config]));
    } else if (event->type == EVENT_SOFTWARE && config < COUNT_OF(software)) {
        buffer_add(name, text_of(software[config]));
    } else {
        buffer_printf(name, "event-%" PRIu32 "-0x%" PRIx64, event->type, config);
    }
    perf_event_add_modes(event, name);
    if (!simpleperf)
        add_precision(event, name);
}

static EventRole role_of(const PerfEvent *event, Text name, bool has_clock)
{
    const bool every_one = !(event->options & ATTR_FREQUENCY) && event->period == 1;
    if (text_starts(name, "sched:sched_switch") ||
        (every_one && is_software(event, SOFTWARE_CONTEXT_SWITCHES)))
        return ROLE_STOP;
    if (text_starts(name, "sched:sched_waking") || text_starts(name, "sched:sched_wakeup"))
        return ROLE_WAKE;
    if (text_starts(name, "offcpu-time"))
        return ROLE_WAIT;
    if (event->type == EVENT_TRACEPOINT || is_software(event, SOFTWARE_DUMMY))
        return ROLE_NONE;
    return has_clock ? ROLE_NONE : ROLE_COUNTER;
}

static const char *stack_method(const PerfEvent *event)
{
    if (event->fields & FIELD_STACK || perf_event_is_unwound(event))
        return "stacks by DWARF";
    if (event->fields & FIELD_BRANCHES && event->branch_type & BRANCH_CALL_STACK)
        return "stacks by LBR";
    return event->fields & FIELD_CHAIN ? "stacks by frame pointer" : "no stacks";
}

static void declare_metric(PerfEvent *event, Text name, Builder *builder)
{
    const bool by_frequency = event->options & ATTR_FREQUENCY;
    const bool is_time = perf_event_is_clock(event) || event->role == ROLE_WAIT ||
                         text_starts(name, "sched:sched_stat_");
    event->metric = builder_metric(builder, name, is_time ? UNIT_NANOSECONDS : UNIT_COUNT);
    Metric *metric = &builder->trace->metrics.at[event->metric];
    if (by_frequency && event->period)
        metric->interval = (int64_t)(NANOSECONDS_A_SECOND / event->period);
    else if (perf_event_is_clock(event))
        metric->interval = (int64_t)MIN(event->period, (uint64_t)TIME_LIMIT);
    if (event->whole != NO_ID)
        builder->trace->metrics.at[event->whole].interval = metric->interval;

    Buffer line = { 0 };
    buffer_printf(&line, by_frequency ? "%.*s, %" PRIu64 " Hz, %s" : "%.*s, period %" PRIu64 ", %s",
                  TEXT_ARG(name), event->period, stack_method(event));
    builder_setting(builder, "event", buffer_text(&line));
    buffer_free(&line);
}

/* Counts the events that are parts of each whole. */
static Map count_parts(const PerfEvents *events, Builder *builder)
{
    Map parts = { 0 };
    for (size_t i = 0; i < events->list.count; i++) {
        const StringId whole =
            hybrid_whole_name(builder, builder_text(builder, events->list.at[i].name));
        const uint32_t before = map_get(&parts, whole, 0);
        map_put(&parts, whole, 0, before == NO_ID ? 1 : before + 1);
    }
    return parts;
}

/* A sample of some of the switches counts as one of all of them would. */
static void declare_auxiliary(PerfEvent *event, const PerfEvent *stop)
{
    if (perf_event_is_clock(event)) {
        event->role = ROLE_USER_TIME;
    } else if (stop) {
        event->role = ROLE_STOP;
        event->metric = stop->metric;
        event->period = 1;
    }
}

void perf_events_declare(PerfEvents *events, Builder *builder)
{
    const PerfEvent *clock = NULL;
    for (size_t i = events->list.count; i-- > 0;)
        if (perf_event_is_clock(&events->list.at[i]) && !events->list.at[i].is_auxiliary)
            clock = &events->list.at[i];

    Map parts = count_parts(events, builder);
    const PerfEvent *stop = NULL;
    for (size_t i = 0; i < events->list.count; i++) {
        PerfEvent *event = &events->list.at[i];
        if (event->is_auxiliary) {
            declare_auxiliary(event, stop);
            continue;
        }
        const Text name = builder_text(builder, event->name);
        event->role = event == clock ? ROLE_CLOCK : role_of(event, name, clock != NULL);
        if (event->role == ROLE_STOP && stop)
            event->role = ROLE_NONE;
        stop = event->role == ROLE_STOP ? event : stop;
        if (is_software(event, SOFTWARE_DUMMY))
            continue;
        const StringId whole = hybrid_whole_name(builder, name);
        if (whole && map_get(&parts, whole, 0) > 1)
            event->whole = hybrid_metric(builder, whole);
        declare_metric(event, name, builder);
    }
    map_free(&parts);
}
