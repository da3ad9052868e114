/* A Map to which one thread at a time adds, while any others look keys up. They do so through a
 * view, which has all that was added before it was opened, and perhaps more. */
#pragma once

#include "base/map.h"

typedef struct SharedMap SharedMap;

SharedMap *shared_map_new(void);

/* No view may be open. */
void shared_map_free(SharedMap *map);

/* For the thread that adds. The Map is only to be read, and lasts until the next change. */
const Map *shared_map_own(const SharedMap *map);

/* Likewise. The key must be new. */
void shared_map_add(SharedMap *map, uint64_t wide, uint32_t narrow, uint32_t value);

/* Likewise. Views that are open keep the old keys. */
void shared_map_clear(SharedMap *map);

typedef struct {
    Map map;             /* only for map_prefetch */
    uint32_t generation; /* how often the map had been cleared */
    struct MapVersion *version;
} MapView;

/* These take a lock, so a view should serve many keys. */
MapView map_view_open(SharedMap *map);
void map_view_close(MapView *view);

/* The value, or NO_ID. */
static inline uint32_t map_view_get(const MapView *view, uint64_t wide, uint32_t narrow)
{
    const size_t mask = view->map.slots.count - 1;
    for (size_t i = map_hash(wide, narrow);; i++) {
        const MapSlot *slot = &view->map.slots.at[i & mask];
        const uint32_t inverted = __atomic_load_n(&slot->inverted, __ATOMIC_ACQUIRE);
        if (!inverted || (slot->wide == wide && slot->narrow == narrow))
            return ~inverted;
    }
}
