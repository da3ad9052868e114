/* The little of protobuf that maketrace needs. A message is built in place, outermost first: its
 * length takes a fixed number of bytes that are filled in when it ends, as Perfetto's own writer
 * does. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { WIRE_ROOM = 1 << 16, WIRE_LENGTH_BYTES = 4, WIRE_NESTING = 8 };

typedef struct {
    size_t size, depth;
    size_t starts[WIRE_NESTING];
    uint8_t bytes[WIRE_ROOM];
} Wire;

static inline void wire_varint(Wire *wire, uint64_t value)
{
    do {
        wire->bytes[wire->size++] = (uint8_t)(value < 0x80 ? value : value | 0x80);
    } while (value >>= 7);
}

static inline void wire_number(Wire *wire, unsigned field, uint64_t value)
{
    wire_varint(wire, 8 * (uint64_t)field);
    wire_varint(wire, value);
}

static inline void wire_open(Wire *wire, unsigned field)
{
    wire_varint(wire, 8 * (uint64_t)field + 2);
    wire->size += WIRE_LENGTH_BYTES;
    wire->starts[wire->depth++] = wire->size;
}

static inline void wire_close(Wire *wire)
{
    const size_t start = wire->starts[--wire->depth];
    size_t length = wire->size - start;
    for (size_t at = start - WIRE_LENGTH_BYTES; at < start; at++, length >>= 7)
        wire->bytes[at] = (uint8_t)((length & 0x7F) | (at + 1 < start ? 0x80 : 0));
}

static inline void wire_text(Wire *wire, unsigned field, const char *text)
{
    const size_t size = strlen(text);
    wire_varint(wire, 8 * (uint64_t)field + 2);
    wire_varint(wire, size);
    memcpy(wire->bytes + wire->size, text, size);
    wire->size += size;
}

/* Ends all that is open, and writes it to standard output. */
static inline void wire_flush(Wire *wire)
{
    while (wire->depth)
        wire_close(wire);
    fwrite(wire->bytes, 1, wire->size, stdout);
    wire->size = 0;
}
