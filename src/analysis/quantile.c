/* Selection by radix: each pass counts the values that share the digits found so far. */
#include "analysis/quantile.h"

#include "base/alloc.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, FEW_VALUES = 16 };

static int64_t select_among_few(const int64_t *values, size_t count, size_t rank)
{
    int64_t best = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t not_above = 0;
        for (size_t j = 0; j < count; j++)
            not_above += values[j] <= values[i];
        if (not_above > rank)
            best = MIN(best, values[i]);
    }
    return best;
}

int64_t quantile(const int64_t *values, size_t count, unsigned percent)
{
    size_t rank = MAX((count * percent + 99) / 100, 1) - 1;
    if (count <= FEW_VALUES)
        return select_among_few(values, count, rank);
    uint64_t bits = 1, found = 0;
    for (size_t i = 0; i < count; i++)
        bits |= (uint64_t)values[i];
    for (int shift = (63 - __builtin_clzll(bits)) / DIGIT_BITS * DIGIT_BITS; shift >= 0;
         shift -= DIGIT_BITS) {
        size_t counts[DIGITS] = { 0 };
        for (size_t i = 0; i < count; i++) {
            const uint64_t digit = ((uint64_t)values[i] ^ found) >> shift;
            if (digit < DIGITS)
                counts[digit]++;
        }
        uint64_t digit = 0;
        for (; rank >= counts[digit]; digit++)
            rank -= counts[digit];
        found |= digit << shift;
    }
    return (int64_t)found;
}
