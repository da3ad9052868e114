/* Gathers the stacks of samples into a StackBatch, with each chain of callers only once.
 *
 * Samples seldom share a leaf address, but very often their callers. Those are looked up whole, by
 * a fingerprint. It has 96 bits: among a billion different chains, two are confused with a chance
 * of one in 10^11.
 *
 * The decoding threads look up what is known so far. Only what they do not find is left to the one
 * that adds stacks in the order of the file, so no number depends on who was first. */
#pragma once

#include "formats/perf/stacks.h"
#include "model/stack_batch.h"

/* In a piece of the file. */
typedef struct {
    uint32_t offset, number;
} RecordPlace;

typedef struct {
    const char *words; /* if it is plain: its callers, in place of frames */
    uint64_t fingerprint;
    uint32_t fingerprint_rest;
    uint32_t first, depth; /* its callers, from the innermost on */
    RecordPlace source;    /* of a plain one */
    bool has_leaf;         /* in the frame before `first` */
    bool is_incomplete;    /* it is to hang under a mark */
    bool has_new_callers;  /* some of its `locations` are NO_ID */
} PendingStack;

/* The stacks of one piece of the file. A zeroed value has none. */
typedef struct {
    RawFrames frames;
    COLUMN(PendingStack) list;

    /* What a look-up found. */
    IdColumn chains, leaves; /* by stack; NO_ID where it found none */
    IdColumn missed;         /* those stacks */
    IdColumn locations;      /* of the chains that were not found, each with room for a mark */
    uint32_t generation;     /* of the batch that has the others */
} PendingStacks;

/* The frames from `first` on are those of one more stack. */
void pending_stacks_add(PendingStacks *stacks, const PerfHeader *header, size_t first,
                        bool is_incomplete);

/* The same for a stack of which the frames have only the leaf, as their last. */
void pending_stacks_add_plain(PendingStacks *stacks, const PlainStack *plain, RecordPlace source);
void pending_stacks_free(PendingStacks *stacks);

typedef struct RecentFrame RecentFrame;

typedef struct {
    FrameResolver resolver;
    SharedMap *chains;
    RecentFrame *recent; /* a cache for each worker */
    uint32_t generation; /* how many batches were finished */
    StackBatch batch;
} StackCache;

StackCache stack_cache_new(const PerfMachine *machine, unsigned workers);

/* Appends all frames of a plain stack to those of its PendingStacks. */
typedef void PlainWalk(void *context, RecordPlace source);

/* For any thread. */
void stack_cache_look_up(const StackCache *cache, PendingStacks *stacks, unsigned worker,
                         PlainWalk *walk, void *context);

/* Adds stacks that were looked up in this generation. Returns the first one's ticket in the batch;
 * those of the others follow. */
uint32_t stack_cache_add(StackCache *cache, PendingStacks *stacks);

/* As stack_batch_finish. */
IdColumn stack_cache_finish(StackCache *cache, unsigned jobs);

/* The batch must have been finished. */
void stack_cache_free(StackCache *cache);
