/* pprof profiles: detection and samples. */
#include "base/alloc.h"
#include "base/numbers.h"
#include "base/wire.h"
#include "formats/pprof/tables.h"
#include "proto/unpack.h"

enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE = 2, SAMPLE_LABEL = 3 };

/* Protobuf's own limit. */
#define PROFILE_LIMIT ((size_t)INT32_MAX)

static bool is_value_type(Text bytes)
{
    Cursor message = wire_message(bytes);
    for (WireField field; wire_next(&message, &field);)
        if (field.type != WIRE_VARINT || field.number < 1 || field.number > 3)
            return false;
    return !message.failed;
}

/* There is no magic number, so every field in the head must be one that a profile can have. */
static Match detect(Text head)
{
    enum { FIELDS_WANTED = 3 };
    size_t fields = 0, types = 0, strings = 0;
    Cursor message = wire_message(head);
    for (WireField field; wire_next(&message, &field); fields++) {
        const bool nested = field.number <= PPROF_STRING || field.number == PPROF_PERIOD_TYPE;
        if (!field.number || field.number > PPROF_LAST_FIELD ||
            (field.type != (nested ? WIRE_BYTES : WIRE_VARINT) && field.number != PPROF_COMMENT))
            return MATCH_NO;
        if (field.number == PPROF_SAMPLE_TYPE && (types++, !is_value_type(field.bytes)))
            return MATCH_NO;
        if (field.number == PPROF_STRING && !strings++ && field.bytes.size)
            return MATCH_NO;
    }
    if (!types || fields < FIELDS_WANTED || fields == types)
        return MATCH_NO;
    return strings ? MATCH_SURE : MATCH_WEAK;
}

typedef struct {
    PprofTables tables;
    IntColumn locations, values; /* of the sample being read */
    ByteColumn labels;
    Buffer thread_name;
    Map threads; /* by name */
    Arena arena;
    uint64_t malformed;
} SampleReader;

static void append_numbers(IntColumn *numbers, const WireField *field)
{
    if (field->type == WIRE_VARINT)
        column_push(numbers, (int64_t)field->value);
    for (Cursor packed = wire_message(field->bytes); cursor_left(&packed);)
        column_push(numbers, (int64_t)cursor_varint(&packed));
}

static void add_label(SampleReader *reader, Text bytes)
{
    const Pprof__Label *label = proto_unpack(&pprof__label__descriptor, bytes, &reader->arena);
    const StringId key = label ? pprof_string(&reader->tables, label->key_index) : 0;
    if (key && label->text_index) {
        const Builder *builder = reader->tables.builder;
        const StringId text = pprof_string(&reader->tables, label->text_index);
        args_put_string(&reader->labels, key, text);
        buffer_printf(&reader->thread_name, "%s%s=%s", reader->thread_name.count ? " " : "",
                      builder_text(builder, key).at, builder_text(builder, text).at);
    } else if (key) {
        args_put_number(&reader->labels, key, ARG_INT, label->number);
    }
    arena_reset(&reader->arena);
}

/* A profile has no threads. Its text labels stand in for them, so that they can be selected. */
static ThreadId thread_of_labels(SampleReader *reader)
{
    Builder *builder = reader->tables.builder;
    const StringId name = builder_string(builder, buffer_text(&reader->thread_name));
    ThreadId thread = map_get(&reader->threads, name, 0);
    if (thread == NO_ID) {
        thread = builder_new_thread(builder, NO_ID, NO_NUMBER);
        builder->trace->threads.at[thread].name = name;
        map_put(&reader->threads, name, 0, thread);
    }
    return thread;
}

static StackId stack_of_locations(SampleReader *reader)
{
    PprofTables *tables = &reader->tables;
    StackId stack = EMPTY_STACK;
    for (size_t i = reader->locations.count; i--;) {
        const uint32_t first = map_get(&tables->locations, (uint64_t)reader->locations.at[i], 0);
        if (first == NO_ID) {
            tables->bad_references++;
            stack = builder_stack(tables->builder, stack, 0);
            continue;
        }
        for (const LocationId *frame = &tables->frames.at[first]; *frame != NO_ID; frame++)
            stack = builder_stack(tables->builder, stack, *frame);
    }
    return stack;
}

