/* Sorting by time, at sizes that cross buckets, portions and gather parts. */
#include "base/sort_order.h"

#include "base/alloc.h"
#include "support/unit.h"

typedef enum {
    KEYS_NEARLY_SORTED,
    KEYS_FEW,
    KEYS_EQUAL,
    KEYS_ANY,
    KEYS_DESCENDING,
    KEYS_ON_TWO_CLOCKS,
    KEYS_OF_ANY_LENGTH,
    KEYS_KINDS
} KeyKind;

static IntColumn make_keys(KeyKind kind, size_t count)
{
    IntColumn keys = { 0 };
    uint64_t random = count;
    for (int64_t i = 0; i < (int64_t)count; i++) {
        const uint64_t noise = random_below(&random, UINT32_MAX);
        const int64_t values[] = { 1000 * (i - (int64_t)(noise % 500)),
                                   (int64_t)(noise % 3),
                                   7,
                                   (int64_t)(noise * 0x9E3779B97F4A7C15u),
                                   -i,
                                   (i % 2 << 60) + (int64_t)noise,
                                   (int64_t)noise << i % 31 >> i % 59 };
        column_push(&keys, values[kind]);
    }
    return keys;
}

TEST(the_order_is_ascending_and_stable_for_any_jobs)
{
    static const size_t counts[] = { 0, 1, 33, 65536, 65537, 200000 };
    for (size_t trial = 0; trial < COUNT_OF(counts) * KEYS_KINDS * 3; trial++) {
        IntColumn keys = make_keys(trial % KEYS_KINDS, counts[trial / KEYS_KINDS / 3]);
        IdColumn order =
            sort_order(keys.at, keys.count, 1 + 2 * (unsigned)(trial / KEYS_KINDS % 3));
        assert_int_equal(order.count, keys.count);
        for (size_t i = 1; i < order.count; i++) {
            const uint32_t before = order.at[i - 1], row = order.at[i];
            assert_true(row < keys.count);
            assert_true(keys.at[before] < keys.at[row] ||
                        (keys.at[before] == keys.at[row] && before < row));
        }
        column_free(&order);
        column_free(&keys);
    }
}

static void reverse_rows(const void *context, uint32_t *rows, size_t count)
{
    (void)context;
    for (size_t low = 0, high = count - 1; low < high; low++, high--) {
        const uint32_t row = rows[low];
        rows[low] = rows[high];
        rows[high] = row;
    }
}

TEST(each_tie_is_broken_once)
{
    for (KeyKind kind = 0; kind < KEYS_KINDS; kind++) {
        IntColumn keys = make_keys(kind, 150000);
        IdColumn order =
            sort_order_with(keys.at, keys.count, (TieBreaker){ reverse_rows, NULL }, 3);
        for (size_t i = 1; i < order.count; i++) {
            const uint32_t before = order.at[i - 1], row = order.at[i];
            assert_true(keys.at[before] < keys.at[row] ||
                        (keys.at[before] == keys.at[row] && before > row));
        }
        column_free(&order);
        column_free(&keys);
    }
}

TEST(columns_follow_the_order_whether_full_short_or_empty)
{
    enum { COUNT = 300000, SHORT_COUNT = 1000 };
    IntColumn keys = make_keys(KEYS_ANY, COUNT), wide = { 0 };
    IdColumn full = { 0 }, brief = { 0 }, empty = { 0 };
    for (uint32_t i = 0; i < COUNT; i++) {
        column_push(&wide, -(int64_t)i);
        column_push(&full, i);
        if (i < SHORT_COUNT)
            column_push(&brief, i + 1);
    }
    IdColumn order = sort_order(keys.at, COUNT, 3);
    const SortedColumn columns[] = { SORTED(&keys), SORTED(&wide), SORTED(&full), SORTED(&empty),
                                     SORTED(&brief) };
    sort_apply_all(columns, COUNT_OF(columns), &order, 3);
    assert_true(sort_is_ascending(keys.at, COUNT));
    assert_int_equal(empty.count, 0);
    for (size_t i = 0; i < COUNT; i++) {
        const uint32_t row = order.at[i];
        assert_true(wide.at[i] == -(int64_t)row && full.at[i] == row);
        assert_int_equal(brief.at[i], row < SHORT_COUNT ? row + 1 : 0);
    }
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        column_release(columns[i].column);
    column_free(&order);
}

TEST(a_column_is_sorted_by_an_expression_and_ties_keep_their_order)
{
    IntColumn values = { 0 };
    SORT_BY(&values, i, values.at[i], 1);
    column_append(&values, ((int64_t[]){ 31, 12, 30, 11 }), 4);
    SORT_BY(&values, i, values.at[i] / 10, 1);
    assert_memory_equal(values.at, ((int64_t[]){ 12, 11, 31, 30 }), 4 * sizeof(int64_t));
    column_free(&values);
}

TEST(bisection_stops_at_the_boundary_or_within_its_range)
{
    for (size_t first = 0; first < 5; first++) {
        for (size_t end = first; end < 9; end++) {
            for (size_t boundary = 0; boundary < 10; boundary++) {
                size_t position = first;
                BISECT(position, end, position < boundary);
                assert_int_equal(position, MIN(MAX(boundary, first), end));
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_order_is_ascending_and_stable_for_any_jobs),
        cmocka_unit_test(each_tie_is_broken_once),
        cmocka_unit_test(columns_follow_the_order_whether_full_short_or_empty),
        cmocka_unit_test(a_column_is_sorted_by_an_expression_and_ties_keep_their_order),
        cmocka_unit_test(bisection_stops_at_the_boundary_or_within_its_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
