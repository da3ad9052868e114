#include "formats/jfr/schema.h"

#include "base/alloc.h"
#include "base/utf8.h"

enum { STRING_NULL, STRING_EMPTY, STRING_UTF8 = 3, STRING_UTF16, STRING_LATIN1 };
enum { DEEPEST = 16 }; /* of elements, and of values within values */

/* ---- Values ---- */

static void take_utf16(Cursor *bytes, Buffer *out)
{
    for (uint64_t left = jfr_packed(bytes); left && !bytes->failed; left--) {
        const uint16_t unit = (uint16_t)jfr_packed(bytes);
        Cursor ahead = *bytes;
        const uint32_t pair =
            left > 1 ? utf8_join_surrogates(unit, (uint16_t)jfr_packed(&ahead)) : 0;
        if (pair)
            *bytes = ahead, left--;
        if (out)
            utf8_add(out, pair ? pair : unit);
    }
}

void jfr_take_string(Cursor *bytes, Buffer *out)
{
    const uint8_t encoding = cursor_u8(bytes);
    if (encoding == STRING_UTF8 || encoding == STRING_LATIN1) {
        const Text text = cursor_bytes(bytes, jfr_packed(bytes));
        if (out && encoding == STRING_UTF8)
            buffer_add(out, text);
        for (size_t i = 0; out && encoding == STRING_LATIN1 && i < text.size; i++)
            utf8_add(out, (uint8_t)text.at[i]);
    } else if (encoding == STRING_UTF16) {
        take_utf16(bytes, out);
    } else if (encoding == JFR_STRING_IN_POOL) {
        jfr_packed(bytes);
    } else if (encoding != STRING_NULL && encoding != STRING_EMPTY) {
        cursor_fail(bytes);
    }
}

static void skip_field(const JfrSchema *schema, const JfrField *field, Cursor *bytes,
                       unsigned depth);

/* No value is empty, so the work is bounded by the bytes. */
static void skip_value(const JfrSchema *schema, uint32_t index, Cursor *bytes, unsigned depth)
{
    if (index == NO_ID || depth > DEEPEST) {
        cursor_fail(bytes);
        return;
    }
    const JfrType *type = &schema->types.at[index];
    switch (type->encoding) {
    case JFR_BYTE: cursor_skip(bytes, 1); break;
    case JFR_PACKED: jfr_packed(bytes); break;
    case JFR_FLOAT: cursor_skip(bytes, sizeof(float)); break;
    case JFR_DOUBLE: cursor_skip(bytes, sizeof(double)); break;
    case JFR_STRING: jfr_take_string(bytes, NULL); break;
    case JFR_STRUCT:
        if (!type->field_count)
            cursor_fail(bytes);
        for (uint32_t i = 0; i < type->field_count && !bytes->failed; i++)
            skip_field(schema, &schema->fields.at[type->first_field + i], bytes, depth + 1);
    }
}

static void skip_field(const JfrSchema *schema, const JfrField *field, Cursor *bytes,
                       unsigned depth)
{
    for (uint64_t left = field->is_array ? jfr_packed(bytes) : 1; left && !bytes->failed; left--) {
        if (field->is_key)
            jfr_packed(bytes);
        else
            skip_value(schema, field->type, bytes, depth);
    }
}

void jfr_skip_value(const JfrSchema *schema, uint32_t type, Cursor *bytes)
{
    skip_value(schema, type, bytes, 0);
}

void jfr_skip_field(const JfrSchema *schema, const JfrField *field, Cursor *bytes)
{
    skip_field(schema, field, bytes, 0);
}

/* ---- Metadata ---- */

typedef struct {
    JfrSchema schema;
    Cursor bytes;
    COLUMN(size_t) starts; /* of the strings, in the schema's bytes; and their end */
} Metadata;

typedef struct {
    Text tag, name;
    int64_t id, class_id;
    bool is_key, is_array;
} Element;

