/* Looking at a few bytes of a text at once, with no branch that depends on a length. All of these
 * may read GLANCE_SIZE bytes on either side of `at`. */
#pragma once

#include "base/json_search.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { GLANCE_SIZE = 32, GLANCE_DIGITS = 16 };

/* They lie in another file because GCC would otherwise compute them again for each use. */
typedef struct {
    _Alignas(GLANCE_SIZE) uint64_t quotes[4];
    uint64_t nine_to_top[2], below_zero[2], join_pairs[2];
    uint64_t digit_masks[4]; /* from byte n on, for the last n of 16 */
} GlanceConstants;

extern const GlanceConstants glance_constants;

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

/* A bit for each of GLANCE_SIZE bytes that equals the one in `other`. */
typedef uint32_t Comparer(const char *at, const char *other);

static inline uint32_t glance_compare(const char *at, const char *other)
{
    return lanes_bits(lanes_at(at) == lanes_at(other)) |
           lanes_bits(lanes_at(at + sizeof(Lanes)) == lanes_at(other + sizeof(Lanes))) << 16;
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static inline uint32_t glance_compare_avx2(const char *at,
                                                                           const char *other)
{
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(
        _mm256_loadu_si256((const void *)at), _mm256_loadu_si256((const void *)other)));
}
#endif

/* A text of at most GLANCE_SIZE bytes, ready to be compared. */
typedef struct {
    char bytes[GLANCE_SIZE];
    uint32_t ignored; /* a bit for each byte after its end */
} Pattern;

static inline void pattern_set(Pattern *pattern, const char *at, size_t size)
{
    memcpy(pattern->bytes, at, GLANCE_SIZE);
    pattern->ignored = (uint32_t)(UINT64_MAX << size);
}

/* Counts the digits that `at` begins with, up to GLANCE_DIGITS, and gives their value. */
static inline size_t glance_digits(const char *at, uint64_t *value)
{
#ifdef __SSE2__
    const GlanceConstants *constants = &glance_constants;
    const Lanes raised =
        (Lanes)_mm_add_epi8((__m128i)lanes_at(at), (__m128i)lanes_at(constants->nine_to_top));
    const size_t count =
        (uint32_t)__builtin_ctz(lanes_bits(raised > lanes_at(constants->below_zero)) + 1);
    const Lanes ones = lanes_at(at + count - GLANCE_DIGITS) &
                       lanes_at((const char *)constants->digit_masks + count);
    const __m128i twos =
        _mm_srli_epi16(_mm_mullo_epi16((__m128i)ones, (__m128i)lanes_at(constants->join_pairs)), 8);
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
