/* Fingerprints of call chains, and the stacks that they stand for. */
#include "formats/perf/stack_cache.h"

#include "base/alloc.h"

enum { LOOK_AHEAD = 16, RECENT_FRAMES = 1 << 13, WORD = 8, KIND_INCOMPLETE = 1, KIND_PLAIN = 2 };

_Static_assert(sizeof(RawFrame) == 2 * WORD, "frames are fingerprinted as bytes");

struct RecentFrame {
    uint64_t address;
    uint32_t context; /* see recent_context */
    LocationId location;
};

static uint64_t stir(uint64_t state, uint64_t value, uint64_t odd)
{
    state = (state ^ value) * odd;
    return state << 31 | state >> 33;
}

static uint64_t word_at(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* `callers` are whole words, which go in by pairs. An odd one makes a pair with `context`. */
static inline PendingStack *add_stack(PendingStacks *stacks, Text callers, uint64_t context,
                                      unsigned kind)
{
    const char *end = callers.at + callers.size;
    const uint64_t odd_one = callers.size & WORD ? word_at(end - WORD) : 0;
    uint64_t wide = stir(0x243F6A8885A308D3u, callers.size + kind, 0x9E3779B97F4A7C15u);
    uint64_t rest = 0x13198A2E03707344u;
    for (uint64_t first = odd_one, second = context;; callers.at += 2 * WORD) {
        wide = stir(wide, first + second * 0xD6E8FEB86659FD93u, 0x9E3779B97F4A7C15u);
        rest = stir(rest, first ^ (second << 32 | second >> 32), 0xBF58476D1CE4E5B9u);
        if (end - callers.at < 2 * WORD)
            break;
        first = word_at(callers.at);
        second = word_at(callers.at + WORD);
    }
    column_push(&stacks->list, (PendingStack){ .fingerprint = wide,
                                               .fingerprint_rest = (uint32_t)(rest ^ rest >> 32) });
    return column_last(&stacks->list);
}

void pending_stacks_add(PendingStacks *stacks, const PerfHeader *header, size_t first,
                        bool is_incomplete)
{
    /* Which of a Java stack's frames are hidden depends on the leaf too. */
    const bool has_leaf = stacks->frames.count > first && !header->is_simpleperf;
    const size_t depth = stacks->frames.count - first - has_leaf;
    const Text callers = { depth ? (const char *)&stacks->frames.at[first + has_leaf] : "",
                           depth * sizeof(RawFrame) };
    PendingStack *pending = add_stack(stacks, callers, 0, is_incomplete ? KIND_INCOMPLETE : 0);
    pending->has_leaf = has_leaf;
    pending->is_incomplete = is_incomplete;
    pending->first = (uint32_t)first + has_leaf;
    pending->depth = (uint32_t)depth;
}

void pending_stacks_add_plain(PendingStacks *stacks, const PlainStack *plain, RecordPlace source)
{
    const bool is_incomplete = plain->end != UNWIND_COMPLETE;
    PendingStack *pending = add_stack(stacks, plain->callers, plain->context,
                                      KIND_PLAIN | (is_incomplete ? KIND_INCOMPLETE : 0));
    pending->has_leaf = true;
    pending->words = plain->callers.at;
    pending->depth = (uint32_t)(plain->callers.size / WORD);
    pending->source = source;
    pending->is_incomplete = is_incomplete;
    pending->first = (uint32_t)stacks->frames.count;
}

void pending_stacks_free(PendingStacks *stacks)
{
    column_free(&stacks->frames);
    column_free(&stacks->list);
    column_free(&stacks->locations);
    column_free(&stacks->chains);
    column_free(&stacks->leaves);
    column_free(&stacks->missed);
}

StackCache stack_cache_new(const PerfMachine *machine, unsigned workers)
{
    return (StackCache){ frame_resolver_new(machine), shared_map_new(),
                         .recent = ALLOC(RecentFrame, (size_t)workers * RECENT_FRAMES) };
}

/* ---- On any thread ---- */

/* It is never 0, which a zeroed entry has. */
static uint32_t recent_context(const RawFrame *frame)
{
    return frame_context(frame->space, frame->flags) + 1;
}

/* A few return addresses make up nearly all frames. Returns where this one is, or belongs. */
static RecentFrame *recent_entry(RecentFrame *recent, uint64_t address)
{
    return &recent[(address >> 2 ^ address >> 15) % RECENT_FRAMES];
}

static LocationId find_caller(const MapView *known, RecentFrame *recent, const RawFrame *frame)
{
    if (frame->space == NAMED_SPACE)
        return frame_find(known, frame);
    RecentFrame *entry = recent_entry(recent, frame->address);
    if (entry->address == frame->address && entry->context == recent_context(frame))
        return entry->location;
    const LocationId location = frame_find(known, frame);
    /* A plain chain's markers and zeros must not be found here. */
    if (location != NO_ID && frame->address < CONTEXT_FIRST - 1)
        *entry = (RecentFrame){ frame->address, recent_context(frame), location };
    return location;
}

static void find_callers(const MapView *known, RecentFrame *recent, PendingStacks *stacks,
                         PendingStack *pending)
{
    const size_t depth = pending->depth;
    column_reserve(&stacks->locations, stacks->locations.count + depth + 1);
    LocationId *locations = stacks->locations.at + stacks->locations.count;
    stacks->locations.count += depth + 1;
    const RawFrame *frames = stacks->frames.at + pending->first;
    bool lacks_any = false;
    for (size_t i = 0; i < depth; i++) {
        locations[i] = find_caller(known, recent, &frames[i]);
        lacks_any |= locations[i] == NO_ID;
    }
    pending->has_new_callers = lacks_any;
}

/* False unless all are return addresses that are known. */
static bool find_plain_callers(const MapView *known, RecentFrame *recent, PendingStacks *stacks,
                               const PendingStack *pending)
{
    const size_t depth = pending->depth;
    column_reserve(&stacks->locations, stacks->locations.count + depth + 1);
    LocationId *locations = stacks->locations.at + stacks->locations.count;
    const RawFrame *leaf = &stacks->frames.at[pending->first - 1];
    RawFrame frame = { 0, leaf->space, leaf->flags & LOCATION_KERNEL };
    const uint32_t context = recent_context(&frame);
    const char *words = pending->words;
    for (size_t i = 0; i < depth; i++) {
        const uint64_t address = word_at(words + i * WORD) - 1;
        const RecentFrame *entry = recent_entry(recent, address);
        locations[i] = entry->location;
        if (__builtin_expect(entry->address == address && entry->context == context, 1))
            continue;
        frame.address = address;
        if (address >= CONTEXT_FIRST - 1 ||
            (locations[i] = find_caller(known, recent, &frame)) == NO_ID)
            return false;
    }
    stacks->locations.count += depth + 1;
    return true;
}

static void find_chains(const MapView *chains, const MapView *known, PendingStacks *stacks)
{
    const PendingStack *list = stacks->list.at;
    const size_t count = stacks->list.count;
    column_resize(&stacks->chains, count);
    column_resize(&stacks->leaves, count);
    for (size_t i = 0; i < count; i++) {
        map_prefetch(&chains->map, list[i].fingerprint, list[i].fingerprint_rest);
        const PendingStack *later = &list[MIN(i + LOOK_AHEAD, count - 1)];
        if (later->has_leaf)
            frame_prefetch(known, &stacks->frames.at[later->first - 1]);
        stacks->leaves.at[i] =
            list[i].has_leaf ? frame_find(known, &stacks->frames.at[list[i].first - 1]) : NO_ID;
    }
    stacks->missed.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        stacks->chains.at[i] = map_view_get(chains, list[i].fingerprint, list[i].fingerprint_rest);
        if (stacks->chains.at[i] == NO_ID || (stacks->leaves.at[i] == NO_ID && list[i].has_leaf))
            column_push(&stacks->missed, i);
    }
}

