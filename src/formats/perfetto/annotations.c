/* Turns a TrackEvent's debug annotations and source locations into arguments. */
#include "base/json.h"
#include "formats/perfetto/fields.h"
#include "formats/perfetto/reader.h"

enum {
    ANNOTATION_NAME_IID = 1,
    ANNOTATION_BOOL = 2,
    ANNOTATION_UINT = 3,
    ANNOTATION_INT = 4,
    ANNOTATION_DOUBLE = 5,
    ANNOTATION_STRING = 6,
    ANNOTATION_POINTER = 7,
    ANNOTATION_NESTED = 8,
    ANNOTATION_JSON = 9,
    ANNOTATION_NAME = 10,
    ANNOTATION_ENTRY = 11,
    ANNOTATION_ELEMENT = 12,
    ANNOTATION_STRING_IID = 17,
};

/* NestedValue, which older writers use for dictionaries and arrays. */
enum {
    NESTED_KEY = 2,
    NESTED_ENTRY,
    NESTED_ELEMENT,
    NESTED_INT,
    NESTED_DOUBLE,
    NESTED_BOOL,
    NESTED_STRING
};

enum { SOURCE_FILE = 2, SOURCE_FUNCTION, SOURCE_LINE, SOURCE_FIELDS };
enum { TASK_POSTED_FROM = 1, TASK_FIELDS };
enum { LOG_SOURCE = 1, LOG_BODY, LOG_PRIORITY, LOG_FIELDS };
enum { MAX_NESTING = 32, MAX_KEY = 512 };

struct Annotations {
    Buffer key;
    Buffer unescaped;
    Map top_keys; /* an annotation's name: "debug." and that name */
};

typedef struct {
    StringId name;
    WireField value; /* its number is 0 if there is none */
    bool has_children;
} Annotation;

Annotations *annotations_new(void)
{
    return ALLOC(Annotations, 1);
}

void annotations_free(Annotations *annotations)
{
    buffer_free(&annotations->key);
    buffer_free(&annotations->unescaped);
    map_free(&annotations->top_keys);
    free(annotations);
}

/* The characters that structure a key cannot be part of a name. */
static void add_name(Buffer *key, Text name)
{
    buffer_add_char(key, '.');
    for (size_t i = 0; i < name.size && key->count < MAX_KEY; i++) {
        const char character = name.at[i];
        buffer_add_char(key,
                        character == '.' || character == '[' || character == ']' ? '_' : character);
    }
}

static StringId current_key(Reader *reader)
{
    return reader_intern(reader, buffer_text(&reader->annotations->key));
}

static bool is_plain_value(uint32_t field)
{
    return (field <= ANNOTATION_POINTER && field != ANNOTATION_NAME_IID) ||
           field == ANNOTATION_STRING_IID;
}

static inline Annotation parse(Reader *reader, const Sequence *sequence, Text bytes)
{
    Annotation annotation = { 0 };
    Cursor message = wire_message(bytes);
    for (WireField field; wire_next(&message, &field);) {
        if (field.number == ANNOTATION_NAME_IID)
            annotation.name =
                reader_interned(reader, sequence, INTERNED_ANNOTATION_NAME, field.value);
        else if (field.number == ANNOTATION_NAME)
            annotation.name = reader_intern(reader, field.bytes);
        else if (field.number == ANNOTATION_ENTRY || field.number == ANNOTATION_ELEMENT ||
                 field.number == ANNOTATION_NESTED || field.number == ANNOTATION_JSON)
            annotation.has_children = true;
        else if (is_plain_value(field.number))
            annotation.value = field;
    }
    reader->malformed += message.failed;
    return annotation;
}

static void put_value(Reader *reader, const Sequence *sequence, StringId key,
                      const WireField *value)
{
    ByteColumn *args = &reader->args;
    const int64_t number = (int64_t)value->value;
    switch (value->number) {
    case ANNOTATION_BOOL: args_put_number(args, key, ARG_BOOL, number != 0); break;
    case ANNOTATION_UINT: args_put_number(args, key, ARG_UINT, number); break;
    case ANNOTATION_INT: args_put_number(args, key, ARG_INT, number); break;
    case ANNOTATION_POINTER: args_put_number(args, key, ARG_POINTER, number); break;
    case ANNOTATION_DOUBLE: args_put_real(args, key, wire_double(value)); break;
    case ANNOTATION_STRING: args_put_text(args, key, value->bytes); break;
    case ANNOTATION_STRING_IID:
        args_put_string(args, key,
                        reader_interned(reader, sequence, INTERNED_ANNOTATION_VALUE, value->value));
        break;
    default: args_put_null(args, key);
    }
}

static Text next_nested_key(Cursor *message)
{
    for (WireField field; wire_next(message, &field);)
        if (field.number == NESTED_KEY)
            return field.bytes;
    return TEXT("");
}

