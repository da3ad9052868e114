#include "formats/perf/deferred.h"

enum { WORD = 8, MARKER_AND_COOKIE = 2 * WORD };

/* 0 where records do not name their thread. */
static uint32_t owner_of(int32_t tid)
{
    return tid > 0 ? (uint32_t)tid : 0;
}

void deferred_chains_add(DeferredChains *chains, const PerfEvents *events, Cursor body)
{
    const PerfOrigin origin = perf_events_origin(events, &body);
    const uint64_t cookie = cursor_u64(&body);
    const Cursor addresses = cursor_part(&body, cursor_u64(&body), WORD);
    if (body.failed)
        return;
    const size_t size = cursor_left(&addresses);
    const uint32_t first = builder_next_id(chains->words.count, "deferred frames");
    map_put(&chains->by_cookie, cookie, owner_of(origin.tid), first);
    column_resize(&chains->words, first + 1 + size / WORD);
    chains->words.at[first] = size;
    memcpy(chains->words.at + first + 1, addresses.at, size);
}

bool deferred_chains_join(const DeferredChains *chains, PerfSample *sample, ByteColumn *room)
{
    Cursor *chain = &sample->chain;
    if (cursor_left(chain) < MARKER_AND_COOKIE)
        return true;
    Cursor tail = { chain->end - MARKER_AND_COOKIE, chain->end, chain->swapped, false };
    if (cursor_u64(&tail) != CONTEXT_USER_DEFERRED)
        return true;
    chain->end -= MARKER_AND_COOKIE;
    const uint32_t first = map_get(&chains->by_cookie, cursor_u64(&tail), owner_of(sample->tid));
    if (first == NO_ID)
        return false;

    const uint64_t marker = chain->swapped ? __builtin_bswap64(CONTEXT_USER) : CONTEXT_USER;
    room->count = 0;
    column_append(room, chain->at, cursor_left(chain));
    column_append(room, (const uint8_t *)&marker, sizeof marker);
    column_append(room, (const uint8_t *)(chains->words.at + first + 1),
                  (size_t)chains->words.at[first]);
    chain->at = room->at;
    chain->end = room->at + room->count;
    return true;
}

void deferred_chains_free(DeferredChains *chains)
{
    column_free(&chains->words);
    map_free(&chains->by_cookie);
}