void stack_cache_look_up(const StackCache *cache, PendingStacks *stacks, unsigned worker,
                         PlainWalk *walk, void *context)
{
    MapView chains = map_view_open(cache->chains), known = map_view_open(cache->resolver.by_space);
    stacks->generation = chains.generation;
    find_chains(&chains, &known, stacks);
    RecentFrame *recent = cache->recent + (size_t)worker * RECENT_FRAMES;
    stacks->locations.count = 0;
    for (size_t i = 0; i < stacks->missed.count; i++) {
        if (stacks->chains.at[stacks->missed.at[i]] != NO_ID)
            continue;
        PendingStack *pending = &stacks->list.at[stacks->missed.at[i]];
        if (pending->words && find_plain_callers(&known, recent, stacks, pending))
            continue;
        if (pending->words) {
            pending->first = (uint32_t)stacks->frames.count + 1;
            pending->words = NULL;
            walk(context, pending->source);
            pending->depth = (uint32_t)stacks->frames.count - pending->first;
        }
        find_callers(&known, recent, stacks, pending);
    }
    map_view_close(&known);
    map_view_close(&chains);
}

/* ---- In order ---- */

static uint32_t intern_chain(StackCache *cache, const PendingStack *pending, const RawFrame *frames,
                             LocationId *locations)
{
    uint32_t chain =
        map_get(shared_map_own(cache->chains), pending->fingerprint, pending->fingerprint_rest);
    if (chain != NO_ID)
        return chain;

    const PerfHeader *header = cache->resolver.machine->header;
    size_t depth = pending->depth;
    for (size_t i = 0; pending->has_new_callers && i < depth; i++)
        if (locations[i] == NO_ID)
            locations[i] = frame_resolve(&cache->resolver, &frames[pending->first + i]);
    if (header->is_simpleperf)
        java_frames_hide(&cache->resolver, locations, depth);
    if (pending->is_incomplete)
        locations[depth++] = builder_mark(header->builder, TEXT("[incomplete stack]"));

    chain = stack_batch_chain(&cache->batch, locations, depth);
    shared_map_add(cache->chains, pending->fingerprint, pending->fingerprint_rest, chain);
    return chain;
}