static void put_nested(Reader *reader, const Sequence *sequence, Text bytes, unsigned depth)
{
    static const uint32_t as_annotation[] = {
        [NESTED_INT] = ANNOTATION_INT,
        [NESTED_DOUBLE] = ANNOTATION_DOUBLE,
        [NESTED_BOOL] = ANNOTATION_BOOL,
        [NESTED_STRING] = ANNOTATION_STRING,
    };
    Buffer *key = &reader->annotations->key;
    const size_t size = key->count;
    size_t elements = 0;
    Cursor message = wire_message(bytes), keys = message;
    for (WireField field; wire_next(&message, &field); buffer_cut(key, size)) {
        if (field.number >= NESTED_INT && field.number <= NESTED_STRING) {
            field.number = as_annotation[field.number];
            put_value(reader, sequence, current_key(reader), &field);
        } else if (field.number == NESTED_ENTRY || field.number == NESTED_ELEMENT) {
            if (field.number == NESTED_ENTRY)
                add_name(key, next_nested_key(&keys));
            else
                buffer_printf(key, "[%zu]", elements++);
            if (depth < MAX_NESTING)
                put_nested(reader, sequence, field.bytes, depth + 1);
            else
                reader->malformed++;
        }
    }
}

static void put_json_leaf(Reader *reader, Json *json)
{
    const StringId key = current_key(reader);
    const JsonType type = json_peek(json);
    const Text text = json_text(json, &reader->annotations->unescaped);
    int64_t integer;
    double real;
    if (type == JSON_NULL)
        args_put_null(&reader->args, key);
    else if (type == JSON_BOOL)
        args_put_number(&reader->args, key, ARG_BOOL, text_is(text, "true"));
    else if (type == JSON_NUMBER && text_to_int(text, &integer))
        args_put_number(&reader->args, key, ARG_INT, integer);
    else if (type == JSON_NUMBER && text_to_real(text, &real))
        args_put_real(&reader->args, key, real);
    else
        args_put_text(&reader->args, key, text);
}

/* What lies too deep stays JSON text. */
static void put_json(Reader *reader, Json *json, unsigned depth)
{
    Buffer *key = &reader->annotations->key;
    const size_t size = key->count;
    const JsonType type = depth < MAX_NESTING ? json_peek(json) : JSON_NONE;
    if (type == JSON_OBJECT && json_object(json)) {
        for (Text name; json_member(json, &name); buffer_cut(key, size)) {
            add_name(key, name);
            put_json(reader, json, depth + 1);
        }
    } else if (type == JSON_ARRAY && json_array(json)) {
        for (size_t index = 0; json_element(json); buffer_cut(key, size)) {
            buffer_printf(key, "[%zu]", index++);
            put_json(reader, json, depth + 1);
        }
    } else {
        put_json_leaf(reader, json);
    }
}

static void put_json_text(Reader *reader, Text text, unsigned depth)
{
    const size_t before = reader->args.count;
    Json json = json_on(text);
    put_json(reader, &json, depth);
    if (json.status != JSON_OK || json_next_byte(&json)) {
        reader->args.count = before;
        args_put_text(&reader->args, current_key(reader), text);
    }
}

static void put_children(Reader *reader, const Sequence *sequence, Text bytes, unsigned depth)
{
    Buffer *key = &reader->annotations->key;
    const size_t size = key->count;
    size_t elements = 0;
    Cursor message = wire_message(bytes);
    for (WireField field; wire_next(&message, &field); buffer_cut(key, size)) {
        if (field.number == ANNOTATION_NESTED)
            put_nested(reader, sequence, field.bytes, depth);
        if (field.number == ANNOTATION_JSON)
            put_json_text(reader, field.bytes, depth);
        if (field.number != ANNOTATION_ENTRY && field.number != ANNOTATION_ELEMENT)
            continue;
        const Annotation child = parse(reader, sequence, field.bytes);
        if (field.number == ANNOTATION_ENTRY)
            add_name(key, builder_text(reader->builder, child.name));
        else
            buffer_printf(key, "[%zu]", elements++);

        if (!child.has_children)
            put_value(reader, sequence, current_key(reader), &child.value);
        else if (depth < MAX_NESTING)
            put_children(reader, sequence, field.bytes, depth + 1);
        else
            reader->malformed++;
    }
}

static void start_key(Reader *reader, StringId name)
{
    Buffer *key = &reader->annotations->key;
    buffer_cut(key, 0);
    buffer_add(key, TEXT("debug"));
    add_name(key, builder_text(reader->builder, name));
}

static inline StringId top_key(Reader *reader, StringId name)
{
    Map *top_keys = &reader->annotations->top_keys;
    StringId key = map_get(top_keys, name, 0);
    if (key == NO_ID) {
        start_key(reader, name);
        key = current_key(reader);
        map_put(top_keys, name, 0, key);
    }
    return key;
}

