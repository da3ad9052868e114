/* Finds, on all cores, the stretches of a file that hold only samples and context switches, so that
 * the first pass can leap over them.
 *
 * Nothing marks the start of a record, so a stretch may begin at what only looks like one. It is
 * used only if the pass arrives at exactly that place, and then it is right. */
#pragma once

#include "formats/perf/records.h"

typedef struct {
    PerfExtent extent;
    uint32_t records, samples;
    bool has_switches;
} Stretch;

typedef COLUMN(Stretch) StretchColumn;

/* Start with `{ .records = ..., .jobs = ... }`. */
typedef struct {
    PerfRecords *records;
    unsigned jobs;
    size_t part;
    PerfExtent searched; /* from where the latest search began to the end of that part */
    uint64_t searched_until;
    COLUMN(StretchColumn) by_block;
    COLUMN(ByteColumn) bytes; /* by worker */
} Stretches;

/* If a stretch begins at the next record, passes over it. The result lasts until the next call. */
const Stretch *stretches_leap(Stretches *stretches);
void stretches_free(Stretches *stretches);
