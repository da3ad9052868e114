/* Keeps each event of a bundle as a row, with all its fields. Unlike bundle.c this runs in file
 * order, since compact events and interned functions depend on what came before. */
#include "formats/ftrace/kernel_rows.h"
#include "formats/perfetto/bundle.h"
#include "formats/perfetto/fields.h"
#include "formats/perfetto/kernel_schema.h"
#include "formats/perfetto/reader.h"

enum { GENERIC_NAME = 1, GENERIC_FIELD };
enum { VALUE_NAME = 1, VALUE_TEXT = 3, VALUE_SIGNED, VALUE_UNSIGNED, VALUE_FIELDS };

/* An event that a bundle describes itself: its number, and a protobuf DescriptorProto. */
enum { SCHEMA_KIND = 1, SCHEMA_MESSAGE, SCHEMA_FIELDS };
enum { MESSAGE_NAME = 1, MESSAGE_FIELD };
enum { MEMBER_NAME = 1, MEMBER_NUMBER = 3, MEMBER_TYPE = 5, MEMBER_FIELDS };
enum { TYPE_UINT64 = 4 };

typedef struct {
    StringId name;
    char mark; /* see kernel_schema.h */
} Label;

typedef struct {
    int32_t tid, priority;
    StringId name;
    bool is_known;
} Runner;

struct BundleRows {
    KernelRows rows;
    Map label_ids; /* by (kind of event, field); field 0 is the event itself */
    COLUMN(Label) labels;
    COLUMN(Runner) runners; /* by CPU */
    IdColumn task_names;
    IntColumn numbers;
};

/* One bundle. */
typedef struct {
    Reader *reader;
    BundleRows *self;
    const Sequence *sequence;
    uint32_t cpu, clock;
} Visit;

BundleRows *bundle_rows_new(Builder *builder)
{
    BundleRows *self = ALLOC(BundleRows, 1);
    self->rows.builder = builder;
    return self;
}

void bundle_rows_finish(Reader *reader)
{
    BundleRows *self = reader->bundle_rows;
    kernel_rows_finish(&self->rows, reader->player.started);
    map_free(&self->label_ids);
    column_free(&self->labels);
    column_free(&self->runners);
    column_free(&self->task_names);
    column_free(&self->numbers);
    free(self);
}

/* ---- Names ---- */

static void define(const Visit *visit, uint32_t kind, uint32_t field, Text name, char mark)
{
    BundleRows *self = visit->self;
    const uint32_t id = map_intern(&self->label_ids, kind, field, self->labels.count);
    *column_reach(&self->labels, id) = (Label){ reader_intern(visit->reader, name), mark };
}

static Label label_of(const Visit *visit, uint32_t kind, uint32_t field)
{
    const uint32_t id = map_get(&visit->self->label_ids, kind, field);
    return id == NO_ID ? (Label){ 0 } : visit->self->labels.at[id];
}

/* Also makes its fields known. An event that is newer than our list goes by its number. */
static StringId name_of_kind(const Visit *visit, uint32_t kind)
{
    if (label_of(visit, kind, 0).name)
        return label_of(visit, kind, 0).name;
    Buffer stand_in = { 0 };
    buffer_printf(&stand_in, "event_%u", kind);
    Text words = kernel_schema(kind).size ? kernel_schema(kind) : buffer_text(&stand_in);
    for (uint32_t field = 0; words.size; field++) {
        const Text word = text_word(&words);
        define(visit, kind, field, kernel_field_name(word), word.at[0]);
    }
    buffer_free(&stand_in);
    return label_of(visit, kind, 0).name;
}

static void read_schema(const Visit *visit, Text bytes)
{
    WireField schema[SCHEMA_FIELDS] = { 0 };
    fields_gather(bytes, schema, SCHEMA_FIELDS);
    const uint32_t kind = (uint32_t)schema[SCHEMA_KIND].value;
    Cursor message = wire_message(schema[SCHEMA_MESSAGE].bytes);
    for (WireField field; wire_next(&message, &field);) {
        WireField member[MEMBER_FIELDS] = { 0 };
        if (field.number == MESSAGE_NAME)
            define(visit, kind, 0, field.bytes, 0);
        else if (field.number == MESSAGE_FIELD && fields_gather(field.bytes, member, MEMBER_FIELDS))
            define(visit, kind, (uint32_t)member[MEMBER_NUMBER].value, member[MEMBER_NAME].bytes,
                   member[MEMBER_TYPE].value == TYPE_UINT64 ? 0 : FIELD_SIGNED);
    }
}

/* ---- Events ---- */

