/* Pairs allocations with frees, and makes the metrics of a heap: `alloc-bytes` and `allocs`;
 * `leak-bytes` and `leaks`, for what was never freed; and `peak-bytes`, for what was in use when
 * the sum over all processes first reached its maximum. A block weighs at the time of its
 * allocation. Each process also gets the counter `heap bytes`. */
#pragma once

#include "model/builder.h"

#define HEAP_COUNTER "heap bytes"

typedef struct HeapEvent HeapEvent;

/* Start with the first field. Events may come in any order; those of one time keep theirs. */
typedef struct {
    Builder *builder;
    bool lacks_frees; /* so nothing is called a leak */
    unsigned jobs;    /* may be 0 */
    COLUMN(HeapEvent) events;
    bool is_unsorted, has_ends;
} HeapBuilder;

/* Of `where`, the time, thread, stack and CPU count. A sampled block stands for `count` of its
 * size. An address is any number that names the block in its process, and 0 a failed call. */
void heap_allocate(HeapBuilder *heap, const Sample *where, uint64_t address, uint64_t size,
                   uint32_t count);

/* Frees the latest block with that address that is still in use, if there is one. Of the blocks
 * that it stands for, `at_once` at most were in use together. */
void heap_free(HeapBuilder *heap, int64_t ts, ThreadId thread, uint64_t address, uint32_t at_once);

/* Nothing points to that block any more. If it is never freed, it also counts in `lost-bytes`. */
void heap_lose(HeapBuilder *heap, int64_t ts, ThreadId thread, uint64_t address);

/* The thread's process starts another program. Its blocks are gone, and did not leak. */
void heap_replace(HeapBuilder *heap, int64_t ts, ThreadId thread);

/* Adds the samples and counters, and frees the events. Processes must have their ends by now. */
void heap_finish(HeapBuilder *heap);

/* What the blocks of one stack add up to, for a producer that has paired them itself. */
typedef struct {
    int64_t allocated, allocations, leaked, at_peak;
} HeapSums;

void heap_add_sums(Builder *builder, Sample where, HeapSums sums);

/* `peak-bytes`, made on first use. */
MetricId heap_peak_metric(Builder *builder);

/* Whether a finished trace has each unfreed block at the time of its allocation, and not as sums.
 */
static inline bool heap_is_paired(const Trace *trace)
{
    return trace_metric_that(trace, MEASURES_LEAKED_OBJECTS) != NO_ID;
}
