/* Reads binary data that cannot be trusted. A read past the end gives zero and sets `failed`, which
 * stays set, so a record is checked once, after all its fields. Nothing needs to be aligned. */
#pragma once

#include "base/text.h"

typedef struct {
    const uint8_t *at;
    const uint8_t *end;
    bool swapped; /* the data has the other byte order than this machine */
    bool failed;
} Cursor;

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline Cursor cursor_on(Text bytes, bool big_endian)
{
    const uint8_t *start = (const uint8_t *)(bytes.at ? bytes.at : "");
    return (Cursor){ start, start + bytes.size, big_endian != HOST_IS_BIG_ENDIAN, false };
}

static inline size_t cursor_left(const Cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

static inline void cursor_fail(Cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

/* The next `size` bytes, or none if there are fewer. */
static inline Text cursor_bytes(Cursor *cursor, uint64_t size)
{
    if (__builtin_expect(size > cursor_left(cursor), 0)) {
        cursor_fail(cursor);
        size = 0;
    }
    cursor->at += size;
    return (Text){ (const char *)cursor->at - size, (size_t)size };
}

static inline void cursor_skip(Cursor *cursor, uint64_t size)
{
    cursor_bytes(cursor, size);
}

/* A cursor on the next `count` items of `size` bytes, which this one passes over. */
static inline Cursor cursor_part(Cursor *cursor, uint64_t count, size_t size)
{
    uint64_t total;
    if (__builtin_mul_overflow(count, size, &total))
        total = UINT64_MAX;
    const Text part = cursor_bytes(cursor, total);
    return (Cursor){ (const uint8_t *)part.at, cursor->at, cursor->swapped, cursor->failed };
}

static inline void cursor_copy(Cursor *cursor, void *value, size_t size)
{
    const Text bytes = cursor_bytes(cursor, size);
    if (bytes.size == size)
        memcpy(value, bytes.at, size);
    else
        memset(value, 0, size);
}

static inline uint8_t cursor_u8(Cursor *cursor)
{
    uint8_t value;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

static inline uint16_t cursor_u16(Cursor *cursor)
{
    uint16_t value;
    cursor_copy(cursor, &value, sizeof value);
    return cursor->swapped ? __builtin_bswap16(value) : value;
}

static inline uint32_t cursor_u32(Cursor *cursor)
{
    uint32_t value;
    cursor_copy(cursor, &value, sizeof value);
    return cursor->swapped ? __builtin_bswap32(value) : value;
}

static inline uint64_t cursor_u64(Cursor *cursor)
{
    uint64_t value;
    cursor_copy(cursor, &value, sizeof value);
    return cursor->swapped ? __builtin_bswap64(value) : value;
}

/* Of 8 bytes if that is the `size`, else of 4. */
static inline uint64_t cursor_word(Cursor *cursor, size_t size)
{
    return size == 8 ? cursor_u64(cursor) : cursor_u32(cursor);
}

/* The text up to the next NUL, which is passed over, or up to the end if there is none. */
static inline Text cursor_string(Cursor *cursor)
{
    const ptrdiff_t left = cursor->end - cursor->at; /* signed, so that gcc sees a bound */
    const uint8_t *nul = left > 0 ? memchr(cursor->at, 0, (size_t)left) : NULL;
    const Text string = cursor_bytes(cursor, (size_t)((nul ? nul : cursor->end) - cursor->at));
    cursor->at += nul != NULL;
    return string;
}

/* Unsigned LEB128, as in protobuf. */
static inline __attribute__((always_inline)) uint64_t cursor_varint(Cursor *cursor)
{
    if (__builtin_expect(cursor->at < cursor->end && *cursor->at < 0x80, 1))
        return *cursor->at++;
    uint64_t value = 0;
    if (!HOST_IS_BIG_ENDIAN && cursor_left(cursor) >= sizeof value) {
        /* Times take five bytes or more, so close up the groups of seven bits all at once. */
        uint64_t word;
        memcpy(&word, cursor->at, sizeof word);
        const uint64_t stops = ~word & 0x8080808080808080;
        if (stops) {
            cursor->at += __builtin_ctzll(stops) / 8 + 1;
            word &= stops ^ (stops - 1);
            word = (word & 0x007F007F007F007F) | (word & 0x7F007F007F007F00) >> 1;
            word = (word & 0x00003FFF00003FFF) | (word & 0x3FFF00003FFF0000) >> 2;
            return (word & 0x000000000FFFFFFF) | (word & 0x0FFFFFFF00000000) >> 4;
        }
    }
    for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
        const uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_fail(cursor);
    return 0;
}