static void add_row(const Visit *visit, uint64_t time, uint32_t tid, StringId name, uint64_t flags)
{
    Clocks *clocks = &visit->reader->clocks;
    const uint64_t unconverted = clocks->unconverted;
    const KernelEvent event = {
        .ts = clocks_convert(clocks, visit->clock, 0, (int64_t)MIN(time, (uint64_t)TIME_LIMIT)),
        .thread = tid,
        .name = name,
        .cpu = (int16_t)visit->cpu,
        .flags = (uint16_t)flags,
    };
    clocks->unconverted = unconverted; /* the replay's copy of the event is counted */
    kernel_rows_add(&visit->self->rows, event);
}

static void put_field(const Visit *visit, Label label, const WireField *field)
{
    ByteColumn *args = &visit->self->rows.args;
    const StringId function =
        label.mark == FIELD_SYMBOL
            ? sequence_string(visit->sequence, INTERNED_KERNEL_SYMBOL, field->value)
            : NO_ID;
    if (!label.name)
        return;
    if (function != NO_ID)
        args_put_string(args, label.name, function);
    else if (field->type == WIRE_BYTES)
        args_put_text(args, label.name, field->bytes);
    else
        args_put_number(args, label.name, label.mark == FIELD_SIGNED ? ARG_INT : ARG_UINT,
                        (int64_t)field->value);
}

/* The numbers of an event's list are `name[0]` and so on. */
static void put_list(const Visit *visit, Label label)
{
    const IntColumn *numbers = &visit->self->numbers;
    Buffer key = { 0 };
    for (size_t i = 0; i < numbers->count; i++, buffer_cut(&key, 0)) {
        buffer_printf(&key, "%.*s[%zu]", TEXT_ARG(builder_text(visit->reader->builder, label.name)),
                      i);
        args_put_number(&visit->self->rows.args, reader_intern(visit->reader, buffer_text(&key)),
                        ARG_INT, numbers->at[i]);
    }
    buffer_free(&key);
}

/* These two return the event's name. */
static StringId put_fields(const Visit *visit, uint32_t kind, Text body)
{
    const StringId name = name_of_kind(visit, kind);
    Cursor message = wire_message(body);
    Label list = { 0 };
    for (WireField field; wire_next(&message, &field);) {
        const Label label = label_of(visit, kind, field.number);
        if (label.mark != FIELD_REPEATED) {
            put_field(visit, label, &field);
            continue;
        }
        if (label.name != list.name) {
            put_list(visit, list);
            visit->self->numbers.count = 0;
        }
        list = label;
        fields_add_numbers(&visit->self->numbers, &field, WIRE_VARINT);
    }
    put_list(visit, list);
    visit->self->numbers.count = 0;
    return name;
}

static StringId put_generic_fields(const Visit *visit, Text body)
{
    StringId name = 0;
    Cursor message = wire_message(body);
    for (WireField field; wire_next(&message, &field);) {
        WireField parts[VALUE_FIELDS] = { 0 };
        if (field.number == GENERIC_NAME)
            name = reader_intern(visit->reader, field.bytes);
        if (field.number != GENERIC_FIELD || !fields_gather(field.bytes, parts, VALUE_FIELDS))
            continue;
        const StringId key = reader_intern(visit->reader, parts[VALUE_NAME].bytes);
        for (size_t i = VALUE_TEXT; i < VALUE_FIELDS; i++)
            if (parts[i].number)
                put_field(visit, (Label){ key, i == VALUE_SIGNED ? FIELD_SIGNED : 0 }, &parts[i]);
    }
    return name;
}

static void read_event(const Visit *visit, Text bytes)
{
    WireField header[FTRACE_FLAGS + 1] = { 0 }, body = { 0 };
    Cursor message = wire_message(bytes);
    for (WireField field; wire_next(&message, &field);) {
        if (field.type == WIRE_BYTES)
            body = field;
        else if (field.number < COUNT_OF(header))
            header[field.number] = field;
    }
    if (message.failed || !header[FTRACE_TIME].number || !body.number)
        return;
    const StringId name = body.number == FTRACE_GENERIC
                              ? put_generic_fields(visit, body.bytes)
                              : put_fields(visit, body.number, body.bytes);
    add_row(visit, header[FTRACE_TIME].value, (uint32_t)header[FTRACE_TID].value, name,
            header[FTRACE_FLAGS].value);
}

/* ---- Compact events, which leave out who ran. Until a CPU's first switch they are no rows. ----
 */

static void put_number(const Visit *visit, uint32_t kind, uint32_t field, int64_t value)
{
    args_put_number(&visit->self->rows.args, label_of(visit, kind, field).name, ARG_INT, value);
}

