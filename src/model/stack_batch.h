/* Makes very many stacks at once. Interning them one by one walks the tree from its root, with a
 * cache miss at every fork. A batch instead sorts its call chains into the tree, a subtree at a
 * time, which also leaves related stacks side by side for whoever reads them. */
#pragma once

#include "model/builder.h"

/* A zeroed batch is empty. */
typedef struct {
    IdColumn frames; /* each chain from its root on, and then NO_ID */
    IdColumn starts; /* of the chains in `frames` */
    IdColumn chains; /* by ticket */
    IdColumn leaves; /* likewise */
} StackBatch;

/* Makes room for about so many tickets, which the input must be known to hold. */
void stack_batch_expect(StackBatch *batch, uint64_t tickets);

/* Adds a chain of callers, and returns its number. Equal chains may be added twice, at a cost. */
uint32_t stack_batch_chain(StackBatch *batch, const LocationId *leaf_first, size_t count);

/* Asks for stacks, each of a chain and one more frame; or of the chain alone, if its leaf is NO_ID.
 * Returns the first one's ticket. These count from 0. */
uint32_t stack_batch_add(StackBatch *batch, const uint32_t *chains, const LocationId *leaves,
                         size_t count);

/* Whether it is time to finish this batch, to keep its memory and its numbers in bounds. */
bool stack_batch_is_full(const StackBatch *batch);

/* Returns each ticket's StackId, for the caller to free, and leaves the batch empty. */
IdColumn stack_batch_finish(StackBatch *batch, Builder *builder, unsigned jobs);
