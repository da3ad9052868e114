/* Tracing data is a binary list of the text files that tracefs calls `format`. */
#include "formats/perf/tracepoints.h"

#define TRACING_MAGIC "\027\010\104tracing"

typedef struct {
    StringId name;
    SchedulerFields fields;
} Tracepoint;

typedef struct {
    COLUMN(Tracepoint) list;
    Map by_id;
} Tracepoints;

/* The number in a part such as "offset:24;". */
static uint32_t take_number(Text *line)
{
    Text part = text_split(line, ';');
    text_split(&part, ':');
    int64_t number;
    return text_to_int(part, &number) ? (uint32_t)number : 0;
}

/* A line such as "field:pid_t next_pid; offset:56; size:4; signed:1;". */
static void read_field(SchedulerFields *fields, Text line)
{
    const Text declaration = text_split(&line, ';');
    RawField field = { .offset = take_number(&line) };
    field.size = take_number(&line);
    if (text_ends(declaration, " common_flags"))
        fields->flags = field;
    else if (text_ends(declaration, " common_pid"))
        fields->own_tid = field;
    else if (text_ends(declaration, " prev_state"))
        fields->state = field;
    else if (text_ends(declaration, " next_pid") || text_ends(declaration, " pid"))
        fields->other_tid = field;
    else if (text_ends(declaration, " next_prio"))
        fields->other_priority = field;
}

static void read_format(Tracepoints *tracepoints, Text system, Text format, Builder *builder)
{
    Tracepoint tracepoint = { 0 };
    int64_t id = -1;
    while (format.size) {
        Text line = text_split(&format, '\n');
        const Text key = text_trim(text_split(&line, ':'));
        if (text_is(key, "name")) {
            Buffer name = { 0 };
            buffer_printf(&name, "%.*s:%.*s", TEXT_ARG(text_head(system, UINT8_MAX)),
                          TEXT_ARG(text_trim(line)));
            tracepoint.name = builder_string(builder, buffer_text(&name));
            buffer_free(&name);
        } else if (text_is(key, "ID")) {
            text_to_int(text_trim(line), &id);
        } else if (text_is(key, "field")) {
            read_field(&tracepoint.fields, line);
        }
    }
    map_put(&tracepoints->by_id, (uint64_t)id, 0, (uint32_t)tracepoints->list.count);
    column_push(&tracepoints->list, tracepoint);
}

static void read_system(Tracepoints *tracepoints, Text system, Cursor *data, Builder *builder)
{
    for (uint32_t count = cursor_u32(data); count && !data->failed; count--)
        read_format(tracepoints, system, cursor_bytes(data, cursor_u64(data)), builder);
}

static void read_tracepoints(Tracepoints *tracepoints, Text tracing_data, Builder *builder)
{
    enum { LONG_AND_PAGE_SIZE = 5, HEADER_FILES = 2 };
    const size_t start = text_find(tracing_data, TRACING_MAGIC);
    if (start == TEXT_NOT_FOUND)
        return;
    Cursor data = cursor_on(text_from(tracing_data, start), false);
    cursor_string(&data);
    data.swapped = (cursor_u8(&data) != 0) != HOST_IS_BIG_ENDIAN;
    cursor_skip(&data, LONG_AND_PAGE_SIZE);
    for (unsigned i = 0; i < HEADER_FILES; i++) {
        cursor_string(&data);
        cursor_skip(&data, cursor_u64(&data));
    }
    read_system(tracepoints, TEXT("ftrace"), &data, builder);
    for (uint32_t count = cursor_u32(&data); count && !data.failed; count--)
        read_system(tracepoints, cursor_string(&data), &data, builder);
}

void perf_tracepoints_apply(Text tracing_data, PerfEvents *events, Builder *builder)
{
    Tracepoints tracepoints = { 0 };
    read_tracepoints(&tracepoints, tracing_data, builder);
    for (size_t i = 0; i < events->list.count; i++) {
        PerfEvent *event = &events->list.at[i];
        const uint32_t index = map_get(&tracepoints.by_id, event->config, 0);
        if (event->type != EVENT_TRACEPOINT || index == NO_ID)
            continue;
        const Tracepoint *tracepoint = &tracepoints.list.at[index];
        event->name = event->name ? event->name : tracepoint->name;
        event->scheduler = tracepoint->fields;
    }
    column_free(&tracepoints.list);
    map_free(&tracepoints.by_id);
}
