/* Open addressing with linear probing, at most three quarters full. */
#include "base/hash_index.h"

#include "base/alloc.h"

enum { FEWEST_SLOTS = 16 };

static void place(HashIndex *index, HashSlot slot)
{
    const size_t mask = index->slots.count - 1;
    size_t position = slot.hash & mask;
    while (index->slots.at[position].inverted)
        position = (position + 1) & mask;
    index->slots.at[position] = slot;
}

static void enlarge(HashIndex *index)
{
    HashIndex larger = { .used = index->used };
    larger.slots.raw =
        column_new_probed(MAX(2 * index->slots.count, FEWEST_SLOTS), sizeof(HashSlot));
    for (size_t i = 0; i < index->slots.count; i++)
        if (index->slots.at[i].inverted)
            place(&larger, index->slots.at[i]);
    hash_index_free(index);
    *index = larger;
}

void hash_index_add(HashIndex *index, uint64_t hash, uint32_t id)
{
    if (4 * ++index->used > 3 * index->slots.count)
        enlarge(index);
    place(index, (HashSlot){ hash_index_search(index, hash).hash, ~id });
}

void hash_index_free(HashIndex *index)
{
    column_free(&index->slots);
    index->used = 0;
}