uint32_t stack_cache_add(StackCache *cache, PendingStacks *stacks)
{
    const RawFrame *frames = stacks->frames.at;
    LocationId *locations = stacks->locations.at;
    const IdColumn *missed = &stacks->missed;
    for (size_t i = 0; i < missed->count; i++) {
        const PendingStack *later =
            &stacks->list.at[missed->at[MIN(i + LOOK_AHEAD / 2, missed->count - 1)]];
        map_prefetch(shared_map_own(cache->chains), later->fingerprint, later->fingerprint_rest);
        const uint32_t index = missed->at[i];
        const PendingStack *pending = &stacks->list.at[index];
        if (stacks->chains.at[index] == NO_ID) {
            stacks->chains.at[index] = intern_chain(cache, pending, frames, locations);
            locations += pending->depth + 1;
        }
        if (stacks->leaves.at[index] == NO_ID && pending->has_leaf)
            stacks->leaves.at[index] = frame_resolve(&cache->resolver, &frames[pending->first - 1]);
    }
    return stack_batch_add(&cache->batch, stacks->chains.at, stacks->leaves.at, stacks->list.count);
}

IdColumn stack_cache_finish(StackCache *cache, unsigned jobs)
{
    shared_map_clear(cache->chains);
    cache->generation++;
    return stack_batch_finish(&cache->batch, cache->resolver.machine->header->builder, jobs);
}

void stack_cache_free(StackCache *cache)
{
    frame_resolver_free(&cache->resolver);
    shared_map_free(cache->chains);
    free(cache->recent);
}
