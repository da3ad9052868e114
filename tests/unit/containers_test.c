#include "support/unit.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/hash_index.h"
#include "base/map.h"
#include "base/pages.h"
#include "base/sort.h"
#include "base/string_pool.h"
#include "base/workers.h"

TEST(a_map_behaves_like_an_array)
{
    enum { KEYS = 500 };
    uint32_t expected[KEYS];
    memset(expected, 0xFF, sizeof expected);
    Map map = { 0 };
    uint64_t seed = 2;
    for (uint32_t step = 0; step < 50000; step++) {
        const uint32_t key = (uint32_t)random_below(&seed, KEYS);
        assert_int_equal(map_get(&map, key / 7, key % 7), expected[key]);
        if (random_below(&seed, 2)) {
            map_put(&map, key / 7, key % 7, expected[key] = step);
        } else {
            assert_int_equal(map_remove(&map, key / 7, key % 7), expected[key]);
            expected[key] = NO_ID;
        }
    }
    map_free(&map);
}

static void check_sorted(size_t count, uint64_t spread, int64_t drift, unsigned jobs)
{
    IntColumn keys = { 0 };
    uint64_t seed = count;
    for (size_t i = 0; i < count; i++)
        column_push(&keys, (int64_t)random_below(&seed, spread) - 1000 + drift * (int64_t)i);
    IdColumn order = sort_order(keys.at, count, jobs);
    assert_int_equal(order.count, count);
    for (size_t i = 1; i < count; i++) {
        const int64_t before = keys.at[order.at[i - 1]], after = keys.at[order.at[i]];
        assert_true(before < after || (before == after && order.at[i - 1] < order.at[i]));
    }
    column_free(&order);
    column_free(&keys);
}

TEST(sorting_is_stable)
{
    static const size_t counts[] = { 0, 1, 40, 5000, 150000 };
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        check_sorted(counts[i], 10, 0, 1);
        check_sorted(counts[i], UINT64_C(1) << 40, 0, 3);
        check_sorted(counts[i], 5000, 3, 2);
        check_sorted(counts[i], 1, -INT64_C(20000000000000), 2);
    }
}

TEST(a_column_that_grows_again_is_zero)
{
    IdColumn column = { 0 };
    for (uint32_t i = 0; i < 1000000; i++)
        column_push(&column, i + 1);
    column.count = 10;
    column_put(&column, 3000000, 7);
    assert_int_equal(column.at[9], 10);
    for (size_t i = 10; i < 3000000; i += 997)
        assert_int_equal(column.at[i], 0);
    assert_int_equal(*column_last(&column), 7);
    column_free(&column);
}

TEST(a_column_keeps_its_contents_when_it_spills)
{
    pages_set_budget(4 * PAGES_UNIT, NULL);
    IntColumn column = { 0 };
    for (int64_t i = 0; i < 3000000; i++)
        column_push(&column, i * 3);
    for (size_t i = 0; i < column.count; i += 991)
        assert_int_equal(column.at[i], i * 3);
    column_free(&column);
    pages_set_budget(SIZE_MAX, NULL);
}

static bool is_mapped_from_file(const void *block)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    assert_non_null(maps);
    bool is_shared = false;
    for (char line[4096], *rest; fgets(line, sizeof line, maps);)
        if (strtoull(line, &rest, 16) == (uintptr_t)block)
            is_shared = strstr(rest, " rw-s ");
    fclose(maps);
    return is_shared;
}

