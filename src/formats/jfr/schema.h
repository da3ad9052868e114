/* The types that a chunk's metadata declares, and the encoding of their values. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/map.h"

/* The fields that are of use, in whatever type. */
/* clang-format off */
#define JFR_FIELDS(X)                                                                        \
    X(startTime) X(duration) X(eventThread) X(sampledThread) X(stackTrace) X(samplingPeriod) \
    X(samples) X(weight) X(tlabSize) X(allocationSize) X(name) X(cause) X(heapUsed) X(pid)   \
    X(truncated) X(frames) X(method) X(lineNumber) X(type) X(descriptor) X(osThreadId)       \
    X(osName) X(javaThreadId) X(javaName) X(jvmVersion) X(amount)
/* clang-format on */

#define JFR_FIELD_NAME(name) JFR_##name,
typedef enum { JFR_UNUSED, JFR_FIELDS(JFR_FIELD_NAME) JFR_FIELD_NAMES } JfrFieldName;
#undef JFR_FIELD_NAME

typedef enum { JFR_STRUCT, JFR_BYTE, JFR_PACKED, JFR_FLOAT, JFR_DOUBLE, JFR_STRING } JfrEncoding;

typedef struct {
    uint64_t type_id;
    uint32_t type; /* an index of `types`, or NO_ID */
    JfrFieldName name;
    bool is_key, is_array;
} JfrField;

typedef struct {
    Text name;
    JfrEncoding encoding;
    uint32_t first_field, field_count;
} JfrType;

/* A zeroed value has no types. */
typedef struct {
    Buffer bytes;
    COLUMN(JfrType) types;
    COLUMN(JfrField) fields;
    Map by_id;
} JfrSchema;

/* `record` follows the type id of a metadata record. A failure leaves the schema as it was. */
bool jfr_schema_read(JfrSchema *schema, Text record);
void jfr_schema_free(JfrSchema *schema);

/* Pass over one value, or fail the cursor. */
void jfr_skip_value(const JfrSchema *schema, uint32_t type, Cursor *bytes);
void jfr_skip_field(const JfrSchema *schema, const JfrField *field, Cursor *bytes);

/* Like LEB128, but a ninth byte has eight bits. */
static inline uint64_t jfr_packed(Cursor *bytes)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 56; shift += 7) {
        const uint8_t byte = cursor_u8(bytes);
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    return value | (uint64_t)cursor_u8(bytes) << 56;
}

enum { JFR_STRING_IN_POOL = 2 };

/* Passes over a string, and appends it as UTF-8 unless `out` is NULL or it lies in the pool. */
void jfr_take_string(Cursor *bytes, Buffer *out);