/* Both events have a task's name, tid and priority as three fields in a row. */
static void put_task(const Visit *visit, uint32_t kind, uint32_t field, Runner task)
{
    args_put_string(&visit->self->rows.args, label_of(visit, kind, field).name, task.name);
    put_number(visit, kind, field + 1, task.tid);
    put_number(visit, kind, field + 2, task.priority);
}

static Runner take_task(const Visit *visit, Cursor *tids, Cursor *priorities, Cursor *names)
{
    Runner task = { .tid = (int32_t)cursor_varint(tids),
                    .priority = (int32_t)cursor_varint(priorities) };
    task.name = compact_sched_next_name(&visit->self->task_names, names);
    task.is_known = !tids->failed;
    return task;
}

static void read_switch(const Visit *visit, Cursor *arrays, uint64_t time)
{
    enum { PREVIOUS_TASK = 1, PREVIOUS_STATE = 4, NEXT_TASK };
    Runner *runner = column_reach(&visit->self->runners, visit->cpu);
    const int64_t state = (int64_t)cursor_varint(&arrays[COMPACT_SWITCH_STATES]);
    const Runner next =
        take_task(visit, &arrays[COMPACT_SWITCH_TIDS], &arrays[COMPACT_SWITCH_PRIORITIES],
                  &arrays[COMPACT_SWITCH_NAMES]);
    if (runner->is_known && next.is_known) {
        const StringId name = name_of_kind(visit, FTRACE_SWITCH);
        put_task(visit, FTRACE_SWITCH, PREVIOUS_TASK, *runner);
        put_number(visit, FTRACE_SWITCH, PREVIOUS_STATE, state);
        put_task(visit, FTRACE_SWITCH, NEXT_TASK, next);
        add_row(visit, time, (uint32_t)runner->tid, name, 0);
    }
    *runner = next;
}

static void read_waking(const Visit *visit, Cursor *arrays, uint64_t time)
{
    enum { WOKEN_TASK = 1, SUCCESS = 4, TARGET_CPU };
    const Runner *runner = column_reach(&visit->self->runners, visit->cpu);
    const int64_t target = (int64_t)cursor_varint(&arrays[COMPACT_WAKING_CPUS]);
    const uint64_t flags = cursor_varint(&arrays[COMPACT_WAKING_FLAGS]);
    const Runner woken =
        take_task(visit, &arrays[COMPACT_WAKING_TIDS], &arrays[COMPACT_WAKING_PRIORITIES],
                  &arrays[COMPACT_WAKING_NAMES]);
    if (!runner->is_known || !woken.is_known)
        return;
    const StringId name = name_of_kind(visit, FTRACE_WAKING);
    put_task(visit, FTRACE_WAKING, WOKEN_TASK, woken);
    put_number(visit, FTRACE_WAKING, SUCCESS, 1);
    put_number(visit, FTRACE_WAKING, TARGET_CPU, target);
    add_row(visit, time, (uint32_t)runner->tid, name, flags);
}

/* The next in an array of differences, or UINT64_MAX. */
static uint64_t next_time(Cursor *times, uint64_t time)
{
    return cursor_left(times) ? time + cursor_varint(times) : UINT64_MAX;
}

static void read_compact(const Visit *visit, Text bytes)
{
    CompactSched compact;
    compact_sched_open(&compact, bytes, visit->reader->strings, &visit->self->task_names);
    Cursor *switches = &compact.arrays[COMPACT_SWITCH_TIMES];
    Cursor *wakings = &compact.arrays[COMPACT_WAKING_TIMES];
    uint64_t switch_time = next_time(switches, 0), waking_time = next_time(wakings, 0);
    while (MIN(switch_time, waking_time) != UINT64_MAX) {
        if (switch_time <= waking_time) {
            read_switch(visit, compact.arrays, switch_time);
            switch_time = next_time(switches, switch_time);
        } else {
            read_waking(visit, compact.arrays, waking_time);
            waking_time = next_time(wakings, waking_time);
        }
    }
    compact_sched_close(&compact);
}

void bundle_rows_read(Reader *reader, const Payload *payload, uint32_t cpu, uint32_t clock)
{
    const Visit visit = { reader, reader->bundle_rows, payload->sequence, cpu, clock };
    Cursor message = wire_message(payload->bytes);
    for (WireField field; wire_next(&message, &field);) {
        if (field.number == BUNDLE_SCHEMA)
            read_schema(&visit, field.bytes);
        else if (field.number == BUNDLE_COMPACT)
            read_compact(&visit, field.bytes);
    }
    message = wire_message(payload->bytes);
    for (WireField field; wire_next(&message, &field);)
        if (field.number == BUNDLE_EVENT)
            read_event(&visit, field.bytes);
}
