/* Tracing data is a binary list of the text files that tracefs calls `format`. */
#include "formats/perf/tracepoints.h"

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

/* Takes lines off `format` up to the next with that key, and gives the rest of it. */
static Text take_value(Text *format, const char *key)
{
    while (format->size) {
        Text line = text_split(format, '\n');
        if (text_is(text_trim(text_split(&line, ':')), key))
            return text_trim(line);
    }
    return TEXT("");
}

int64_t tracepoint_id(Text format)
{
    int64_t id;
    return text_to_int(take_value(&format, "ID"), &id) ? id : -1;
}

Text tracepoint_name(Text format)
{
    return take_value(&format, "name");
}

Text tracepoint_printing(Text format)
{
    return take_value(&format, "print fmt");
}

/* From a line such as "field:pid_t next_pid; offset:56; size:4; signed:1;". */
bool tracepoint_take_field(Text *format, TracepointField *field)
{
    Text line = take_value(format, "field");
    field->declaration = text_split(&line, ';');
    field->place.offset = take_number(&line);
    field->place.size = take_number(&line);
    field->is_signed = take_number(&line);
    return field->declaration.size;
}

RawField tracepoint_field(Text format, const char *name)
{
    for (TracepointField field; tracepoint_take_field(&format, &field);) {
        Text type = field.declaration;
        if (text_drop_suffix(&type, name) && (*name == '_' || text_ends(type, " ")))
            return field.place;
    }
    return (RawField){ 0 };
}

SchedulerFields tracepoint_scheduler_fields(Text format)
{
    const RawField next = tracepoint_field(format, "next_pid");
    return (SchedulerFields){
        .flags = tracepoint_field(format, "common_flags"),
        .own_tid = tracepoint_field(format, "common_pid"),
        .state = tracepoint_field(format, "prev_state"),
        .other_tid = next.size ? next : tracepoint_field(format, "pid"),
        .other_priority = tracepoint_field(format, "next_prio"),
    };
}

static void read_format(Tracepoints *tracepoints, Text system, Text format, Builder *builder)
{
    const Text own_name = tracepoint_name(format);
    Buffer name = { 0 };
    if (own_name.size)
        buffer_printf(&name, "%.*s:%.*s", TEXT_ARG(text_head(system, UINT8_MAX)),
                      TEXT_ARG(own_name));
    map_put(&tracepoints->by_id, (uint64_t)tracepoint_id(format), 0,
            (uint32_t)tracepoints->list.count);
    column_push(&tracepoints->list, (Tracepoint){ builder_string(builder, buffer_text(&name)),
                                                  tracepoint_scheduler_fields(format) });
    buffer_free(&name);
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
