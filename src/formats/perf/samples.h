/* The second pass over a perf.data file, which reads its samples on all cores. */
#pragma once

#include "formats/format.h"
#include "formats/perf/deferred.h"
#include "formats/perf/machine.h"
#include "formats/perf/runtime_stacks.h"

/* Whole records that lie together in a file. `number` counts the records before them. */
typedef struct {
    PerfExtent extent;
    uint64_t number;
} PerfBatch;

enum { PERF_BATCH_SIZE = 128 << 10 };

/* What the first pass learned about where the samples are. */
typedef struct {
    PerfExtents parts;
    COLUMN(PerfBatch) batches; /* of no use if `repacked` */
    uint64_t sample_count;
    bool repacked;
    bool has_switches;
    DeferredChains deferred;
    RuntimeStacks runtimes;
    Progress *progress; /* advances by half the size of the parts in each pass */
} PerfPlan;

void perf_samples_read(const Input *input, const PerfMachine *machine, const PerfPlan *plan);
