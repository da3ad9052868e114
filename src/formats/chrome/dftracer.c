/* The parts of DFTracer's dialect that Chrome's format does not have. */
#include "formats/chrome/dftracer.h"

#include "base/alloc.h"
#include "base/json.h"
#include "formats/chrome/boundary.h"
#include "model/hashed_names.h"

/* Versions before hashes have no mark of their own but the order of their keys. */
static bool has_early_layout(Text event)
{
    static const char *const keys[] = { "name", "cat", "pid", "tid", "ts", "dur", "ph", "args" };
    Json json = json_on(event);
    size_t matched = 0;
    Text key;
    for (bool inside = json_object(&json); inside && json_member(&json, &key); json_skip(&json))
        if (matched < COUNT_OF(keys) && text_is(key, keys[matched]))
            matched++;
        else if (matched || !text_is(key, "id"))
            return false;
    return matched == COUNT_OF(keys) && json.status == JSON_OK && json_next_byte(&json) != ',' &&
           !text_starts(text_from(event, (size_t)(json.at - event.at) - 1), "}]");
}

static bool is_dftracer_event(Text event)
{
    Json json;
    if (json_head_has(event, "cat", &json) && text_is(json_skip(&json), "\"dftracer\""))
        return true;
    if (json_head_has(event, "args", &json) && json_object(&json) &&
        json_find_member(&json, "hhash"))
        return true;
    return (json_head_has(event, "ph", &json) && json_peek(&json) == JSON_NUMBER) ||
           has_early_layout(event);
}

bool dftracer_detect(Text events)
{
    enum { EVENTS_TRIED = 2 };
    size_t offset = boundary_next(events, 0);
    for (unsigned i = 0; i < EVENTS_TRIED && offset != TEXT_NOT_FOUND; i++) {
        if (is_dftracer_event(text_from(events, offset)))
            return true;
        offset = boundary_next(events, offset + 1);
    }
    return false;
}

bool dftracer_define(Dftracer *dftracer, Builder *builder, Text record, StringId hash,
                     StringId string, HashKind *kind)
{
    static const char *const records[] = {
        [HASH_FILE] = "FH", [HASH_HOST] = "HH", [HASH_STRING] = "SH"
    };
    for (*kind = 0; *kind < COUNT_OF(records); ++*kind) {
        if (text_is(record, records[*kind])) {
            column_put(&dftracer->strings[*kind], hash, ~string);
            builder_define_hash(builder, hash, (uint16_t)*kind, string);
            return true;
        }
    }
    return false;
}

static StringId stand_in_for(Dftracer *dftracer, Builder *builder, const HashReference *reference)
{
    const HashKind kind = hash_table_of(reference->kind);
    StringId stand_in = map_get(&dftracer->stand_ins, reference->hash, kind);
    if (stand_in == NO_ID) {
        stand_in = builder_await_hash(builder, reference->hash, (uint16_t)kind, kind == HASH_HOST);
        map_put(&dftracer->stand_ins, reference->hash, kind, stand_in);
    }
    return stand_in;
}

void dftracer_resolve(Dftracer *dftracer, Builder *builder, const HashReference *references,
                      size_t count, uint8_t *packed)
{
    for (const HashReference *reference = references; reference < references + count; reference++) {
        StringId string = dftracer_look_up(dftracer, reference->hash, reference->kind);
        if (string == NO_ID)
            string = stand_in_for(dftracer, builder, reference);
        memcpy(packed + reference->offset, &string, sizeof string);
    }
}

static void set_time_unit(Dftracer *dftracer, Builder *builder, ProcessId process, Text name)
{
    static const struct {
        const char *name;
        int64_t nanoseconds;
    } units[] = { { "NS", 1 }, { "US", 1000 }, { "MS", 1000000 }, { "SEC", 1000000000 } };
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (text_is(name, units[i].name)) {
            column_put(&dftracer->units, process, units[i].nanoseconds);
            return;
        }
    }
    builder_warn(builder, WARNING_NOTE, 1, "the unknown time_metric \"%.*s\" was ignored",
                 TEXT_ARG(text_head(name, 20)));
}

void dftracer_set_property(Dftracer *dftracer, Builder *builder, ProcessId process, Text key,
                           Text value)
{
    int64_t rank;
    if (text_is(key, "time_metric"))
        set_time_unit(dftracer, builder, process, value);
    else if (text_is(key, "rank") && text_to_int(value, &rank) && rank >= 0 && rank <= INT32_MAX)
        builder->trace->processes.at[process].rank = (int32_t)rank;
}

void dftracer_note_command(const Dftracer *dftracer, Builder *builder, ProcessId process,
                           const HashReference *references, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const StringId words = dftracer_look_up(dftracer, references[i].hash, HASH_STRING);
        if (references[i].kind != HASH_COMMAND || words == NO_ID)
            continue;
        Buffer line = { 0 };
        buffer_add(&line, builder_text(builder, words));
        for (size_t j = 0; j < line.count; j++)
            if (line.at[j] == ';')
                line.at[j] = ' ';
        builder->trace->processes.at[process].command =
            builder_string(builder, text_trim(buffer_text(&line)));
        buffer_free(&line);
    }
}

void dftracer_free(Dftracer *dftracer)
{
    for (size_t kind = 0; kind < COUNT_OF(dftracer->strings); kind++)
        column_free(&dftracer->strings[kind]);
    map_free(&dftracer->stand_ins);
    column_free(&dftracer->units);
}
