/* For readers that add very many stacks or samples. */
#pragma once

#include "base/alloc.h"
#include "model/builder.h"

/* Appends stacks that are known not to exist yet, and returns the first. Before the builder is used
 * again each must be set, after its parent; any thread may do that. */
StackId builder_add_stacks(Builder *builder, size_t count);

static inline void stacks_set(Stacks *stacks, StackId id, StackId parent, LocationId location)
{
    enum { MAX_DEPTH = 1000000 };
    const uint32_t depth = stacks->depth.at[parent] + 1;
    if (depth > MAX_DEPTH)
        exhausted("a call stack is more than 1,000,000 frames deep");
    stacks->parent.at[id] = parent;
    stacks->location.at[id] = location;
    stacks->depth.at[id] = depth;
}

/* Makes room for about so many more, which the input must be known to hold. */
void builder_expect_samples(Builder *builder, uint64_t count);

/* Neighbours in a block that have one metric and thread. */
typedef struct {
    MetricId metric;
    ThreadId thread;
    size_t count;
    int64_t total;
} SampleSpan;

/* Samples that any thread gathers, for the builder to take at little cost. Zeroed, it is empty. */
typedef struct {
    Samples rows;
    COLUMN(SampleSpan) spans;
} SampleBlock;

/* The sample must have no repeats, arguments, lag or fraction. */
void sample_block_add(SampleBlock *block, const Sample *sample);
void sample_block_clear(SampleBlock *block);
void sample_block_free(SampleBlock *block);

/* As builder_sample for each, with `stack_offset` added to its stack. */
void builder_sample_block(Builder *builder, const SampleBlock *block, uint32_t stack_offset);
