/* Finds the rows of a table by the hash of their contents, which the caller compares. It takes a
 * third of the memory of a Map. A zeroed HashIndex is empty.
 *
 *     HashSearch search = hash_index_search(&index, hash);
 *     for (uint32_t id; (id = hash_search_next(&search)) != NO_ID;)
 *         if (is_equal(id))
 *             return id;
 *     hash_index_add(&index, hash, new_id);
 */
#pragma once

#include "base/map.h"

typedef struct {
    uint32_t hash;
    uint32_t inverted; /* ~id, so that a zeroed slot is free */
} HashSlot;

typedef struct {
    COLUMN(HashSlot) slots;
    size_t used;
} HashIndex;

typedef struct {
    const HashIndex *index;
    uint32_t hash;
    size_t position;
} HashSearch;

static inline HashSearch hash_index_search(const HashIndex *index, uint64_t hash)
{
    const uint32_t folded = (uint32_t)(hash ^ hash >> 32);
    return (HashSearch){ index, folded, folded };
}

/* The next id that may have that hash, or NO_ID. */
static inline uint32_t hash_search_next(HashSearch *search)
{
    const HashIndex *index = search->index;
    while (index->used) {
        const HashSlot slot = index->slots.at[search->position++ & (index->slots.count - 1)];
        if (!slot.inverted || slot.hash == search->hash)
            return ~slot.inverted;
    }
    return NO_ID;
}

/* `id` must not be NO_ID. */
void hash_index_add(HashIndex *index, uint64_t hash, uint32_t id);
void hash_index_free(HashIndex *index);