static Text take_text(Metadata *metadata)
{
    const uint64_t index = jfr_packed(&metadata->bytes);
    if (index >= metadata->starts.count - 1) {
        cursor_fail(&metadata->bytes);
        return TEXT("");
    }
    const size_t *start = &metadata->starts.at[index];
    return text_from(text_head(buffer_text(&metadata->schema.bytes), start[1]), start[0]);
}

static Element take_element(Metadata *metadata)
{
    Element element = { .tag = take_text(metadata), .name = TEXT("") };
    for (uint64_t left = jfr_packed(&metadata->bytes); left && !metadata->bytes.failed; left--) {
        const Text key = take_text(metadata), value = take_text(metadata);
        if (text_is(key, "name"))
            element.name = value;
        else if (text_is(key, "id"))
            text_to_int(value, &element.id);
        else if (text_is(key, "class"))
            text_to_int(value, &element.class_id);
        element.is_key |= text_is(key, "constantPool") && text_is(value, "true");
        element.is_array |= text_is(key, "dimension") && text_is(value, "1");
    }
    return element;
}

static JfrEncoding encoding_of(Text name)
{
    return text_is_among(name, "boolean byte")          ? JFR_BYTE
           : text_is_among(name, "char short int long") ? JFR_PACKED
           : text_is(name, "float")                     ? JFR_FLOAT
           : text_is(name, "double")                    ? JFR_DOUBLE
           : text_is(name, "java.lang.String")          ? JFR_STRING
                                                        : JFR_STRUCT;
}

static JfrFieldName field_named(Text name)
{
#define SPELLING(name) #name,
    static const char *const spellings[] = { "", JFR_FIELDS(SPELLING) };
    for (JfrFieldName i = 0; i < JFR_FIELD_NAMES; i++)
        if (text_is(name, spellings[i]))
            return i;
    return JFR_UNUSED;
}

static void read_element(Metadata *metadata, unsigned depth)
{
    JfrSchema *schema = &metadata->schema;
    const Element element = take_element(metadata);
    if (text_is(element.tag, "class")) {
        map_put(&schema->by_id, (uint64_t)element.id, 0, (uint32_t)schema->types.count);
        column_push(&schema->types, (JfrType){ element.name, encoding_of(element.name),
                                               (uint32_t)schema->fields.count, 0 });
    } else if (text_is(element.tag, "field") && schema->types.count) {
        column_push(&schema->fields,
                    (JfrField){ (uint64_t)element.class_id, NO_ID, field_named(element.name),
                                element.is_key, element.is_array });
        column_last(&schema->types)->field_count++;
    }
    if (depth > DEEPEST)
        cursor_fail(&metadata->bytes);
    for (uint64_t left = jfr_packed(&metadata->bytes); left && !metadata->bytes.failed; left--)
        read_element(metadata, depth + 1);
}

bool jfr_schema_read(JfrSchema *schema, Text record)
{
    enum { LEADING_NUMBERS = 3 }; /* start, duration and id */
    Metadata metadata = { .bytes = cursor_on(record, true) };
    JfrSchema *fresh = &metadata.schema;
    for (int i = 0; i < LEADING_NUMBERS; i++)
        jfr_packed(&metadata.bytes);
    column_push(&metadata.starts, 0);
    for (uint64_t left = jfr_packed(&metadata.bytes); left && !metadata.bytes.failed; left--) {
        jfr_take_string(&metadata.bytes, &fresh->bytes);
        column_push(&metadata.starts, fresh->bytes.count);
    }
    read_element(&metadata, 0);
    column_free(&metadata.starts);
    for (size_t i = 0; i < fresh->fields.count; i++)
        fresh->fields.at[i].type = map_get(&fresh->by_id, fresh->fields.at[i].type_id, 0);
    const bool is_whole = !metadata.bytes.failed && fresh->types.count;
    jfr_schema_free(is_whole ? schema : fresh);
    if (is_whole)
        *schema = *fresh;
    return is_whole;
}

void jfr_schema_free(JfrSchema *schema)
{
    buffer_free(&schema->bytes);
    column_free(&schema->types);
    column_free(&schema->fields);
    map_free(&schema->by_id);
}