void annotations_read(Reader *reader, const Sequence *sequence, Text bytes)
{
    const Annotation annotation = parse(reader, sequence, bytes);
    if (annotation.has_children) {
        start_key(reader, annotation.name);
        put_children(reader, sequence, bytes, 0);
    } else {
        put_value(reader, sequence, top_key(reader, annotation.name), &annotation.value);
    }
}

bool annotation_skim(EventField *field)
{
    Cursor message = wire_message(field->field.bytes);
    WireField name, value;
    if (!wire_take(&message, ANNOTATION_NAME_IID, WIRE_VARINT, &name) || !name.value ||
        !wire_next(&message, &value) || cursor_left(&message) || !is_plain_value(value.number))
        return false;
    *field = (EventField){ value, name.value };
    return true;
}

void annotations_read_plain(Reader *reader, const Sequence *sequence, const EventField *annotation)
{
    const StringId name =
        reader_interned(reader, sequence, INTERNED_ANNOTATION_NAME, annotation->annotation);
    put_value(reader, sequence, top_key(reader, name), &annotation->field);
}

/* ---- Source locations ---- */

static const char *const SOURCE_KEYS[SOURCE_FIELDS] = {
    [SOURCE_FILE] = ARG_SOURCE_FILE,
    [SOURCE_FUNCTION] = "source.function_name",
    [SOURCE_LINE] = ARG_SOURCE_LINE,
};

static const char *const TASK_KEYS[SOURCE_FIELDS] = {
    [SOURCE_FILE] = "task.posted_from.file_name",
    [SOURCE_FUNCTION] = "task.posted_from.function_name",
    [SOURCE_LINE] = "task.posted_from.line_number",
};

static const char *const LOG_KEYS[SOURCE_FIELDS] = {
    [SOURCE_FILE] = "track_event.log_message.file_name",
    [SOURCE_FUNCTION] = "track_event.log_message.function_name",
    [SOURCE_LINE] = "track_event.log_message.line_number",
};

static void put_location(Reader *reader, Text location, const char *const *keys)
{
    WireField fields[SOURCE_FIELDS] = { 0 };
    reader->malformed += !fields_gather(location, fields, SOURCE_FIELDS);
    if (keys == SOURCE_KEYS) {
        reader->source_file = reader_intern(reader, fields[SOURCE_FILE].bytes);
        reader->source_line = (uint32_t)fields[SOURCE_LINE].value;
    }
    for (size_t i = SOURCE_FILE; i < SOURCE_FIELDS; i++) {
        if (!fields[i].number)
            continue;
        const StringId key = reader_intern(reader, text_of(keys[i]));
        if (i == SOURCE_LINE)
            args_put_number(&reader->args, key, ARG_INT, (uint32_t)fields[i].value);
        else
            args_put_string(&reader->args, key, reader_intern(reader, fields[i].bytes));
    }
}

static void put_interned_location(Reader *reader, const Sequence *sequence, uint64_t iid,
                                  const char *const *keys)
{
    const InternedMessage *location = sequence_message(sequence, INTERNED_SOURCE_LOCATION, iid);
    if (location)
        put_location(reader, sequence_message_bytes(sequence, location), keys);
    else
        reader->missing_interned += iid != 0;
}

void annotations_read_source(Reader *reader, Text location)
{
    put_location(reader, location, SOURCE_KEYS);
}

void annotations_read_source_iid(Reader *reader, const Sequence *sequence, uint64_t iid)
{
    put_interned_location(reader, sequence, iid, SOURCE_KEYS);
}

void annotations_read_task(Reader *reader, const Sequence *sequence, Text task)
{
    WireField fields[TASK_FIELDS] = { 0 };
    fields_gather(task, fields, TASK_FIELDS);
    put_interned_location(reader, sequence, fields[TASK_POSTED_FROM].value, TASK_KEYS);
}

TrackLogDetail annotations_read_log(Reader *reader, const Sequence *sequence, Text log)
{
    WireField fields[LOG_FIELDS] = { 0 };
    fields_gather(log, fields, LOG_FIELDS);
    put_interned_location(reader, sequence, fields[LOG_SOURCE].value, SOURCE_KEYS);
    put_interned_location(reader, sequence, fields[LOG_SOURCE].value, LOG_KEYS);
    const uint64_t priority = fields[LOG_PRIORITY].value;
    const TrackLogDetail line = {
        reader_interned(reader, sequence, INTERNED_LOG_BODY, fields[LOG_BODY].value),
        priority ? (uint8_t)priority : PRIORITY_INFO,
    };
    args_put_string(&reader->args, reader_intern(reader, TEXT("track_event.log_message.message")),
                    line.message);
    return line;
}
