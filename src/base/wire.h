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

/* Most tags, sizes and ids take one byte or two. */
static inline __attribute__((always_inline)) uint64_t wire_varint(Cursor *message)
{
    const uint8_t *at = message->at;
    if (at == message->end || at[0] < 0x80 || at + 1 == message->end || at[1] >= 0x80)
        return cursor_varint(message);
    message->at += 2;
    return at[0] + (at[1] - UINT64_C(1)) * 0x80;
}

static inline __attribute__((always_inline)) bool wire_value(Cursor *message, uint64_t tag,
                                                             WireField *field)
{
    *field = (WireField){ .number = (uint32_t)(tag >> 3), .type = (WireType)(tag & 7) };
    if (field->type == WIRE_VARINT)
        field->value = wire_varint(message);
    else if (field->type == WIRE_BYTES)
        field->bytes = cursor_bytes(message, wire_varint(message));
    else if (field->type == WIRE_FIXED64)
        field->value = cursor_u64(message);
    else if (field->type == WIRE_FIXED32)
        field->value = cursor_u32(message);
    else
        cursor_fail(message);
    return !message->failed;
}

/* False at the end of the message, and at a malformed field, which also sets `failed`. */
static inline __attribute__((always_inline)) bool wire_next(Cursor *message, WireField *field)
{
    return message->at != message->end && wire_value(message, cursor_varint(message), field);
}

/* The same, but it is also false, and takes nothing, unless the field is the expected one, whose
 * number is below 16. Trying the usual fields first leaves the compiler little to decide at run
 * time: `wire_take(...) || wire_take(...) || wire_next(...)` gives what wire_next alone would. */
static inline __attribute__((always_inline)) bool wire_take(Cursor *message, uint32_t number,
                                                            WireType type, WireField *field)
{
    if (message->at == message->end || *message->at != (number << 3 | type))
        return false;
    message->at++;
    return wire_value(message, number << 3 | type, field);
}

static inline double wire_double(const WireField *field)
{
    double value;
    memcpy(&value, &field->value, sizeof value);
    return value;
}
