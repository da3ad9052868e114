/* atrace markers: the lines such as "B|1234|inflate" that Android writes to the kernel's trace. */
#pragma once

#include "formats/ftrace/event.h"

typedef enum { MARKER_READ, MARKER_FREE_TEXT, MARKER_MALFORMED } MarkerStatus;

/* Adds the event of the marker that thread `tid` wrote, if it is one. */
MarkerStatus atrace_decode(Text marker, int64_t ts, int32_t tid, StringCache *strings,
                           EventList *events);

/* A marker that begins or ends a slice. */
typedef struct {
    Text name;
    int32_t pid;
    bool is_end;
} SliceMarker;

enum { MARKER_REACH = 10 };

#define EACH_BYTE UINT64_C(0x0101010101010101)

/* Of a word whose bytes have had '0' taken out: how many digits begin it, up to 7. */
static inline size_t atrace_count_digits(uint64_t word)
{
    const uint64_t others = (word | (word + (0x80 - 10) * EACH_BYTE)) & 0x80 * EACH_BYTE;
    return (size_t)__builtin_ctzll(others | UINT64_C(1) << 63) / 8;
}

/* Joins neighbours: digits into pairs, those into fours, and those into the number. */
static inline int32_t atrace_join_digits(uint64_t word, size_t digits)
{
    word <<= 64 - 8 * digits;
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    return (int32_t)(uint32_t)(word * 10000 + (word >> 32));
}

/* A short cut for the usual forms, "B|pid|name" and "E|pid", in which no branch depends on which it
 * is. False leaves the marker to atrace_decode. MARKER_REACH bytes must be readable, even where the
 * marker has fewer. */
static inline bool atrace_skim(Text marker, SliceMarker *slice)
{
    const char *at = marker.at;
    if (HOST_IS_BIG_ENDIAN || marker.size < 3 || at[1] != '|')
        return false;
    const size_t size = marker.size - (at[marker.size - 1] == '\n');
    uint64_t word;
    memcpy(&word, at + 2, sizeof word);
    word ^= '0' * EACH_BYTE;
    const size_t digits = MIN(atrace_count_digits(word), size - 2), rest = size - 2 - digits;
    const unsigned is_end = at[0] == 'E', has_rest = rest != 0;
    if (!digits || at[0] != 'B' + ('E' - 'B') * (int)is_end || has_rest > (at[2 + digits] == '|') ||
        (uint8_t)at[size - 1] <= '\n')
        return false;
    slice->pid = atrace_join_digits(word, digits);
    slice->name = (Text){ at + 2 + digits + has_rest, rest - has_rest };
    slice->is_end = is_end;
    return true;
}
