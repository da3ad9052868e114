#include "formats/jfr/chunk.h"

#include "base/alloc.h"
#include "model/ids.h"

enum { HEADER_SIZE = 68, METADATA = 0, CHECKPOINT = 1, READ_SIZE = 1 << 20, SECOND = 1000000000 };

#define LARGEST_CHUNK (UINT32_MAX - 1)

static Cursor bytes_from(const JfrChunk *chunk, uint64_t offset)
{
    return cursor_on(text_from(buffer_text(&chunk->bytes), (size_t)offset), true);
}

static uint32_t offset_of(const JfrChunk *chunk, const uint8_t *at)
{
    return (uint32_t)((const char *)at - chunk->bytes.at);
}

/* ---- Records ---- */

Cursor jfr_records(const JfrChunk *chunk)
{
    return bytes_from(chunk, HEADER_SIZE);
}

bool jfr_next_record(Cursor *records, JfrRecord *record)
{
    if (!cursor_left(records))
        return false;
    const uint8_t *start = records->at;
    const uint64_t size = jfr_packed(records);
    record->type_id = jfr_packed(records);
    record->body = cursor_part(records, size - (uint64_t)(records->at - start), 1);
    return !records->failed;
}

static bool read_schema(JfrChunk *chunk, const JfrRecord *record)
{
    const Text body = { (const char *)record->body.at, cursor_left(&record->body) };
    return record->type_id == METADATA && jfr_schema_read(&chunk->schema, body);
}

/* A chunk that has lost the metadata that its header names may have an earlier version. */
static void find_schema(JfrChunk *chunk, uint64_t offset)
{
    JfrRecord record;
    Cursor records = bytes_from(chunk, offset);
    if (offset < HEADER_SIZE || !jfr_next_record(&records, &record) || !read_schema(chunk, &record))
        for (records = jfr_records(chunk); jfr_next_record(&records, &record);)
            read_schema(chunk, &record);
    chunk->string_type = NO_ID;
    for (uint32_t i = 0; i < chunk->schema.types.count; i++)
        if (chunk->schema.types.at[i].encoding == JFR_STRING)
            chunk->string_type = i;
}

static void read_checkpoint(JfrChunk *chunk, Cursor *body)
{
    enum { LEADING_NUMBERS = 3 }; /* start, duration and the distance to the one before */
    for (int i = 0; i < LEADING_NUMBERS; i++)
        jfr_packed(body);
    cursor_skip(body, 1);
    for (uint64_t pools = jfr_packed(body); pools && !body->failed; pools--) {
        const uint32_t type = map_get(&chunk->schema.by_id, jfr_packed(body), 0);
        for (uint64_t left = jfr_packed(body); left && !body->failed; left--) {
            const uint64_t key = jfr_packed(body);
            const uint32_t offset = offset_of(chunk, body->at);
            jfr_skip_value(&chunk->schema, type, body);
            if (!body->failed)
                map_put(&chunk->constants, key, type, offset);
        }
    }
}

/* Of a checkpoint that is cut off, the start is still of use. */
static void read_pools(JfrChunk *chunk)
{
    map_free(&chunk->constants);
    Cursor records = jfr_records(chunk), rest = records;
    for (JfrRecord record; jfr_next_record(&records, &record); rest = records) {
        if (record.type_id == CHECKPOINT)
            read_checkpoint(chunk, &record.body);
        chunk->malformed += record.body.failed;
    }
    chunk->malformed += records.failed && chunk->is_whole;
    jfr_packed(&rest);
    if (jfr_packed(&rest) == CHECKPOINT)
        read_checkpoint(chunk, &rest);
}

static void read_up_to(JfrChunk *chunk, Stream *stream, uint64_t size)
{
    while (chunk->bytes.count < size) {
        const size_t wanted = (size_t)MIN(size - chunk->bytes.count, READ_SIZE);
        const Text piece = text_head(stream_peek(stream, wanted), wanted);
        if (!piece.size)
            break;
        buffer_add(&chunk->bytes, piece);
        stream_skip(stream, piece.size);
    }
}

static bool begins_chunk(Text bytes)
{
    return text_equal(text_head(bytes, JFR_MAGIC.size), JFR_MAGIC);
}

bool jfr_chunk_read(JfrChunk *chunk, Stream *stream)
{
    const Text head = stream_peek(stream, HEADER_SIZE);
    if (head.size < HEADER_SIZE || !begins_chunk(head))
        return false;
    Cursor header = cursor_on(text_from(head, JFR_MAGIC.size), true);
    chunk->has_header = true;
    chunk->major = cursor_u32(&header) >> 16;
    const uint64_t size = cursor_u64(&header);
    cursor_skip(&header, sizeof(uint64_t));
    const uint64_t metadata = cursor_u64(&header);
    chunk->start = cursor_u64(&header);
    cursor_skip(&header, sizeof(uint64_t));
    chunk->start_ticks = cursor_u64(&header);
    chunk->ticks_a_second = cursor_u64(&header);
    const bool is_finished = !cursor_u8(&header) && size >= HEADER_SIZE;
    if (chunk->major < 1 || chunk->major > 2 || !chunk->ticks_a_second)
        return false;

    buffer_cut(&chunk->bytes, 0);
    read_up_to(chunk, stream, MIN(MAX(size, HEADER_SIZE), LARGEST_CHUNK));
    if (!is_finished && !begins_chunk(stream_peek(stream, JFR_MAGIC.size)))
        read_up_to(chunk, stream, LARGEST_CHUNK);
    if (chunk->bytes.count == LARGEST_CHUNK)
        stream_refuse(stream, "a chunk has 4 GiB or more: record with a smaller chunk size");
    chunk->is_whole = is_finished && chunk->bytes.count == size;
    find_schema(chunk, metadata);
    read_pools(chunk);
    return true;
}