TEST(a_settled_block_makes_way_and_keeps_its_place_and_contents)
{
    enum { SIZE = 4 * PAGES_UNIT };
    pages_set_budget(2 * SIZE, NULL);
    uint32_t *settled = pages_grow(NULL, 0, SIZE);
    for (uint32_t i = 0; i < SIZE / sizeof *settled; i++)
        settled[i] = i;
    pages_settle(settled, SIZE);
    char *working = pages_grow(NULL, 0, SIZE);
    assert_true(is_mapped_from_file(settled));
    assert_false(is_mapped_from_file(working));
    for (uint32_t i = 0; i < SIZE / sizeof *settled; i += 991)
        assert_int_equal(settled[i], i);

    char *probed = pages_new_probed(PAGES_UNIT), *beyond = pages_grow(NULL, 0, PAGES_UNIT);
    assert_false(is_mapped_from_file(probed));
    assert_true(is_mapped_from_file(beyond));
    pages_free(beyond, PAGES_UNIT);
    pages_free(probed, PAGES_UNIT);
    pages_free(working, SIZE);
    pages_free(settled, SIZE);
    pages_set_budget(SIZE_MAX, NULL);
}

TEST(a_hash_index_gives_every_id_of_a_hash)
{
    enum { IDS = 5000, HASHES = 1000 };
    HashIndex index = { 0 };
    for (uint32_t id = 0; id < IDS; id++)
        hash_index_add(&index, map_hash(id % HASHES, 0), id);
    for (uint32_t key = 0; key < 2 * HASHES; key++) {
        HashSearch search = hash_index_search(&index, map_hash(key, 0));
        size_t found = 0;
        for (uint32_t id; (id = hash_search_next(&search)) != NO_ID; found++)
            assert_int_equal(id % HASHES, key);
        assert_int_equal(found, key < HASHES ? IDS / HASHES : 0);
    }
    hash_index_free(&index);
}

enum { NAMES = 3000 };

static void intern_names(void *pool, size_t index, unsigned worker)
{
    (void)worker;
    StringCache *cache = string_cache_new(pool);
    for (size_t i = 0; i < (size_t)3 * NAMES; i++) {
        char name[32];
        snprintf(name, sizeof name, "name %zu", (i * 7 + index) % NAMES);
        string_cache_intern(cache, text_of(name));
    }
    string_cache_free(cache);
}

TEST(threads_agree_on_interned_strings)
{
    StringPool *pool = string_pool_new();
    workers_run(4, 8, intern_names, pool);
    assert_int_equal(string_pool_count(pool), NAMES + 1);
    assert_string_equal(string_pool_text(pool, string_pool_intern(pool, TEXT("name 42"))).at,
                        "name 42");
    string_pool_free(pool);
}

typedef struct {
    size_t filled, committed, stop_at;
    bool in_order;
} Squares;

static bool fill_number(void *context, void *piece)
{
    Squares *squares = context;
    *(size_t *)piece = squares->filled;
    return squares->filled++ < 1000;
}

static void square(void *context, void *piece, unsigned worker)
{
    (void)context;
    (void)worker;
    *(size_t *)piece *= *(size_t *)piece;
}

static bool commit_square(void *context, void *piece)
{
    Squares *squares = context;
    squares->in_order &= *(size_t *)piece == squares->committed * squares->committed;
    return ++squares->committed != squares->stop_at;
}

TEST(a_pipeline_commits_in_order_and_can_stop)
{
    for (unsigned jobs = 1; jobs <= 5; jobs++) {
        Squares squares = { .stop_at = jobs % 2 ? 0 : 300, .in_order = true };
        pipeline_run(
            &(Pipeline){ &squares, sizeof(size_t), fill_number, square, commit_square, NULL },
            jobs);
        assert_true(squares.in_order);
        assert_int_equal(squares.committed, jobs % 2 ? 1000 : 300);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_behaves_like_an_array),
        cmocka_unit_test(sorting_is_stable),
        cmocka_unit_test(a_column_that_grows_again_is_zero),
        cmocka_unit_test(a_column_keeps_its_contents_when_it_spills),
        cmocka_unit_test(a_settled_block_makes_way_and_keeps_its_place_and_contents),
        cmocka_unit_test(a_hash_index_gives_every_id_of_a_hash),
        cmocka_unit_test(threads_agree_on_interned_strings),
        cmocka_unit_test(a_pipeline_commits_in_order_and_can_stop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