static void read_sample(SampleReader *reader, Text bytes)
{
    const PprofTables *tables = &reader->tables;
    reader->locations.count = reader->values.count = reader->labels.count = 0;
    buffer_cut(&reader->thread_name, 0);
    Cursor message = wire_message(bytes);
    for (WireField field; wire_next(&message, &field);) {
        if (field.number == SAMPLE_LOCATION)
            append_numbers(&reader->locations, &field);
        else if (field.number == SAMPLE_VALUE)
            append_numbers(&reader->values, &field);
        else if (field.number == SAMPLE_LABEL)
            add_label(reader, field.bytes);
    }
    if (message.failed || reader->values.count != tables->columns.count) {
        reader->malformed++;
        return;
    }

    const int64_t *values = reader->values.at;
    Sample sample = {
        .ts = NO_NUMBER,
        .repeats = tables->count_column == SIZE_MAX ? 0 : MAX(values[tables->count_column], 1) - 1,
        .thread = thread_of_labels(reader),
        .stack = stack_of_locations(reader),
        .args = builder_args(tables->builder, &reader->labels),
        .cpu = NO_CPU,
    };
    for (size_t i = 0; i < tables->columns.count; i++) {
        sample.metric = tables->columns.at[i].metric;
        sample.weight = saturating_multiply(values[i], tables->columns.at[i].factor);
        if (sample.weight)
            builder_sample(tables->builder, &sample);
    }
}

/* Profiles that were joined with cat parse as one, but each numbers its strings and locations
 * anew. They show in a second start time, or in a second list of both types and strings. */
static bool is_joined(Text profile)
{
    size_t starts = 0, empty_strings = 0, type_lists = 0;
    bool in_types = false;
    Cursor message = wire_message(profile);
    for (WireField field; wire_next(&message, &field);) {
        starts += field.number == PPROF_START && field.value;
        empty_strings += field.number == PPROF_STRING && !field.bytes.size;
        type_lists += field.number == PPROF_SAMPLE_TYPE && !in_types;
        if (field.number != PPROF_STRING)
            in_types = field.number == PPROF_SAMPLE_TYPE;
    }
    return starts > 1 || (type_lists > 1 && empty_strings > 1);
}

/* The declared type, else the last; but one that has no data gives way to the last that has. */
static void choose_default(const PprofTables *tables)
{
    Trace *trace = tables->builder->trace;
    MetricId *chosen = &trace->facts.default_metric;
    for (size_t i = tables->columns.count; i-- && !trace->metrics.at[*chosen].count;)
        if (trace->metrics.at[tables->columns.at[i].metric].count)
            *chosen = tables->columns.at[i].metric;
}

static bool read_profile(Builder *builder, Text profile, Error *error)
{
    if (is_joined(profile))
        return fail(error, "this is several pprof profiles joined into one file; open the original "
                           "files together instead");
    SampleReader reader = { 0 };
    pprof_tables_read(&reader.tables, builder, profile);
    const bool usable = reader.tables.strings.count && reader.tables.columns.count;
    Cursor message = wire_message(profile);
    for (WireField field; usable && wire_next(&message, &field);)
        if (field.number == PPROF_SAMPLE)
            read_sample(&reader, field.bytes);
    choose_default(&reader.tables);
    builder_warn(builder, WARNING_ERROR, reader.malformed, "malformed samples were skipped");
    builder_warn(builder, WARNING_ERROR, reader.tables.bad_references,
                 "references to strings, functions or locations that the profile does not define");

    pprof_tables_free(&reader.tables);
    column_free(&reader.locations);
    column_free(&reader.values);
    column_free(&reader.labels);
    buffer_free(&reader.thread_name);
    map_free(&reader.threads);
    arena_free(&reader.arena);
    return usable || fail(error, "this pprof profile ends before its names; it was cut off");
}

static bool read_pprof(Input *input, Error *error)
{
    Buffer profile = { 0 };
    const bool read = stream_read_all(input->stream, PROFILE_LIMIT, &profile, error) &&
                      read_profile(input->builder, buffer_text(&profile), error);
    buffer_free(&profile);
    return read;
}

const Format pprof_format = { .name = "pprof", .detect = detect, .read = read_pprof };
