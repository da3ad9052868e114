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

/* Gives the keys of consecutive positions. Several may write to one Peaks at the same time. */
typedef struct {
    uint64_t highest, sum; /* of its keys in the block that it has not completed */
    uint32_t position;     /* of the highest */
    uint32_t next;
} PeakWriter;

/* Building: start, write each position once, close each writer in turn, then finish. */
void peaks_start(Peaks *peaks, size_t count);
void peaks_close(Peaks *peaks, const PeakWriter *writer);
void peaks_finish(Peaks *peaks);
void peaks_free(Peaks *peaks);

static inline void peak_raise(Peak *peak, Peak other)
{
    if (other.key > peak->key || (other.key == peak->key && other.position < peak->position))
        *peak = other;
}

static inline PeakWriter peaks_writer(uint32_t position)
{
    return (PeakWriter){ .position = position, .next = position };
}

static inline void peaks_write(Peaks *peaks, PeakWriter *writer, uint64_t key)
{
    /* No processor can predict which key is higher. */
    const uint32_t position = writer->next++, if_higher = -(uint32_t)(key > writer->highest);
    writer->position += (position - writer->position) & if_higher;
    writer->highest = key > writer->highest ? key : writer->highest;
    writer->sum += key;
    if (writer->next % PEAK_BLOCK)
        return;
    peaks->tree.at[position / PEAK_BLOCK] = (Peak){ writer->highest, writer->position };
    peaks->sums.at[position / PEAK_BLOCK + 1] = writer->sum;
    *writer = peaks_writer(writer->next);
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
