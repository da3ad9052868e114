/* Looking at a few bytes of a text at once, with no branch that depends on a length. All of these
 * may read GLANCE_SIZE bytes on either side of `at`. */
#pragma once

#include "base/json_search.h"

enum { GLANCE_SIZE = 32, GLANCE_DIGITS = 16 };

typedef int8_t Lanes __attribute__((vector_size(GLANCE_SIZE / 2)));

static inline Lanes lanes_at(const void *at)
{
    Lanes lanes;
    memcpy(&lanes, at, sizeof lanes);
    return lanes;
}

/* A bit for each lane that a comparison has set. */
static inline uint32_t lanes_bits(Lanes lanes)
{
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)lanes);
#else
    const char *bytes = (const char *)&lanes;
    return (uint32_t)(json_gather_marks(json_load_word(bytes) & EACH_BYTE(0x80)) |
                      json_gather_marks(json_load_word(bytes + 8) & EACH_BYTE(0x80)) << 8);
#endif
}

/* A text of at most GLANCE_SIZE bytes, ready to be compared. */
typedef struct {
    Lanes bytes[2], ignored[2];
} Pattern;

static inline Pattern pattern_of(const char *at, size_t size)
{
    static const uint64_t edge[2 * GLANCE_SIZE / sizeof(uint64_t)] = {
        [4] = UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX
    };
    const char *ignored = (const char *)edge + GLANCE_SIZE - size;
    return (Pattern){ { lanes_at(at), lanes_at(at + sizeof(Lanes)) },
                      { lanes_at(ignored), lanes_at(ignored + sizeof(Lanes)) } };
}

static inline bool pattern_begins(const Pattern *pattern, const char *at)
{
    const Lanes first = (lanes_at(at) == pattern->bytes[0]) | pattern->ignored[0];
    const Lanes second = (lanes_at(at + sizeof first) == pattern->bytes[1]) | pattern->ignored[1];
    return lanes_bits(first & second) == UINT16_MAX;
}

/* A bit for each of GLANCE_SIZE bytes that equals the one in `other`, or is `byte`. */
static inline uint32_t glance_compare(const char *at, const char *other)
{
    return lanes_bits(lanes_at(at) == lanes_at(other)) |
           lanes_bits(lanes_at(at + sizeof(Lanes)) == lanes_at(other + sizeof(Lanes))) << 16;
}

static inline uint32_t glance_find(const char *at, int8_t byte)
{
    return lanes_bits(lanes_at(at) == byte) | lanes_bits(lanes_at(at + sizeof(Lanes)) == byte)
                                                  << 16;
}

/* Counts the digits that `at` begins with, up to GLANCE_DIGITS, and gives their value. */
static inline size_t glance_digits(const char *at, uint64_t *value)
{
#ifdef __SSE2__
    static const uint64_t masks[4] = { 0, 0, EACH_BYTE(0x0F), EACH_BYTE(0x0F) };
    const Lanes shifted = (Lanes)_mm_add_epi8((__m128i)lanes_at(at), _mm_set1_epi8(INT8_MAX - '9'));
    const size_t count = (uint32_t)__builtin_ctz(lanes_bits(shifted > INT8_MAX - 10) + 1);
    const __m128i ones =
        (__m128i)(lanes_at(at + count - GLANCE_DIGITS) & lanes_at((const char *)masks + count));
    const __m128i twos = _mm_srli_epi16(_mm_mullo_epi16(ones, _mm_set1_epi16(1 + (10 << 8))), 8);
    const __m128i fours = _mm_madd_epi16(twos, _mm_set1_epi32(100 + (1 << 16)));
    const __m128i eights =
        _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(10000 + (1 << 16)));
    uint64_t both;
    memcpy(&both, &eights, sizeof both);
    *value = (both & UINT32_MAX) * 100000000 + (both >> 32);
    return count;
#else
    const size_t count = json_read_digits(at, value);
    for (size_t excess = count; excess > GLANCE_DIGITS; excess--)
        *value /= 10;
    return count < GLANCE_DIGITS ? count : GLANCE_DIGITS;
#endif
}
