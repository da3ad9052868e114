/* A slot is written once, its value last. To grow is to make another version, and the last user of
 * the old one frees it. */
#include "base/shared_map.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/alloc.h"
#include "base/pages.h"

/* A second probe costs a mispredicted branch, so a small map is kept sparser; and one that is not
 * so small fills a huge page at once, which is quicker to touch than a few small ones. */
enum {
    FEWEST_KEYS = 32,
    MOST_SMALL_KEYS = 1 << 12,
    KEYS_A_PAGE = PAGES_UNIT / sizeof(MapSlot) / 2
};

typedef struct MapVersion {
    Map map;
    uint32_t generation;
    _Atomic unsigned users;
} MapVersion;

struct SharedMap {
    pthread_mutex_t lock; /* for replacing `current`, and for other threads to read it */
    MapVersion *current;
};

static size_t room_for(size_t keys)
{
    return keys <= MOST_SMALL_KEYS ? MAX(2 * keys, FEWEST_KEYS) : MAX(keys, KEYS_A_PAGE);
}

static MapVersion *version_new(size_t keys, uint32_t generation)
{
    MapVersion *version = ALLOC(MapVersion, 1);
    map_reserve(&version->map, room_for(keys));
    version->generation = generation;
    version->users = 1;
    return version;
}

static void version_release(MapVersion *version)
{
    if (atomic_fetch_sub(&version->users, 1) == 1) {
        map_free(&version->map);
        free(version);
    }
}

static void replace(SharedMap *map, MapVersion *version)
{
    MapVersion *old = map->current;
    pthread_mutex_lock(&map->lock);
    map->current = version;
    pthread_mutex_unlock(&map->lock);
    version_release(old);
}

SharedMap *shared_map_new(void)
{
    SharedMap *map = ALLOC(SharedMap, 1);
    pthread_mutex_init(&map->lock, NULL);
    map->current = version_new(0, 0);
    return map;
}

void shared_map_free(SharedMap *map)
{
    version_release(map->current);
    pthread_mutex_destroy(&map->lock);
    free(map);
}

const Map *shared_map_own(const SharedMap *map)
{
    return &map->current->map;
}

static void grow(SharedMap *map)
{
    const Map *old = &map->current->map;
    MapVersion *larger = version_new(old->used + 1, map->current->generation);
    for (const MapSlot *slot = old->slots.at; slot < old->slots.at + old->slots.count; slot++)
        if (slot->inverted)
            *map_slot(&larger->map, slot->wide, slot->narrow) = *slot;
    larger->map.used = old->used;
    replace(map, larger);
}

void shared_map_add(SharedMap *map, uint64_t wide, uint32_t narrow, uint32_t value)
{
    if (2 * room_for(map->current->map.used + 1) > map->current->map.slots.count)
        grow(map);
    MapSlot *slot = map_slot(&map->current->map, wide, narrow);
    slot->wide = wide;
    slot->narrow = narrow;
    __atomic_store_n(&slot->inverted, ~value, __ATOMIC_RELEASE);
    map->current->map.used++;
}

void shared_map_clear(SharedMap *map)
{
    replace(map, version_new(0, map->current->generation + 1));
}

MapView map_view_open(SharedMap *map)
{
    pthread_mutex_lock(&map->lock);
    MapVersion *version = map->current;
    atomic_fetch_add(&version->users, 1);
    pthread_mutex_unlock(&map->lock);
    return (MapView){ { version->map.slots, .used = 1 }, version->generation, version };
}

void map_view_close(MapView *view)
{
    version_release(view->version);
}
