#include "support/unit.h"

#include <stdatomic.h>

#include "base/shared_map.h"
#include "base/workers.h"

enum { KEYS = 40000, READERS = 3, VIEWS = 200, KEYS_A_VIEW = 500 };

typedef struct {
    SharedMap *map;
    _Atomic uint32_t added, mistakes;
} Sharing;

static void add_or_look_up(void *context, size_t task, unsigned worker)
{
    (void)worker;
    Sharing *sharing = context;
    for (uint32_t key = 0; task == 0 && key < KEYS; key++) {
        shared_map_add(sharing->map, key / 7, key % 7, 3 * key);
        sharing->added++;
    }
    uint64_t seed = task;
    for (unsigned round = 0; task > 0 && round < VIEWS; round++) {
        const uint32_t added = sharing->added;
        MapView view = map_view_open(sharing->map);
        for (unsigned i = 0; i < KEYS_A_VIEW; i++) {
            const uint32_t key = (uint32_t)random_below(&seed, KEYS);
            const uint32_t value = map_view_get(&view, key / 7, key % 7);
            sharing->mistakes += value != 3 * key && (value != NO_ID || key < added);
        }
        map_view_close(&view);
    }
}

TEST(a_view_has_what_was_added_before_it)
{
    Sharing sharing = { .map = shared_map_new() };
    workers_run(1 + READERS, 1 + READERS, add_or_look_up, &sharing);
    assert_int_equal(sharing.mistakes, 0);
    assert_int_equal(shared_map_own(sharing.map)->used, KEYS);
    shared_map_free(sharing.map);
}

TEST(a_view_outlasts_clearing)
{
    SharedMap *map = shared_map_new();
    shared_map_add(map, 1, 2, 3);
    MapView before = map_view_open(map);
    shared_map_clear(map);
    MapView after = map_view_open(map);
    assert_int_equal(map_view_get(&before, 1, 2), 3);
    assert_int_equal(map_view_get(&after, 1, 2), NO_ID);
    assert_int_equal(after.generation, before.generation + 1);
    map_view_close(&before);
    map_view_close(&after);
    shared_map_free(map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_view_has_what_was_added_before_it),
        cmocka_unit_test(a_view_outlasts_clearing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
