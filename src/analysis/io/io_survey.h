/* What the files that compute IoStats share. */
#pragma once

#include "analysis/io/io.h"
#include "base/hash_index.h"

enum { CANCEL_CHECK_MASK = (1 << 16) - 1 };

/* A call, or the part of one that lies in one selected interval. */
typedef struct {
    Interval time;
    int64_t read, written;
    uint32_t groups[IO_BY_TIME]; /* or NO_ID */
} IoStretch;

typedef struct {
    IoStats *stats;
    const SliceChoice *choice;
    const Progress *progress;
    Map groups;              /* (id, grouping) -> its index */
    HashIndex files;         /* by path */
    COLUMN(IntColumn) sizes; /* by operation */
    COLUMN(IoStretch)
    stretches; /* only where the selection cuts time, as that changes their order */
} IoSurvey;

static inline bool io_cancelled_at(const IoSurvey *survey, SliceId slice)
{
    return !(slice & CANCEL_CHECK_MASK) && progress_cancelled(survey->progress);
}

/* ---- io_groups.c ---- */

/* These give indexes of groups, which are made on first use. */
uint32_t io_operation_of(IoSurvey *survey, StringId name);
uint32_t io_file_of(IoSurvey *survey, const IoArgs *args);

/* Sets groups[IO_BY_HOST] and groups[IO_BY_RANK]. `process` may be NO_ID. */
void io_place_process(IoSurvey *survey, ProcessId process, uint32_t *groups);

/* Makes the groups by size, and at most `most` by time. */
void io_make_bins(IoStats *stats, Interval time, size_t most);
void io_drop_idle_groups(IoStats *stats, IoGrouping grouping);

/* ---- io_compute.c ---- */

void io_find_computation(IoSurvey *survey, Text globs);

/* When anything in the job computes, by the first of the trace's rules that matches. The caller
 * frees it. */
IntervalColumn io_usual_computation(const Trace *trace);

/* How much of the time from `start` to `end` is computation, by that group's measure. */
int64_t io_computing(const IoStats *stats, const IoGroup *group, int64_t start, int64_t end);
