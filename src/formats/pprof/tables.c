#include "formats/pprof/tables.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/numbers.h"
#include "base/wire.h"
#include "formats/common/unit_scale.h"
#include "proto/unpack.h"

typedef struct {
    ObjectId object;
    uint64_t bias; /* from an address to an offset in the file */
} Mapping;

typedef struct {
    PprofTables *tables;
    Arena arena;
    COLUMN(Text) messages[PPROF_LAST_FIELD + 1]; /* by field, as they refer to later ones */
    int64_t numbers[PPROF_LAST_FIELD + 1];
    IntColumn comments;
    Map mapping_ids, function_ids;
    COLUMN(Mapping) mappings;
    COLUMN(Location) functions;
    uint64_t malformed;
} TableReader;

StringId pprof_string(PprofTables *tables, int64_t index)
{
    const bool known = (uint64_t)index < tables->strings.count;
    tables->bad_references += !known;
    return known ? tables->strings.at[index] : 0;
}

static Text string_text(PprofTables *tables, int64_t index)
{
    return builder_text(tables->builder, pprof_string(tables, index));
}

static void sort_fields(TableReader *reader, Text profile)
{
    PprofTables *tables = reader->tables;
    Cursor message = wire_message(profile);
    for (WireField field; wire_next(&message, &field);) {
        if (field.number == PPROF_SAMPLE || field.number > PPROF_LAST_FIELD)
            continue;
        if (field.number == PPROF_STRING) {
            column_push(&tables->strings, builder_string(tables->builder, field.bytes));
        } else if (field.number == PPROF_COMMENT) {
            if (field.type == WIRE_VARINT)
                column_push(&reader->comments, (int64_t)field.value);
            for (Cursor packed = wire_message(field.bytes); cursor_left(&packed);)
                column_push(&reader->comments, (int64_t)cursor_varint(&packed));
        } else if (field.type == WIRE_BYTES) {
            column_push(&reader->messages[field.number], field.bytes);
        } else {
            reader->numbers[field.number] = (int64_t)field.value;
        }
    }
    builder_warn(tables->builder, WARNING_ERROR, message.failed,
                 "the profile is cut off or damaged; what could be read is shown");
}

typedef void MessageHandler(TableReader *reader, const void *message);

static void for_each(TableReader *reader, unsigned field, const ProtobufCMessageDescriptor *type,
                     MessageHandler *handle)
{
    for (size_t i = 0; i < reader->messages[field].count; i++) {
        const void *message = proto_unpack(type, reader->messages[field].at[i], &reader->arena);
        if (message)
            handle(reader, message);
        reader->malformed += !message;
        arena_reset(&reader->arena);
    }
}

static void add_sample_type(TableReader *reader, const void *message)
{
    const Pprof__ValueType *type = message;
    PprofTables *tables = reader->tables;
    const Text name = string_text(tables, type->type_index);
    const UnitScale scale = unit_scale_from_name(string_text(tables, type->unit_index));
    const PprofColumn column = {
        builder_metric(tables->builder, name.size ? name : TEXT("value"), scale.unit), scale.factor
    };
    if (text_is(name, "samples") && scale.unit == UNIT_COUNT)
        tables->count_column = tables->columns.count;
    column_push(&tables->columns, column);
}

static void add_period(TableReader *reader, const void *message)
{
    const Pprof__ValueType *type = message;
    char *period = alloc_printf("%" PRId64 " %.*s of %.*s", reader->numbers[PPROF_PERIOD],
                                TEXT_ARG(string_text(reader->tables, type->unit_index)),
                                TEXT_ARG(string_text(reader->tables, type->type_index)));
    if (reader->numbers[PPROF_PERIOD])
        builder_setting(reader->tables->builder, "period", text_of(period));
    free(period);
}

static void add_mapping(TableReader *reader, const void *message)
{
    const Pprof__Mapping *mapping = message;
    PprofTables *tables = reader->tables;
    const Object object = { .path = pprof_string(tables, mapping->path_index),
                            .build_id = pprof_string(tables, mapping->build_id_index),
                            .kind = mapping->limit ? OBJECT_FILE : OBJECT_NAMED };
    const Mapping entry = { object.path ? builder_object(tables->builder, object) : 0,
                            mapping->file_offset - mapping->start };
    map_put(&reader->mapping_ids, mapping->id, 0, (uint32_t)reader->mappings.count);
    column_push(&reader->mappings, entry);
}

static uint32_t line_number(int64_t line)
{
    return line > 0 && line <= UINT32_MAX ? (uint32_t)line : 0;
}

/* Our own export gives a script's function the system name "NAME:COLUMN". */
static uint32_t column_of(Text name, Text system_name)
{
    const Text rest = text_from(system_name, name.size);
    int64_t column;
    const bool given = text_equal(text_head(system_name, name.size), name) &&
                       text_starts(rest, ":") && text_to_int(text_from(rest, 1), &column);
    return given ? line_number(column) : 0;
}

static void add_function(TableReader *reader, const void *message)
{
    const Pprof__Function *function = message;
    PprofTables *tables = reader->tables;
    const StringId name = pprof_string(tables, function->name_index);
    const StringId system_name = pprof_string(tables, function->system_name_index);
    const Location entry = { .name = name ? name : system_name,
                             .file = pprof_string(tables, function->file_index),
                             .first_line = line_number(function->first_line),
                             .column = column_of(builder_text(tables->builder, name),
                                                 builder_text(tables->builder, system_name)) };
    map_put(&reader->function_ids, function->id, 0, (uint32_t)reader->functions.count);
    column_push(&reader->functions, entry);
}

