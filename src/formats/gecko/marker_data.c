/* The data of a marker becomes arguments, as the schema of its type describes them. */
#include "formats/gecko/reader.h"

static bool is_string_index(Text format)
{
    return document_is(format, "unique-string") || document_is(format, "flow-id") ||
           document_is(format, "terminating-flow-id");
}

static void read_schema(GeckoReader *reader, Text schema)
{
    const StringId type = document_string(reader->builder, document_member(schema, "name"));
    const Text processed = document_member(schema, "fields");
    ValueList fields = document_items(processed.size ? processed : document_member(schema, "data"));
    for (size_t i = 0; i < fields.count; i++) {
        const StringId key = document_string(reader->builder, document_member(fields.at[i], "key"));
        if (is_string_index(document_member(fields.at[i], "format")))
            map_put(&reader->indexed_fields, type, key, true);
    }
    column_free(&fields);
}

void gecko_read_marker_schemas(GeckoReader *reader, Text meta)
{
    ValueList schemas = document_items(document_member(meta, "markerSchema"));
    for (size_t i = 0; i < schemas.count; i++)
        read_schema(reader, schemas.at[i]);
    column_free(&schemas);
}

static void put_value(ByteColumn *packed, StringId key, JsonType type, Text value)
{
    int64_t integer;
    double real;
    if (type == JSON_NUMBER && text_to_int(value, &integer))
        args_put_number(packed, key, ARG_INT, integer);
    else if (type == JSON_NUMBER && text_to_real(value, &real))
        args_put_real(packed, key, real);
    else if (type == JSON_BOOL)
        args_put_number(packed, key, ARG_BOOL, text_is(value, "true"));
    else
        args_put_text(packed, key, value);
}

ArgsId gecko_marker_args(GeckoReader *reader, Text data, const IdColumn *strings)
{
    Builder *builder = reader->builder;
    const StringId schema = document_string(builder, document_member(data, "type"));
    ByteColumn *packed = &reader->packed;
    Json json = json_on(data);
    Text name;
    for (bool inside = json_object(&json); inside && json_member(&json, &name);) {
        buffer_cut(&reader->scratch, 0);
        buffer_printf(&reader->scratch, "args.%.*s", TEXT_ARG(name));
        const StringId key = builder_string(builder, buffer_text(&reader->scratch));
        const JsonType type = json_peek(&json);
        const Text value = json_text(&json, &reader->scratch);
        if (type == JSON_NULL || text_is(name, "stack") ||
            (text_is(name, "cause") && type == JSON_OBJECT))
            continue;
        if (type == JSON_NUMBER &&
            map_get(&reader->indexed_fields, schema, builder_string(builder, name)) != NO_ID)
            args_put_string(packed, key, gecko_lookup(reader, strings, value, 0));
        else
            put_value(packed, key, type, value);
    }
    return builder_args(builder, packed);
}
