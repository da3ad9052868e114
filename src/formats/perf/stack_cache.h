/* Gathers the stacks of samples into a StackBatch, with each chain of callers only once.
 *
 * Samples seldom share a leaf address, but very often their callers. Those are looked up whole, by
 * a fingerprint that the decoding threads compute. It has 96 bits: among a billion different
 * chains, two are confused with a chance of one in 10^11. */
#pragma once

#include "formats/perf/frames.h"
#include "model/stack_batch.h"

typedef struct {
    uint64_t fingerprint;
    RawFrame leaf;
    uint32_t fingerprint_rest;
    uint32_t first, depth; /* its callers, from the innermost on */
    bool has_leaf;
    bool is_incomplete; /* it is to hang under a mark */
} PendingStack;

/* For any thread. `frames[first]` to the one before `frames[end]` are a sample's. */
PendingStack pending_stack(const PerfHeader *header, const RawFrame *frames, size_t first,
                           size_t end, bool is_incomplete);

/* Start with `{ .resolver.machine = ... }`. */
typedef struct {
    FrameResolver resolver;
    StackBatch batch;
    Map chains;
    IdColumn locations;
} StackCache;

/* Returns the first one's ticket in the batch; those of the others follow. */
uint32_t stack_cache_add(StackCache *cache, const RawFrame *frames, const PendingStack *stacks,
                         size_t count);

/* As stack_batch_finish. */
IdColumn stack_cache_finish(StackCache *cache, unsigned jobs);

/* The batch must have been finished. */
void stack_cache_free(StackCache *cache);
