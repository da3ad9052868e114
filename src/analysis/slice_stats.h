/* How often and how long the slices of each name ran. */
#pragma once

#include "analysis/selection/slice_choice.h"

/* Bin 0 holds instants, and bin b the durations from 2^(b-1) up to 2^b nanoseconds. */
enum { DURATION_BINS = 64 };

/* Names are those of stacks, without trailing numbers. Sums are left out. */
typedef struct {
    StringId name;
    SliceId longest; /* of those that ended; if none did, the first */
    int64_t count, unfinished;
    /* Of the selected time only, in which an unfinished slice runs to the trace's end. A name that
     * is nested in itself counts once in `total`. */
    int64_t total, self;
    /* Of the whole slices that ended, if any did, also where the selection cuts them. */
    int64_t mean, p50, p99, max;
    uint32_t
        first_count; /* in SliceStats.counts: one for each bin from `least_bin` to that of max */
    uint8_t least_bin, most_bin;
} SliceStat;

typedef struct {
    const Trace *trace;
    COLUMN(SliceStat) rows; /* in the order in which the names first occur */
    IdColumn counts;
} SliceStats;

/* NULL on cancellation or a wrong selection. `progress` may be NULL. */
SliceStats *slice_stats_new(Profile *profile, const Selection *selection, const Progress *progress,
                            Error *error);
void slice_stats_free(SliceStats *stats);

static inline uint32_t slice_stats_bin(const SliceStats *stats, const SliceStat *row, unsigned bin)
{
    return bin < row->least_bin || bin > row->most_bin
               ? 0
               : stats->counts.at[row->first_count + bin - row->least_bin];
}

/* The least duration of a bin. */
static inline int64_t duration_bin_start(unsigned bin)
{
    return bin >= DURATION_BINS ? INT64_MAX : bin ? INT64_C(1) << (bin - 1) : 0;
}
