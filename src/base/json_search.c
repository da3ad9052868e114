/* Finding the end of a long JSON value, a block of bytes at a time. */
#include "base/json_search.h"

#if defined __x86_64__
#include <immintrin.h>
#elif defined __aarch64__ && !HOST_IS_BIG_ENDIAN
#include <arm_neon.h>
#define HAVE_NEON 1
#endif

/* A square bracket with this bit set is the curly one. */
enum { CURLY_BIT = 0x20 };

JsonBlock json_classify_portably(const char *block)
{
    JsonBlock found = { 0 };
    for (unsigned i = 0; i < JSON_BLOCK_SIZE; i += 8) {
        const uint64_t word = json_load_word(block + i);
        const uint64_t curly = word | EACH_BYTE(CURLY_BIT);
        found.quotes |= json_gather_marks(json_match_bytes(word, '"')) << i;
        found.backslashes |= json_gather_marks(json_match_bytes(word, '\\')) << i;
        found.openings |= json_gather_marks(json_match_bytes(curly, '{')) << i;
        found.closings |= json_gather_marks(json_match_bytes(curly, '}')) << i;
    }
    return found;
}

#if defined __x86_64__

__attribute__((target("avx2"))) static inline uint64_t match_avx2(__m256i low, __m256i high,
                                                                  char byte)
{
    const __m256i wanted = _mm256_set1_epi8(byte);
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted)) |
           (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted)) << 32;
}

__attribute__((target("avx2"))) static JsonBlock classify_avx2(const char *block)
{
    const __m256i low = _mm256_loadu_si256((const __m256i *)(const void *)block);
    const __m256i high = _mm256_loadu_si256((const __m256i *)(const void *)(block + 32));
    const __m256i curly_low = _mm256_or_si256(low, _mm256_set1_epi8(CURLY_BIT));
    const __m256i curly_high = _mm256_or_si256(high, _mm256_set1_epi8(CURLY_BIT));
    return (JsonBlock){ match_avx2(low, high, '"'), match_avx2(low, high, '\\'),
                        match_avx2(curly_low, curly_high, '{'),
                        match_avx2(curly_low, curly_high, '}') };
}

#elif defined HAVE_NEON

static inline uint64_t match_neon(uint8x16x4_t bytes, uint8_t set_bits, uint8_t byte)
{
    const uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(UINT64_C(0x8040201008040201)));
    uint8x16_t bits[4];
    for (unsigned i = 0; i < 4; i++) {
        const uint8x16_t part = vorrq_u8(bytes.val[i], vdupq_n_u8(set_bits));
        bits[i] = vandq_u8(vceqq_u8(part, vdupq_n_u8(byte)), weights);
    }
    const uint8x16_t sums = vpaddq_u8(vpaddq_u8(bits[0], bits[1]), vpaddq_u8(bits[2], bits[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

static JsonBlock classify_neon(const char *block)
{
    const uint8x16x4_t bytes = vld1q_u8_x4((const uint8_t *)block);
    return (JsonBlock){ match_neon(bytes, 0, '"'), match_neon(bytes, 0, '\\'),
                        match_neon(bytes, CURLY_BIT, '{'), match_neon(bytes, CURLY_BIT, '}') };
}

#endif

JsonClassifier *json_best_classifier(void)
{
#if defined __x86_64__
    return __builtin_cpu_supports("avx2") ? classify_avx2 : json_classify_portably;
#elif defined HAVE_NEON
    return classify_neon;
#else
    return json_classify_portably;
#endif
}

static JsonBlock classify_up_to(JsonClassifier *classify, const char *at, size_t left)
{
    if (left >= JSON_BLOCK_SIZE)
        return classify(at);
    char padded[JSON_BLOCK_SIZE] = { 0 };
    memcpy(padded, at, left);
    return classify(padded);
}

/* The quotes that no backslash escapes. `carry` is 1 if the block's first byte is escaped, and
 * becomes the same for the next block. */
static uint64_t real_quotes(const JsonBlock *block, uint64_t *carry)
{
    uint64_t escaped = *carry;
    *carry = 0;
    for (uint64_t rest = block->backslashes & ~escaped; rest;) {
        const uint64_t backslash = rest & -rest;
        escaped |= backslash << 1;
        *carry = backslash >> 63;
        rest &= ~(backslash | backslash << 1);
    }
    return block->quotes & ~escaped;
}

const char *json_find_string_end(const char *at, const char *end)
{
    JsonClassifier *const classify = json_best_classifier();
    const size_t size = (size_t)(end - at);
    uint64_t carry = 0;
    for (size_t offset = 0; offset < size; offset += JSON_BLOCK_SIZE) {
        const JsonBlock block = classify_up_to(classify, at + offset, size - offset);
        const uint64_t quotes = real_quotes(&block, &carry);
        if (quotes)
            return at + offset + __builtin_ctzll(quotes);
    }
    return end;
}

/* Bit i of the result is the parity of bits 0 to i. */
static uint64_t running_parity(uint64_t bits)
{
    for (unsigned distance = 1; distance < 64; distance *= 2)
        bits ^= bits << distance;
    return bits;
}

const char *json_find_container_end(const char *at, const char *end)
{
    JsonClassifier *const classify = json_best_classifier();
    const size_t size = (size_t)(end - at);
    uint64_t carry = 0, in_string = 0;
    size_t depth = 0;
    for (size_t offset = 0; offset < size; offset += JSON_BLOCK_SIZE) {
        const JsonBlock block = classify_up_to(classify, at + offset, size - offset);
        const uint64_t strings = running_parity(real_quotes(&block, &carry)) ^ in_string;
        in_string = -(strings >> 63);
        for (uint64_t rest = (block.openings | block.closings) & ~strings; rest; rest &= rest - 1) {
            const int position = __builtin_ctzll(rest);
            depth = depth - 1 + 2 * (size_t)(block.openings >> position & 1);
            if (depth == 0)
                return at + offset + position + 1;
        }
    }
    return NULL;
}
