/* A list of brackets gives the slices that a call for each would. */
#include "model/brackets.h"

#include "support/unit.h"

enum { TRACKS = 5, STEPS = 3000 };

static Builder *make_builder(void)
{
    Builder *builder = builder_new();
    for (int i = 0; i < TRACKS; i++)
        builder_new_track(builder, TRACK_ASYNC, 0);
    builder_string(builder, TEXT("one"));
    builder_string(builder, TEXT("two"));
    ByteColumn packed = { 0 };
    args_put_null(&packed, 1);
    assert_int_equal(builder_args(builder, &packed), 1);
    column_free(&packed);
    return builder;
}

static Bracket random_bracket(uint64_t *seed, int64_t *now, uint64_t rarity)
{
    *now += (int64_t)random_below(seed, 3) - (random_below(seed, 20 * rarity) ? 0 : 50);
    Bracket bracket = { { .ts = *now, .track = (TrackId)random_below(seed, TRACKS) },
                        random_below(seed, 2) };
    if (!bracket.is_end) {
        bracket.event.name = (StringId)random_below(seed, 3);
        bracket.event.category = !random_below(seed, rarity);
        bracket.event.args = !random_below(seed, rarity);
    }
    return bracket;
}

/* What readers do between two lists. */
static void interrupt(Builder *builder, uint64_t what, SliceEvent event)
{
    if (what == 0)
        builder_slice(builder, &event, 7);
    else if (what < 10)
        builder_instant(builder, &event);
    else if (what < 15)
        builder_async_track(builder, 0, what, true);
}

#define assert_same(column)                                                                      \
    do {                                                                                         \
        assert_int_equal(a->column.count, b->column.count);                                      \
        assert_memory_equal(a->column.at, b->column.at, a->column.count * sizeof *a->column.at); \
    } while (0)

static void assert_same_slices(const Slices *a, const Slices *b)
{
    assert_same(ts);
    assert_same(dur);
    assert_same(track);
    assert_same(name);
    assert_same(category);
    assert_same(args);
    assert_same(parent);
    assert_same(depth);
}

static void compare(uint64_t seed, uint64_t rarity)
{
    Builder *listed = make_builder(), *plain = make_builder();
    Brackets brackets = { 0 };
    int64_t now = seed % 2 ? 0 : TIME_LIMIT - STEPS * 9 / 10;
    for (int step = 0; step < STEPS; step++) {
        const Bracket bracket = random_bracket(&seed, &now, rarity);
        const SliceId slice = (bracket.is_end ? builder_end : builder_begin)(plain, &bracket.event);
        brackets.at[brackets.count++] = bracket;
        if (brackets.count < MAX_BRACKETS && step < STEPS - 1 && random_below(&seed, 100))
            continue;
        assert_int_equal(builder_brackets(listed, &brackets), slice);
        const uint64_t what = random_below(&seed, 30);
        interrupt(listed, what, bracket.event);
        interrupt(plain, what, bracket.event);
    }
    Trace *a = builder_finish(listed, 1), *b = builder_finish(plain, 1);
    assert_in_range(a->slices.ts.count, STEPS / 3, STEPS);
    assert_same_slices(&a->slices, &b->slices);
    trace_free(a);
    trace_free(b);
}

TEST(lists_equal_single_calls)
{
    for (uint64_t seed = 0; seed < 60; seed++)
        compare(seed, seed % 3 ? 500 : 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(lists_equal_single_calls) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
