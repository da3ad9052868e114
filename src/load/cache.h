/* The cache directory: whole traces, ready to be mapped, and shards of them. An entry that is stale
 * or damaged is simply not found. */
#pragma once

#include <time.h>

#include "load/inputs.h"
#include "load/load.h"
#include "model/part.h"

typedef struct {
    const LoadOptions *options;
    const InputList *inputs;
    char *directory; /* NULL if these inputs are not to be cached */
    Error why_not;
    struct timespec opened_at;
    uint64_t name, shard_name; /* shards hold all events, so a cut is no part of theirs */
} Cache;

Cache cache_open(const InputList *inputs, const LoadOptions *options);
void cache_close(Cache *cache);

/* The file of the whole trace, or of a shard; the caller frees it. */
char *cache_path(const Cache *cache, const Shard *shard);

/* NULL if there is none. */
Trace *cache_find_trace(const Cache *cache);
Part *cache_find_shard(const Cache *cache, Shard shard);

/* Into how many shards the inputs were last divided, or 0. */
unsigned cache_shard_count(const Cache *cache);

/* The positions in the list of inputs at which a shard begins and ends. */
void cache_shard_bounds(const Cache *cache, Shard shard, size_t *first, size_t *end);

/* These evict the entries that were unused for longest, to stay within the limit. */
bool cache_store_trace(const Cache *cache, Trace *trace, Error *error);
bool cache_store_shard(const Cache *cache, Shard shard, Part *part, Error *error);

/* Stores from a detached process of low priority, which says nothing if it fails. */
void cache_store_later(const Cache *cache, Trace *trace);
