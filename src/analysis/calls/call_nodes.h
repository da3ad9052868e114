/* The shape of a call tree, and weights on it. Nodes are numbered depth first, so a subtree is a
 * range of ids and every pass over the tree reads memory in order. */
#pragma once

#include "base/map.h"
#include "base/numbers.h"

/* A call path. The root stands for no function. */
typedef uint32_t NodeId;
enum { ROOT_NODE = 0 };

/* The first child of node n is n + 1, and the next after child c is end[c], up to end[n]. */
typedef struct {
    IdColumn parent;
    IdColumn function;
    IdColumn end;
    ByteColumn inlined;
} CallNodes;

void call_nodes_free(CallNodes *nodes);

typedef struct {
    int64_t value; /* in the metric's unit */
    int64_t count; /* samples or slices */
} Weight;

typedef COLUMN(Weight) Weights;

static inline void weight_add(Weight *sum, Weight more)
{
    sum->value = wrapping_add(sum->value, more.value);
    sum->count = wrapping_add(sum->count, more.count);
}

static inline bool weight_is_zero(Weight weight)
{
    return !(weight.value | weight.count);
}

/* Inclusive weights from exclusive ones, for the caller to free. */
Weights call_nodes_accumulate(const CallNodes *nodes, const Weights *self, unsigned jobs);

/* Adds each node's weights to those of its key, which is below `key_count`, or NO_ID for none. A
 * total counts only where no ancestor has the same key. The sums of key k are at k * `stride`. */
typedef struct {
    const uint32_t *keys; /* by node */
    size_t key_count;
    size_t stride;
    Weight *self, *total;
} KeySums;

void call_nodes_sum(const CallNodes *nodes, const Weights *self, const Weights *total,
                    const KeySums *sums, unsigned jobs);