void jfr_chunk_free(JfrChunk *chunk)
{
    buffer_free(&chunk->bytes);
    jfr_schema_free(&chunk->schema);
    map_free(&chunk->constants);
}

/* ---- Values ---- */

bool jfr_take_object(const JfrChunk *chunk, uint32_t type, Cursor *bytes, JfrObject *object)
{
    const JfrSchema *schema = &chunk->schema;
    const JfrType declared = type == NO_ID ? (JfrType){ 0 } : schema->types.at[type];
    *object = (JfrObject){ 0 };
    if (declared.encoding != JFR_STRUCT || !declared.field_count)
        return false;
    for (uint32_t i = 0; i < declared.field_count && !bytes->failed; i++) {
        const JfrField *field = &schema->fields.at[declared.first_field + i];
        object->of[field->name] = (JfrValue){ field, bytes->at };
        jfr_skip_field(schema, field, bytes);
    }
    if (bytes->failed)
        *object = (JfrObject){ 0 };
    return !bytes->failed;
}

uint32_t jfr_identity(const JfrChunk *chunk, JfrValue value)
{
    if (!value.field || value.field->is_array || value.field->type == NO_ID)
        return NO_ID;
    const uint32_t offset = offset_of(chunk, value.at);
    Cursor key = bytes_from(chunk, offset);
    return value.field->is_key ? map_get(&chunk->constants, jfr_packed(&key), value.field->type)
                               : offset;
}

bool jfr_object(const JfrChunk *chunk, JfrValue value, JfrObject *object)
{
    const uint32_t offset = jfr_identity(chunk, value);
    Cursor bytes = bytes_from(chunk, offset);
    return jfr_take_object(chunk, offset == NO_ID ? NO_ID : value.field->type, &bytes, object);
}

uint64_t jfr_number(const JfrChunk *chunk, JfrValue value)
{
    const uint32_t offset = jfr_identity(chunk, value);
    if (offset == NO_ID)
        return 0;
    Cursor bytes = bytes_from(chunk, offset);
    const JfrEncoding encoding = chunk->schema.types.at[value.field->type].encoding;
    return encoding == JFR_PACKED ? jfr_packed(&bytes) : encoding == JFR_BYTE ? *bytes.at : 0;
}

void jfr_add_text(const JfrChunk *chunk, JfrValue value, Buffer *out)
{
    uint32_t offset = jfr_identity(chunk, value);
    if (offset == NO_ID)
        return;
    const JfrType *type = &chunk->schema.types.at[value.field->type];
    if (type->encoding == JFR_STRUCT && type->field_count == 1) {
        value =
            (JfrValue){ &chunk->schema.fields.at[type->first_field], bytes_from(chunk, offset).at };
        offset = jfr_identity(chunk, value);
    }
    if (offset == NO_ID || chunk->schema.types.at[value.field->type].encoding != JFR_STRING)
        return;
    Cursor bytes = bytes_from(chunk, offset), key = bytes;
    if (cursor_u8(&key) == JFR_STRING_IN_POOL)
        bytes = bytes_from(chunk, map_get(&chunk->constants, jfr_packed(&key), chunk->string_type));
    jfr_take_string(&bytes, out);
}

uint64_t jfr_items(const JfrChunk *chunk, JfrValue value, Cursor *items)
{
    if (!value.field || !value.field->is_array || value.field->is_key)
        return 0;
    *items = bytes_from(chunk, offset_of(chunk, value.at));
    return jfr_packed(items);
}

/* ---- Time ---- */

/* Whole seconds and the rest are scaled apart, so that neither overflows. */
static int64_t to_nanoseconds(const JfrChunk *chunk, uint64_t ticks)
{
    const uint64_t rate = chunk->ticks_a_second;
    return (int64_t)(MIN(ticks / rate, (uint64_t)TIME_LIMIT / SECOND - 1) * SECOND +
                     ticks % rate * SECOND / rate);
}

int64_t jfr_duration(const JfrChunk *chunk, JfrValue ticks)
{
    const uint64_t number = jfr_number(chunk, ticks);
    return number > INT64_MAX ? 0 : to_nanoseconds(chunk, number);
}

int64_t jfr_time(const JfrChunk *chunk, JfrValue ticks)
{
    const uint64_t since = jfr_number(chunk, ticks) - chunk->start_ticks;
    const int64_t start = (int64_t)MIN(chunk->start, (uint64_t)TIME_LIMIT);
    return since > INT64_MAX ? MAX(start - to_nanoseconds(chunk, -since), 0)
                             : MIN(start + to_nanoseconds(chunk, since), TIME_LIMIT);
}
