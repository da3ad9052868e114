/* Walks the fields of a protobuf message without allocating: for messages that come once an event,
 * and for framing. Everything else goes through protobuf-c. */
#pragma once

#include "base/cursor.h"

typedef enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 } WireType;

/* `value` is 0 in a field of bytes, and `bytes` is empty in a number. */
typedef struct {
    uint32_t number;
    WireType type;
    uint64_t value;
    Text bytes;
} WireField;

static inline Cursor wire_message(Text bytes)
{
    return cursor_on(bytes, false);
}

/* False at the end of the message, and at a malformed field, which also sets `failed`. */
static inline __attribute__((always_inline)) bool wire_next(Cursor *message, WireField *field)
{
    if (message->at == message->end)
        return false;
    const uint64_t tag = cursor_varint(message);
    *field = (WireField){ .number = (uint32_t)(tag >> 3), .type = (WireType)(tag & 7) };
    if (field->type == WIRE_VARINT)
        field->value = cursor_varint(message);
    else if (field->type == WIRE_BYTES)
        field->bytes = cursor_bytes(message, cursor_varint(message));
    else if (field->type == WIRE_FIXED64)
        field->value = cursor_u64(message);
    else if (field->type == WIRE_FIXED32)
        field->value = cursor_u32(message);
    else
        cursor_fail(message);
    return !message->failed;
}

static inline double wire_double(const WireField *field)
{
    double value;
    memcpy(&value, &field->value, sizeof value);
    return value;
}