static bool is_anonymous(Text name)
{
    return !name.size || text_starts(name, "(") || text_starts(name, "<") ||
           text_find(name, "anonymous") != TEXT_NOT_FOUND;
}

/* To pprof a function is its name, and Julia lists one again for each line that was sampled, as if
 * it began there. So those of one name and file all get the earliest line. */
static void unite_namesakes(TableReader *reader)
{
    Location *functions = reader->functions.at;
    Map earliest = { 0 };
    for (uint32_t i = 0; i < reader->functions.count; i++) {
        const uint32_t known = map_get(&earliest, functions[i].name, functions[i].file);
        if (functions[i].first_line &&
            (known == NO_ID || functions[i].first_line < functions[known].first_line))
            map_put(&earliest, functions[i].name, functions[i].file, i);
    }
    for (size_t i = 0; i < reader->functions.count; i++) {
        const uint32_t first = map_get(&earliest, functions[i].name, functions[i].file);
        if (first != NO_ID && !functions[i].column &&
            !is_anonymous(builder_text(reader->tables->builder, functions[i].name)))
            functions[i].first_line = functions[first].first_line;
    }
    map_free(&earliest);
}

static void add_location(TableReader *reader, const void *message)
{
    const Pprof__Location *location = message;
    PprofTables *tables = reader->tables;
    const uint32_t id = map_get(&reader->mapping_ids, location->mapping_id, 0);
    const Mapping mapping = id == NO_ID ? (Mapping){ 0 } : reader->mappings.at[id];
    map_put(&tables->locations, location->id, 0, (uint32_t)tables->frames.count);

    for (size_t i = MAX(location->n_lines, 1); i--;) {
        Location frame = { 0 };
        if (location->n_lines) {
            const Pprof__Line *line = location->lines[i];
            const uint32_t function = map_get(&reader->function_ids, line->function_id, 0);
            tables->bad_references += function == NO_ID;
            if (function != NO_ID)
                frame = reader->functions.at[function];
            frame.line = line_number(line->line);
        }
        frame.object = mapping.object;
        frame.address = location->address ? location->address + mapping.bias : 0;
        frame.flags = (location->address ? LOCATION_ADDRESS : 0) |
                      (i + 1 < location->n_lines ? LOCATION_INLINED : 0);
        column_push(&tables->frames, builder_location(tables->builder, &frame));
    }
    column_push(&tables->frames, NO_ID);
}

static void describe_profile(TableReader *reader)
{
    PprofTables *tables = reader->tables;
    Builder *builder = tables->builder;
    TraceFacts *facts = &builder->trace->facts;
    for (size_t i = 0; i < reader->comments.count; i++)
        builder_setting(builder, "comment", string_text(tables, reader->comments.at[i]));
    const int64_t duration = reader->numbers[PPROF_DURATION];
    if (duration > 0) {
        char *seconds = alloc_printf("%" PRId64 " ms", duration / 1000000);
        builder_setting(builder, "duration", text_of(seconds));
        free(seconds);
    }
    if (reader->numbers[PPROF_START] > 0)
        facts->recorded_at = wrapping_add(reader->numbers[PPROF_START], duration) / 1000000000 + 1;

    if (facts->default_metric != NO_ID || !tables->columns.count)
        return;
    const StringId declared = pprof_string(tables, reader->numbers[PPROF_DEFAULT_TYPE]);
    facts->default_metric = column_last(&tables->columns)->metric;
    for (size_t i = 0; i < tables->columns.count; i++)
        if (builder->trace->metrics.at[tables->columns.at[i].metric].name == declared)
            facts->default_metric = tables->columns.at[i].metric;
}

void pprof_tables_read(PprofTables *tables, Builder *builder, Text profile)
{
    *tables = (PprofTables){ .builder = builder, .count_column = SIZE_MAX };
    TableReader reader = { .tables = tables };
    sort_fields(&reader, profile);
    for_each(&reader, PPROF_SAMPLE_TYPE, &pprof__value_type__descriptor, add_sample_type);
    for_each(&reader, PPROF_PERIOD_TYPE, &pprof__value_type__descriptor, add_period);
    for_each(&reader, PPROF_MAPPING, &pprof__mapping__descriptor, add_mapping);
    for_each(&reader, PPROF_FUNCTION, &pprof__function__descriptor, add_function);
    unite_namesakes(&reader);
    for_each(&reader, PPROF_LOCATION, &pprof__location__descriptor, add_location);
    describe_profile(&reader);
    builder_warn(builder, WARNING_ERROR, reader.malformed, "malformed table entries were skipped");

    for (size_t i = 0; i < COUNT_OF(reader.messages); i++)
        column_free(&reader.messages[i]);
    arena_free(&reader.arena);
    column_free(&reader.comments);
    column_free(&reader.mappings);
    column_free(&reader.functions);
    map_free(&reader.mapping_ids);
    map_free(&reader.function_ids);
}

void pprof_tables_free(PprofTables *tables)
{
    column_free(&tables->strings);
    column_free(&tables->columns);
    column_free(&tables->frames);
    map_free(&tables->locations);
}
