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
