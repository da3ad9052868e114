/* A hash map from a pair of numbers, one wide and one narrow, to a 32-bit id. A zeroed Map is
 * empty. Keys are typically (address, object), (tid, process) or (cookie, track). */
#pragma once

#include <stdbool.h>

#include "base/column.h"

#define NO_ID UINT32_MAX

typedef struct {
    uint64_t wide;
    uint32_t narrow;
    uint32_t inverted; /* ~value, so that a zeroed slot is free */
} MapSlot;

typedef struct {
    COLUMN(MapSlot) slots;
    size_t used;
} Map;

static inline size_t map_hash(uint64_t wide, uint32_t narrow)
{
    const uint64_t mixed = (wide ^ wide >> 32) * 0x9E3779B97F4A7C15u + narrow * 0xD6E8FEB86659FD93u;
    return (size_t)((mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9u >> 32);
}

/* The slot that holds the key, or the free one where it belongs. The map must have slots. */
static inline MapSlot *map_slot(const Map *map, uint64_t wide, uint32_t narrow)
{
    const size_t mask = map->slots.count - 1;
    for (size_t i = map_hash(wide, narrow);; i++) {
        MapSlot *slot = &map->slots.at[i & mask];
        if (!slot->inverted || (slot->wide == wide && slot->narrow == narrow))
            return slot;
    }
}

/* The value, or NO_ID. */
static inline uint32_t map_get(const Map *map, uint64_t wide, uint32_t narrow)
{
    return map->used ? ~map_slot(map, wide, narrow)->inverted : NO_ID;
}

/* A hint that the key will soon be looked up. The probe may run on into the next cache line.
 * Unless it is inlined first, GCC takes this for a function without effect and drops it. */
static inline __attribute__((always_inline)) void map_prefetch(const Map *map, uint64_t wide,
                                                               uint32_t narrow)
{
    const size_t home = map_hash(wide, narrow), mask = map->slots.count - 1;
    if (map->used) {
        __builtin_prefetch(&map->slots.at[home & mask]);
        __builtin_prefetch(&map->slots.at[(home + 2) & mask]);
    }
}

/* Adds or replaces. `value` must not be NO_ID. */
void map_put(Map *map, uint64_t wide, uint32_t narrow, uint32_t value);

/* The key's value, which becomes `fresh` if it had none. To number keys densely, pass their count.
 */
static inline uint32_t map_intern(Map *map, uint64_t wide, uint32_t narrow, size_t fresh)
{
    const uint32_t known = map_get(map, wide, narrow);
    if (known != NO_ID)
        return known;
    map_put(map, wide, narrow, (uint32_t)fresh);
    return (uint32_t)fresh;
}

/* Returns the value that was removed, or NO_ID. */
uint32_t map_remove(Map *map, uint64_t wide, uint32_t narrow);

/* Makes room for `count` keys in all. */
void map_reserve(Map *map, size_t count);
void map_free(Map *map);
