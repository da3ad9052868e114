/* Fingerprints of call chains, and the stacks that they stand for. */
#include "formats/perf/stack_cache.h"

enum { LOOK_AHEAD = 16 };

static uint64_t stir(uint64_t state, uint64_t value, uint64_t odd)
{
    state = (state ^ value) * odd;
    return state << 31 | state >> 33;
}

PendingStack pending_stack(const PerfHeader *header, const RawFrame *frames, size_t first,
                           size_t end, bool is_incomplete)
{
    /* Which of a Java stack's frames are hidden depends on the leaf too. */
    const bool has_leaf = end > first && !header->is_simpleperf;
    uint64_t wide = 0x243F6A8885A308D3u + is_incomplete, rest = 0x13198A2E03707344u;
    for (size_t i = first + has_leaf; i < end; i++) {
        const uint64_t context = (uint64_t)frames[i].flags << 32 | frames[i].space;
        wide = stir(wide, frames[i].address + context * 0xD6E8FEB86659FD93u, 0x9E3779B97F4A7C15u);
        rest = stir(rest, frames[i].address ^ context << 24, 0xBF58476D1CE4E5B9u);
    }
    return (PendingStack){
        .fingerprint = wide,
        .fingerprint_rest = (uint32_t)(rest ^ rest >> 32),
        .leaf = has_leaf ? frames[first] : (RawFrame){ 0 },
        .first = (uint32_t)first + has_leaf,
        .depth = (uint32_t)(end - first) - has_leaf,
        .has_leaf = has_leaf,
        .is_incomplete = is_incomplete,
    };
}

static uint32_t add_chain(StackCache *cache, const RawFrame *frames, const PendingStack *pending)
{
    const PerfHeader *header = cache->resolver.machine->header;
    column_reserve(&cache->locations, (size_t)pending->depth + 1);
    LocationId *locations = cache->locations.at;
    size_t depth = 0;
    for (size_t i = 0; i < pending->depth; i++)
        locations[depth++] = frame_resolve(&cache->resolver, &frames[pending->first + i]);
    if (header->is_simpleperf)
        java_frames_hide(&cache->resolver, locations, depth);
    if (pending->is_incomplete)
        locations[depth++] = builder_mark(header->builder, TEXT("[incomplete stack]"));

    const uint32_t chain = stack_batch_chain(&cache->batch, locations, depth);
    map_put(&cache->chains, pending->fingerprint, pending->fingerprint_rest, chain);
    return chain;
}

uint32_t stack_cache_add(StackCache *cache, const RawFrame *frames, const PendingStack *stacks,
                         size_t count)
{
    const uint32_t first_ticket = (uint32_t)cache->batch.chains.count;
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count)
            map_prefetch(&cache->chains, stacks[i + LOOK_AHEAD].fingerprint,
                         stacks[i + LOOK_AHEAD].fingerprint_rest);
        const PendingStack *pending = &stacks[i];
        uint32_t chain = map_get(&cache->chains, pending->fingerprint, pending->fingerprint_rest);
        if (chain == NO_ID)
            chain = add_chain(cache, frames, pending);
        stack_batch_add(&cache->batch, chain,
                        pending->has_leaf ? frame_resolve(&cache->resolver, &pending->leaf)
                                          : NO_ID);
    }
    return first_ticket;
}

IdColumn stack_cache_finish(StackCache *cache, unsigned jobs)
{
    map_free(&cache->chains);
    return stack_batch_finish(&cache->batch, cache->resolver.machine->header->builder, jobs);
}

void stack_cache_free(StackCache *cache)
{
    frame_resolver_free(&cache->resolver);
    column_free(&cache->locations);
}
