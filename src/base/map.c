/* Open addressing with linear probing, at most half full. */
#include "base/map.h"

enum { FEWEST_SLOTS = 16 };

void map_reserve(Map *map, size_t count)
{
    if (2 * count <= map->slots.count)
        return;
    size_t slots = FEWEST_SLOTS;
    while (slots < 2 * count)
        slots *= 2;

    Map larger = { .used = map->used };
    larger.slots.raw = column_new_probed(slots, sizeof(MapSlot));
    for (size_t i = 0; i < map->slots.count; i++) {
        const MapSlot *slot = &map->slots.at[i];
        if (slot->inverted)
            *map_slot(&larger, slot->wide, slot->narrow) = *slot;
    }
    map_free(map);
    *map = larger;
}

void map_put(Map *map, uint64_t wide, uint32_t narrow, uint32_t value)
{
    map_reserve(map, map->used + 1);
    MapSlot *slot = map_slot(map, wide, narrow);
    map->used += !slot->inverted;
    *slot = (MapSlot){ wide, narrow, ~value };
}

uint32_t map_remove(Map *map, uint64_t wide, uint32_t narrow)
{
    const uint32_t value = map_get(map, wide, narrow);
    if (value == NO_ID)
        return NO_ID;

    /* Close the gap with each later key whose probe would otherwise stop there. */
    MapSlot *slots = map->slots.at;
    const size_t mask = map->slots.count - 1;
    size_t gap = (size_t)(map_slot(map, wide, narrow) - slots);
    for (size_t i = (gap + 1) & mask; slots[i].inverted; i = (i + 1) & mask) {
        const size_t home = map_hash(slots[i].wide, slots[i].narrow);
        if (((i - home) & mask) >= ((i - gap) & mask)) {
            slots[gap] = slots[i];
            gap = i;
        }
    }
    slots[gap] = (MapSlot){ 0 };
    map->used--;
    return value;
}

void map_free(Map *map)
{
    column_free(&map->slots);
    map->used = 0;
}
