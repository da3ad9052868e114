/* The pass over events for waits.h: sums each thread's time by stack, or by state. */
#pragma once

#include "analysis/waits/waits.h"

/* What the scheduler or the sampler says of some time, whatever its stack. */
typedef enum {
    SEEN_RUNNING,
    SEEN_EITHER, /* only the stack can tell whether it ran */
    SEEN_OFF_CPU,
    SEEN_RUNNABLE,
    SEEN_ON_DISK,
    SEEN_ON_LOCK,
} Seen;

typedef struct {
    Seen seen;
    uint32_t where; /* a StackId; without a metric, the StringId of a kernel function, or NO_ID */
    WaitSum sum;
} WaitPiece;

typedef COLUMN(WaitPiece) WaitPieces;

/* The metric whose samples tell most of waits, or NO_ID. */
MetricId wait_scan_metric(const Trace *trace);

/* By ThreadId. Reads thread states if `metric` is NO_ID. The caller frees each, and the array. */
WaitPieces *wait_scan(const CallTree *tree, MetricId metric, const Progress *progress);

void wait_sum_add(WaitSum *sum, const WaitSum *more);
