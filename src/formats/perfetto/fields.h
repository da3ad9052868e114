/* Two ways to read small protobuf messages at the wire level. */
#pragma once

#include "base/column.h"
#include "base/wire.h"

/* Puts each field whose number is below `count` at that index of zeroed `fields`, so that `number`
 * is 0 in those that are absent. False if the message is malformed. */
static inline bool fields_gather(Text bytes, WireField *fields, size_t count)
{
    Cursor message = wire_message(bytes);
    for (WireField field; wire_next(&message, &field);)
        if (field.number < count)
            fields[field.number] = field;
    return !message.failed;
}

/* Appends a repeated number, whether it is packed or comes alone. */
static inline void fields_add_numbers(IntColumn *numbers, const WireField *field, WireType type)
{
    if (field->type != WIRE_BYTES) {
        column_push(numbers, (int64_t)field->value);
        return;
    }
    for (Cursor packed = wire_message(field->bytes); cursor_left(&packed);) {
        const uint64_t value = type == WIRE_FIXED64 ? cursor_u64(&packed) : cursor_varint(&packed);
        if (!packed.failed)
            column_push(numbers, (int64_t)value);
    }
}
