/* Trees large enough to be divided among cores, compared with what one core makes of them. */
#include "support/unit.h"

#include "analysis/calls/blame.h"
#include "analysis/calls/stack_map.h"
#include "analysis/calls/tally.h"
#include "base/alloc.h"
#include "model/builder.h"

enum { STACKS = 90000, FUNCTIONS = 9, LOCATIONS = 3 * FUNCTIONS + 1, JOBS = 5 };

static const SymbolOptions NO_OPTIONS;

/* Each function has three lines, and one location is hidden, so that many stacks share a node. A
 * new stack hangs from the latest but for one time in `straightness`. */
static Profile *random_profile(uint64_t straightness, unsigned jobs)
{
    uint64_t seed = straightness;
    Builder *builder = builder_new();
    builder_input(builder, "random", "test", 0);
    LocationId locations[LOCATIONS];
    for (uint32_t i = 0; i < LOCATIONS; i++) {
        const char name = (char)('a' + i % FUNCTIONS);
        const Location location = {
            .name = builder_string(builder, (Text){ &name, 1 }),
            .file = builder_string(builder,
                                   i % FUNCTIONS < 4 ? TEXT("app.c") : TEXT("/usr/include/a.h")),
            .line = 1 + i,
            .flags = i == 0  ? LOCATION_HIDDEN
                     : i % 4 ? 0
                             : LOCATION_INLINED,
        };
        locations[i] = builder_location(builder, &location);
    }
    Sample sample = { .ts = NO_NUMBER,
                      .metric = builder_metric(builder, TEXT("cpu-time"), UNIT_NANOSECONDS),
                      .cpu = NO_CPU };
    for (const IdColumn *stacks = &builder->trace->stacks.parent; stacks->count < STACKS;) {
        const StackId parent = random_below(&seed, straightness)
                                   ? sample.stack
                                   : (StackId)random_below(&seed, stacks->count);
        sample.stack = builder_stack(builder, parent, locations[random_below(&seed, LOCATIONS)]);
        sample.weight = (int64_t)random_below(&seed, 100);
        if (random_below(&seed, 2))
            builder_sample(builder, &sample);
    }
    return profile_new(builder_finish(builder, 1), &NO_OPTIONS, jobs);
}

#define ASSERT_SAME(a, b)                    \
    (assert_int_equal((a).count, (b).count), \
     assert_memory_equal((a).at, (b).at, (a).count * sizeof *(a).at))

static void assert_same_tally(Tally a, Tally b)
{
    assert_true(a.keys.count > 0);
    ASSERT_SAME(a.self, b.self);
    ASSERT_SAME(a.total, b.total);
    tally_free(&a);
    tally_free(&b);
}

static void assert_same_blame(const CallTree *one, const CallTree *many)
{
    Blame a = blame_new(one), b = blame_new(many);
    ASSERT_SAME(a.charged, b.charged);
    ASSERT_SAME(a.weights, b.weights);
    const FunctionId function = blame_heaviest(&a);
    const Charge alone = blame_charge(&a, function), shared = blame_charge(&b, function);
    assert_true(alone.at_line > 0 && alone.at_line == shared.at_line &&
                alone.line.line == shared.line.line);
    assert_true(alone.callee == shared.callee && alone.in_callee == shared.in_callee);
    Weight totals[2] = { 0 };
    blame_add_totals(&a, function, &totals[0]);
    blame_add_totals(&b, function, &totals[1]);
    assert_true(totals[0].value >= blame_amount(&a, function) &&
                totals[0].value == totals[1].value);
    blame_free(&a);
    blame_free(&b);
}

static void compare_cores(uint64_t straightness)
{
    Error error;
    Selection all = { 0 }, unchanged = { 0 };
    selection_add_name(&unchanged, STEP_MERGE, TEXT("none"));
    Profile *alone = random_profile(straightness, 1), *shared = random_profile(straightness, JOBS);
    CallTree *one = call_tree_new(alone, &all, NULL, &error);
    CallTree *many = call_tree_new(shared, &all, NULL, &error);
    ASSERT_SAME(one->nodes->parent, many->nodes->parent);
    ASSERT_SAME(one->nodes->function, many->nodes->function);
    ASSERT_SAME(one->nodes->end, many->nodes->end);
    ASSERT_SAME(one->nodes->inlined, many->nodes->inlined);
    ASSERT_SAME(one->map->stack_nodes, many->map->stack_nodes);
    ASSERT_SAME(one->measures[0].total, many->measures[0].total);
    assert_same_tally(tally_functions(one), tally_functions(many));
    assert_same_blame(one, many);

    /* A step rules out the walk over stacks. */
    CallTree *flat = call_tree_new_flat(shared, &all, NULL, &error);
    CallTree *stepped = call_tree_new(alone, &unchanged, NULL, &error);
    assert_same_tally(tally_functions(one), tally_functions(flat));
    assert_same_tally(tally_lines(stepped, NO_ID), tally_lines(flat, NO_ID));

    CallTree *trees[] = { one, many, flat, stepped };
    for (size_t i = 0; i < COUNT_OF(trees); i++)
        call_tree_free(trees[i]);
    selection_free(&unchanged);
    profile_free(alone);
    profile_free(shared);
}

TEST(a_bushy_tree_is_the_same_on_all_cores)
{
    compare_cores(2);
}

TEST(a_deep_tree_is_the_same_on_all_cores)
{
    compare_cores(300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bushy_tree_is_the_same_on_all_cores),
        cmocka_unit_test(a_deep_tree_is_the_same_on_all_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
