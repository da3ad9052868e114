/* Block summaries over a long sequence of keys, which answer "the highest key" and "the sum" of any
 * range in logarithmic time. The keys themselves are not stored: a query reads a few of them. */
#pragma once

#include <stdbool.h>

#include "base/column.h"

enum { PEAK_BLOCK = 16 };

typedef struct {
    uint64_t key;
    uint64_t position; /* the first at which the key occurs */
} Peak;

typedef struct {
    COLUMN(Peak) tree;     /* one for each block of keys, then one for each block of those, ... */
    COLUMN(uint64_t) sums; /* of all keys before each block, modulo 2^64 */
} Peaks;

#define PEAKS_COLUMNS(X, peaks) X(peaks.tree) X(peaks.sums)

/* Building: start, note each position once and in any order, then finish. */
void peaks_start(Peaks *peaks, size_t count);
void peaks_finish(Peaks *peaks);
void peaks_free(Peaks *peaks);

static inline void peak_raise(Peak *peak, Peak other)
{
    if (other.key > peak->key || (other.key == peak->key && other.position < peak->position))
        *peak = other;
}

static inline void peaks_note(Peaks *peaks, size_t position, uint64_t key)
{
    peak_raise(&peaks->tree.at[position / PEAK_BLOCK], (Peak){ key, position });
    peaks->sums.at[position / PEAK_BLOCK + 1] += key;
}

/* Gives again the keys that were noted. */
typedef struct {
    const Peaks *peaks;
    uint64_t (*key)(const void *context, size_t position);
    const void *context;
} PeakSource;

/* Both cover the positions from `from` and below `to`; the first needs at least one. */
Peak peaks_highest(const PeakSource *source, size_t from, size_t to);
uint64_t peaks_sum(const PeakSource *source, size_t from, size_t to);
