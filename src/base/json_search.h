/* The loops of the JSON scanner that look at many bytes at once. What is short is handled inline,
 * with instructions that every processor of the architecture has; what is long, with the widest
 * that this one has. None of them reads at or beyond `end`. */
#pragma once

#include "base/cursor.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { JSON_BLOCK_SIZE = 64 };

/* Bit i of each mask describes byte i of a block. */
typedef struct {
    uint64_t quotes, backslashes, openings, closings;
} JsonBlock;

typedef JsonBlock JsonClassifier(const char *block);

JsonClassifier json_classify_portably;
JsonClassifier *json_best_classifier(void);

/* The closing quote of the string that `at` is inside (but not inside an escape), or `end`. */
const char *json_find_string_end(const char *at, const char *end);

/* What follows the array or object that begins at `at`, or NULL if it does not end. */
const char *json_find_container_end(const char *at, const char *end);

/* Eight bytes, with the first in the lowest bits. */
static inline uint64_t json_load_word(const char *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return HOST_IS_BIG_ENDIAN ? __builtin_bswap64(word) : word;
}

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* 0x80 in each byte of `word` that equals `byte`. */
static inline uint64_t json_match_bytes(uint64_t word, uint8_t byte)
{
    const uint64_t difference = word ^ EACH_BYTE(byte);
    return ~(((difference & EACH_BYTE(0x7F)) + EACH_BYTE(0x7F)) | difference) & EACH_BYTE(0x80);
}

/* A bit for each byte of `marks`, which are 0 or 0x80. */
static inline uint64_t json_gather_marks(uint64_t marks)
{
    return (marks >> 7) * UINT64_C(0x0102040810204080) >> 56;
}

#ifdef __SSE2__
static inline uint32_t json_string_stops(const char *at)
{
    const __m128i bytes = _mm_loadu_si128((const __m128i *)(const void *)at);
    return (uint32_t)_mm_movemask_epi8(_mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')),
                                                    _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'))));
}
#endif

/* The first quote or backslash, or `end`. */
static inline const char *json_find_string_stop(const char *at, const char *end)
{
#ifdef __SSE2__
    /* Most names fit in one step of this size, so the branch is predictable. */
    for (; end - at >= 32; at += 32) {
        const uint32_t stops = json_string_stops(at) | json_string_stops(at + 16) << 16;
        if (stops)
            return at + __builtin_ctz(stops);
    }
#else
    for (; end - at >= 8; at += 8) {
        const uint64_t word = json_load_word(at);
        const uint64_t stops = json_match_bytes(word, '"') | json_match_bytes(word, '\\');
        if (stops)
            return at + __builtin_ctzll(stops) / 8;
    }
#endif
    while (at < end && *at != '"' && *at != '\\')
        at++;
    return at;
}

/* How many bytes at the start of a word are digits. */
static inline unsigned json_count_digits(uint64_t word)
{
    const uint64_t values = word ^ EACH_BYTE('0');
    const uint64_t others = ((values + EACH_BYTE(0x80 - 10)) | values) & EACH_BYTE(0x80);
    return others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
}

/* The number that the first `count` (1 to 8) bytes of a word spell. */
static inline uint64_t json_digits_value(uint64_t word, unsigned count)
{
    word = (word & EACH_BYTE(0x0F)) << (64 - 8 * count);
    word = (word * (1 + (10 << 8)) >> 8) & 0x00FF00FF00FF00FF;
    word = (word * (1 + (100 << 16)) >> 16) & 0x0000FFFF0000FFFF;
    return word * (1 + (UINT64_C(10000) << 32)) >> 32;
}

/* json_read_digits looks at this many bytes. */
enum { JSON_DIGITS_REACH = 24 };

/* Counts the digits that `at` begins with, up to 19, and gives their value if there are any. */
static inline __attribute__((always_inline)) unsigned json_read_digits(const char *at,
                                                                       uint64_t *value)
{
    enum { MOST_DIGITS = 19 };
    static const uint32_t powers[] = {
        1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000
    };
    const uint64_t first = json_load_word(at);
    unsigned count = json_count_digits(first);
    *value = count ? json_digits_value(first, count) : 0;
#pragma GCC unroll 2
    for (unsigned offset = 8; offset < MOST_DIGITS; offset += 8) {
        if (count < offset)
            break;
        const uint64_t word = json_load_word(at + offset);
        unsigned more = json_count_digits(word);
        more = more < MOST_DIGITS - offset ? more : MOST_DIGITS - offset;
        if (!more)
            break;
        *value = *value * powers[more] + json_digits_value(word, more);
        count += more;
    }
    return count;
}
