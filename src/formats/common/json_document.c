#include "formats/common/json_document.h"

#include <math.h>

#define DOCUMENT_LIMIT ((size_t)UINT32_MAX)

bool document_read(Input *input, Buffer *document, Error *error)
{
    if (!stream_read_all(input->stream, DOCUMENT_LIMIT, document, error))
        return false;
    Json json = json_on(buffer_text(document));
    json_skip(&json);
    if (json.status != JSON_OK)
        builder_warn(input->builder, WARNING_ERROR, 1,
                     "the JSON is cut off or damaged; what could be read is shown");
    else if (json_next_byte(&json) || json.at < json.end)
        builder_warn(input->builder, WARNING_ERROR, 1,
                     "text after the end of the JSON was ignored");
    return true;
}

Text document_next(Json *json)
{
    json_next_byte(json);
    const Text rest = { json->at, (size_t)(json->end - json->at) };
    const Text value = json_skip(json);
    return json->status == JSON_CUT ? rest : value;
}

void document_members(Text object, const char *const *keys, size_t count, Text *values)
{
    for (size_t i = 0; i < count; i++)
        values[i] = TEXT("");
    Json json = json_on(object);
    Text key;
    size_t found = 0;
    for (bool inside = json_object(&json); inside && found < count && json_member(&json, &key);) {
        const Text value = document_next(&json);
        for (size_t i = 0; i < count; i++) {
            if (!values[i].size && text_is(key, keys[i])) {
                values[i] = value;
                found++;
            }
        }
    }
}

Text document_member(Text object, const char *key)
{
    Text value;
    document_members(object, &key, 1, &value);
    return value;
}

ValueList document_items(Text container)
{
    ValueList items = { 0 };
    Json json = json_on(container);
    const bool object = json_peek(&json) == JSON_OBJECT;
    Text key;
    for (bool inside = object ? json_object(&json) : json_array(&json);
         inside && (object ? json_member(&json, &key) : json_element(&json));)
        column_push(&items, document_next(&json));
    return items;
}

JsonType document_type(Text value)
{
    Json json = json_on(value);
    return json_peek(&json);
}

Text document_unquoted(Text value)
{
    return value.size >= 2 && value.at[0] == '"' ? (Text){ value.at + 1, value.size - 2 } : value;
}

double document_real(Text value)
{
    double real;
    return text_to_real(document_unquoted(value), &real) ? real : NAN;
}

int64_t document_int(Text value, int64_t otherwise)
{
    int64_t integer;
    return text_to_fixed(document_unquoted(value), 0, &integer) ? integer : otherwise;
}

StringId document_string(Builder *builder, Text value)
{
    Buffer scratch = { 0 };
    Json json = json_on(value);
    const StringId id = builder_string(builder, json_string(&json, &scratch));
    buffer_free(&scratch);
    return id;
}

bool document_is(Text value, const char *string)
{
    return text_starts(value, "\"") && text_is(document_unquoted(value), string);
}
