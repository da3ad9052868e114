/* Random traces and selections, checked against a model that works on strings of one-letter
 * functions and looks at every nanosecond. */
#include "support/unit.h"

#include "analysis/calls/outline.h"
#include "analysis/calls/tally.h"
#include "base/alloc.h"
#include "model/builder.h"

enum { ROUNDS = 300, THREADS = 3, SPAN = 120, LETTERS = 4, DEEPEST = 6, FIRST_TID = 100 };

typedef struct {
    char letters[DEEPEST + 1];
} Path;

/* A sample, or one nanosecond of a wait or slice. */
typedef struct {
    int thread;
    int64_t ts, weight;
    bool is_slice;
    Path path;
} Atom;

typedef struct {
    uint64_t random;
    Builder *builder;
    ThreadId threads[THREADS];
    COLUMN(Atom) atoms;
    Profile *profile;
} World;

static const SymbolOptions NO_OPTIONS;

static int64_t pick(World *world, int64_t limit)
{
    return (int64_t)random_below(&world->random, (uint64_t)limit);
}

static char pick_letter(World *world)
{
    return (char)('a' + pick(world, LETTERS));
}

static void add_sample(World *world, int thread, int64_t ts, int64_t weight, bool waits)
{
    Builder *builder = world->builder;
    Atom atom = { thread, ts, waits ? 1 : weight, false, { "" } };
    StackId stack = EMPTY_STACK;
    for (int64_t i = 0, depth = 1 + pick(world, DEEPEST); i < depth; i++) {
        atom.path.letters[i] = pick_letter(world);
        const Location location = { .name =
                                        builder_string(builder, (Text){ &atom.path.letters[i], 1 }),
                                    .file = builder_string(builder, TEXT("app.c")),
                                    .line = (uint32_t)(1 + pick(world, 2)) };
        stack = builder_stack(builder, stack, builder_location(builder, &location));
    }
    builder_sample(builder,
                   &(Sample){ .ts = ts,
                              .weight = weight,
                              .metric = builder_metric(builder, TEXT("wall"), UNIT_NANOSECONDS),
                              .thread = world->threads[thread],
                              .stack = stack,
                              .cpu = NO_CPU,
                              .state = waits ? SAMPLE_WAIT : SAMPLE_USER });
    for (; atom.ts < ts + (waits ? weight : 1); atom.ts++)
        column_push(&world->atoms, atom);
}

/* Fills the time from `start` to `end` inside a slice with this path. */
static void add_slices(World *world, int thread, int64_t start, int64_t end, Path path)
{
    const size_t depth = strlen(path.letters);
    while (start < end) {
        if (depth < DEEPEST && pick(world, 3) == 0) {
            const int64_t length = 1 + pick(world, end - start);
            Path inner = path;
            inner.letters[depth] = pick_letter(world);
            const SliceEvent event = {
                start, builder_thread_track(world->builder, world->threads[thread]),
                .name = builder_string(world->builder, text_of(inner.letters + depth))
            };
            builder_slice(world->builder, &event, length);
            add_slices(world, thread, start, start + length, inner);
            start += length;
        } else if (start++, depth) {
            column_push(&world->atoms, (Atom){ thread, start - 1, 1, true, path });
        }
    }
}

static World world_new(uint64_t seed, bool with_samples)
{
    World world = { seed, .builder = builder_new() };
    builder_input(world.builder, "random", "test", 0);
    const ProcessId process = builder_process(world.builder, 0, 1);
    for (int thread = 0; thread < THREADS; thread++) {
        world.threads[thread] = builder_thread(world.builder, process, FIRST_TID + thread);
        add_slices(&world, thread, 0, SPAN, (Path){ "" });
        for (int64_t ts = 0; with_samples && ts < SPAN; ts += pick(&world, 4)) {
            const bool waits = thread > 0 && pick(&world, 4) == 0;
            const int64_t weight = 1 + pick(&world, waits ? SPAN - ts : 50);
            add_sample(&world, thread, ts, weight, waits);
            ts += waits ? weight / 2 : 0;
        }
    }
    world.profile = profile_new(builder_finish(world.builder, 1), &NO_OPTIONS, 1);
    return world;
}

static void world_free(World *world)
{
    profile_free(world->profile);
    column_free(&world->atoms);
}

typedef struct {
    Selection selection;
    bool slices;
    bool chosen[THREADS][SPAN];
} Query;

static void choose_regions(World *world, Query *query)
{
    const int64_t regions = pick(world, 4);
    memset(query->chosen, regions == 0, sizeof query->chosen);
    for (int64_t i = 0; i < regions; i++) {
        const int64_t start = pick(world, SPAN), end = start + pick(world, SPAN - start + 1);
        const int only = pick(world, 2) ? (int)pick(world, THREADS) : -1;
        selection_add_region(&query->selection, world->profile->trace, start, end,
                             &world->threads[MAX(only, 0)], only >= 0);
        for (int thread = 0; thread < THREADS; thread++)
            if (only < 0 || only == thread)
                memset(query->chosen[thread] + start, true, (size_t)(end - start));
    }
}

static void choose_during(World *world, Query *query)
{
    const char name[] = { pick_letter(world), 0 };
    selection_add_name(&query->selection, STEP_DURING, text_of(name));
    bool inside[THREADS][SPAN] = { 0 };
    for (const Atom *atom = world->atoms.at; atom < world->atoms.at + world->atoms.count; atom++)
        inside[atom->thread][atom->ts] |= atom->is_slice && strstr(atom->path.letters, name);
    for (int thread = 0; thread < THREADS; thread++)
        for (int ts = 0; ts < SPAN; ts++)
            query->chosen[thread][ts] &= inside[thread][ts];
}

static Query query_new(World *world, bool slices)
{
    static const StepKind kinds[] = { STEP_FILTER,  STEP_WITH,  STEP_LEAF,
                                      STEP_EXCLUDE, STEP_STACK, STEP_FOCUS,
                                      STEP_SUBTREE, STEP_MERGE, STEP_COLLAPSE_RECURSION };
    Query query = { .slices = slices };
    selection_set_metric(&query.selection, slices ? "slices" : "wall");
    choose_regions(world, &query);
    if (pick(world, 4) == 0)
        choose_during(world, &query);
    if (pick(world, 4) == 0) {
        selection_add_threads(&query.selection, world->profile->trace, world->threads + 1,
                              THREADS - 1);
        memset(query.chosen[0], false, SPAN);
    }
    for (int64_t i = pick(world, 4); i > 0; i--) {
        const StepKind kind = kinds[pick(world, COUNT_OF(kinds))];
        const bool is_path = kind == STEP_STACK || kind == STEP_SUBTREE;
        const char value[] = { pick_letter(world), is_path ? ';' : 0, pick_letter(world), 0 };
        Error error;
        if (kind != STEP_LEAF || !selection_has(&query.selection, STEP_LEAF))
            assert_true(selection_add(&query.selection, kind, value, &error));
    }
    return query;
}

/* False if the step drops the path. */
static bool model_step(const Step *step, char *letters)
{
    const char name = step->value[0];
    const char pair[] = { name, name && step->value[1] ? step->value[2] : 0, 0 };
    const char *found = strstr(letters, pair);
    size_t kept = 0;
    switch (step->kind) {
    case STEP_FILTER:
    case STEP_WITH:
    case STEP_STACK: return found;
    case STEP_EXCLUDE: return !found;
    case STEP_LEAF: return *letters && letters[strlen(letters) - 1] == name;
    case STEP_FOCUS: return found && memmove(letters, found, strlen(found) + 1);
    case STEP_SUBTREE: return found == letters && memmove(letters, letters + 1, strlen(letters));
    case STEP_MERGE:
    case STEP_COLLAPSE_RECURSION:
        for (const char *at = letters; *at; at++)
            if (step->kind == STEP_MERGE ? *at != name : !kept || letters[kept - 1] != *at)
                letters[kept++] = *at;
        letters[kept] = 0;
        return true;
    default: return true;
    }
}

typedef bool PathTest(const char *letters, const char *wanted);

static bool is_path(const char *letters, const char *wanted)
{
    return strcmp(letters, wanted) == 0;
}

static bool starts_with(const char *letters, const char *wanted)
{
    return text_starts(text_of(letters), wanted);
}

static bool ends_with(const char *letters, const char *wanted)
{
    return text_ends(text_of(letters), wanted);
}

static bool holds(const char *letters, const char *wanted)
{
    return strstr(letters, wanted);
}

typedef struct {
    const CallTree *tree;
    const World *world;
    COLUMN(Atom) kept;
} Case;

static int64_t model_weight(const Case *test_case, PathTest *test, const char *wanted)
{
    int64_t sum = 0;
    for (size_t i = 0; i < test_case->kept.count; i++)
        if (test(test_case->kept.at[i].path.letters, wanted))
            sum += test_case->kept.at[i].weight;
    return sum;
}

/* Runs a check on samples and waits, on slices beside them, and on slices alone. */
static void for_each_case(void (*check)(const Case *))
{
    size_t with_weight = 0;
    for (uint64_t seed = 1; seed <= ROUNDS; seed++) {
        World world = world_new(seed, seed % 3 != 0);
        for (int repeat = 0; repeat < 3; repeat++) {
            Query query = query_new(&world, seed % 3 != 1);
            Error error;
            CallTree *tree = call_tree_new(world.profile, &query.selection, NULL, &error);
            assert_non_null(tree);
            Case test_case = { tree, .world = &world };
            for (size_t i = 0; i < world.atoms.count; i++) {
                Atom atom = world.atoms.at[i];
                bool kept = atom.is_slice == query.slices && query.chosen[atom.thread][atom.ts];
                for (size_t j = 0; kept && j < query.selection.steps.count; j++)
                    kept = model_step(&query.selection.steps.at[j], atom.path.letters);
                if (kept)
                    column_push(&test_case.kept, atom);
            }
            assert_int_equal(tree->measures[0].sum.value, model_weight(&test_case, holds, ""));
            with_weight += test_case.kept.count > 0;
            check(&test_case);
            column_free(&test_case.kept);
            call_tree_free(tree);
            selection_free(&query.selection);
        }
        world_free(&world);
    }
    assert_true(with_weight > ROUNDS);
}

static char letter_of(const CallTree *tree, FunctionId function)
{
    return call_tree_function(tree, function).name.at[0];
}

static void check_branch(const Case *test_case, Outline *outline, BranchId branch, Path path,
                         bool inverted)
{
    const int64_t total = outline_total(outline, branch)->value;
    assert_int_equal(total,
                     model_weight(test_case, inverted ? ends_with : starts_with, path.letters));
    const int64_t ending_here = model_weight(test_case, is_path, path.letters);
    if (!inverted)
        assert_int_equal(outline_self(outline, branch)->value, ending_here);

    const BranchRange children = outline_children(outline, branch);
    assert_int_equal(outline_branch(outline, branch).has_children, children.count > 0);
    int64_t sum = 0;
    for (BranchId child = children.first; child < children.first + children.count; child++) {
        Path longer = { "" };
        strcpy(longer.letters + inverted, path.letters);
        longer.letters[inverted ? 0 : strlen(path.letters)] =
            letter_of(test_case->tree, outline_branch(outline, child).function);
        check_branch(test_case, outline, child, longer, inverted);
        sum += outline_total(outline, child)->value;
        if (child > children.first)
            assert_true(outline_total(outline, child)->value <=
                        outline_total(outline, child - 1)->value);
    }
    assert_int_equal(sum + ending_here, total);
}

static void check_outlines(const Case *test_case)
{
    for (int inverted = 0; inverted < 2; inverted++) {
        Outline *outline = outline_new(test_case->tree, inverted);
        check_branch(test_case, outline, ROOT_BRANCH, (Path){ "" }, inverted);
        outline_free(outline);
    }
}

TEST(direct_and_inverted_trees_equal_brute_force)
{
    for_each_case(check_outlines);
}

static void check_functions(const Case *test_case)
{
    Tally tally = tally_functions(test_case->tree);
    int64_t sum = model_weight(test_case, is_path, "");
    for (size_t row = 0; row < tally.keys.count; row++) {
        const char *name = tally.keys.at[row].name.at;
        assert_int_equal(tally_self(&tally, row)->value, model_weight(test_case, ends_with, name));
        assert_int_equal(tally_total(&tally, row)->value, model_weight(test_case, holds, name));
        sum += tally_self(&tally, row)->value;
    }
    assert_int_equal(sum, test_case->tree->measures[0].sum.value);
    tally_free(&tally);
}

TEST(a_recursive_function_counts_once_in_a_stack)
{
    for_each_case(check_functions);
}

static void check_flat_functions(const Case *test_case)
{
    const Selection *selection = &test_case->tree->selection;
    Error error;
    CallTree *tree = call_tree_new_flat(test_case->tree->profile, selection, NULL, &error);
    assert_true(tree->flat || selection->steps.count);
    Case flat = *test_case;
    flat.tree = tree;
    check_functions(&flat);
    call_tree_free(tree);
}

TEST(a_flat_tree_gives_the_same_functions)
{
    for_each_case(check_flat_functions);
}

static void check_threads(const Case *test_case)
{
    int64_t expected[THREADS] = { 0 };
    for (size_t i = 0; i < test_case->kept.count; i++)
        expected[test_case->kept.at[i].thread] += test_case->kept.at[i].weight;
    Tally tally = tally_threads(test_case->tree);
    for (size_t row = 0; row < tally.keys.count; row++) {
        const Thread *thread = &test_case->world->profile->trace->threads.at[tally.keys.at[row].id];
        expected[thread->tid - FIRST_TID] -= tally_total(&tally, row)->value;
    }
    for (int thread = 0; thread < THREADS; thread++)
        assert_int_equal(expected[thread], 0);
    tally_free(&tally);
}

TEST(threads_equal_brute_force)
{
    for_each_case(check_threads);
}

static void check_fragment(const Case *test_case, const FunctionId *fragment, size_t length)
{
    const CallTree *tree = test_case->tree;
    char longer[5] = { 0 }, *letters = longer + 1;
    for (size_t i = 0; i < length; i++)
        letters[i] = letter_of(tree, fragment[i]);
    Neighbours neighbours = neighbours_of(tree, fragment, length);
    assert_int_equal(neighbours.total->value, model_weight(test_case, holds, letters));
    assert_int_equal(neighbours.self->value, model_weight(test_case, ends_with, letters));
    for (int is_callee = 0; is_callee < 2; is_callee++) {
        const Tally *tally = is_callee ? &neighbours.callees : &neighbours.callers;
        for (char name = 'a'; name < (char)('a' + LETTERS); name++) {
            *(is_callee ? letters + length : longer) = name;
            int64_t found = 0;
            for (size_t row = 0; row < tally->keys.count; row++)
                found +=
                    tally->keys.at[row].name.at[0] == name ? tally_total(tally, row)->value : 0;
            assert_int_equal(found, model_weight(test_case, holds, is_callee ? letters : longer));
        }
    }
    neighbours_free(&neighbours);
}

static void check_neighbours(const Case *test_case)
{
    const FunctionId fragment[] = { call_tree_find_function(test_case->tree, TEXT("a"), TEXT("")),
                                    call_tree_find_function(test_case->tree, TEXT("?"), TEXT("")) };
    for (size_t length = 1; fragment[0] != NO_ID && length <= COUNT_OF(fragment); length++)
        check_fragment(test_case, fragment, length);
}

TEST(a_neighbour_weighs_what_the_extended_fragment_does)
{
    for_each_case(check_neighbours);
}

static void check_lines(const Case *test_case)
{
    Tally functions = tally_functions(test_case->tree);
    for (size_t row = 0; row < functions.keys.count; row++) {
        Tally lines = tally_lines(test_case->tree, functions.keys.at[row].function);
        int64_t self = 0, total = 0;
        for (size_t line = 0; line < lines.keys.count; line++) {
            self += tally_self(&lines, line)->value;
            total += tally_total(&lines, line)->value;
            assert_true(tally_total(&lines, line)->value <= tally_total(&functions, row)->value);
        }
        assert_int_equal(self, tally_self(&functions, row)->value);
        assert_true(total >= tally_total(&functions, row)->value);
        tally_free(&lines);
    }
    tally_free(&functions);
}

TEST(lines_add_up_to_their_function)
{
    for_each_case(check_lines);
}

static void check_marks(const Case *test_case)
{
    const Measure *measure = &test_case->tree->measures[0];
    for (int inverted = 0; inverted < 2; inverted++) {
        Outline *outline = outline_new(test_case->tree, inverted);
        const BranchId leaf = outline_heaviest_leaf(outline, ROOT_BRANCH);
        for (BranchId at = leaf; at != ROOT_BRANCH; at = outline_branch(outline, at).parent) {
            ByteColumn marks = outline_mark_stacks(outline, at);
            int64_t marked = 0;
            for (size_t i = 0; i < measure->stacks.count; i++)
                if (marks.at[measure->stacks.at[i].id] & STACK_MARKED)
                    marked += measure->stacks.at[i].weight;
            assert_int_equal(marked, outline_total(outline, at)->value);
            column_free(&marks);
        }
        outline_free(outline);
    }
}

TEST(marked_stacks_weigh_what_their_branch_does)
{
    for_each_case(check_marks);
}

TEST(a_long_range_weighs_the_same_on_any_number_of_threads)
{
    enum { PAIRS = 400000, PERIOD = 10 };
    Builder *builder = builder_new();
    const TrackId track = builder_thread_track(builder, builder_new_thread(builder, NO_ID, 1));
    const StringId outer = builder_string(builder, TEXT("outer"));
    const StringId inner = builder_string(builder, TEXT("inner"));
    for (int64_t i = 0; i < PAIRS; i++) {
        builder_slice(builder, &(SliceEvent){ i * PERIOD, track, .name = outer }, 8);
        builder_slice(builder, &(SliceEvent){ i * PERIOD + 2, track, .name = inner }, 3);
    }
    Profile *profile = profile_new(builder_finish(builder, 1), &NO_OPTIONS, 1);
    Selection selection = { 0 };
    selection_add_region(&selection, profile->trace, 3, (PAIRS - 1) * PERIOD + 3, NULL, 0);
    for (profile->jobs = 1; profile->jobs <= 4; profile->jobs++) {
        Error error;
        CallTree *tree = call_tree_new(profile, &selection, NULL, &error);
        assert_int_equal(tree->measures[0].sum.value, (PAIRS - 1) * 8);
        assert_int_equal(tree->measures[0].sum.count, PAIRS * 2);
        assert_int_equal(column_last(&tree->measures[0].self)->value, (PAIRS - 1) * 3);
        call_tree_free(tree);
    }
    selection_free(&selection);
    profile_free(profile);
}

TEST(a_cancelled_tree_is_an_error)
{
    World world = world_new(1, true);
    const Progress progress = { .cancelled = true };
    Error error;
    assert_null(call_tree_new(world.profile, &(Selection){ 0 }, &progress, &error));
    assert_string_equal(error.message, "cancelled");
    world_free(&world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(direct_and_inverted_trees_equal_brute_force),
        cmocka_unit_test(a_recursive_function_counts_once_in_a_stack),
        cmocka_unit_test(a_flat_tree_gives_the_same_functions),
        cmocka_unit_test(threads_equal_brute_force),
        cmocka_unit_test(a_neighbour_weighs_what_the_extended_fragment_does),
        cmocka_unit_test(lines_add_up_to_their_function),
        cmocka_unit_test(marked_stacks_weigh_what_their_branch_does),
        cmocka_unit_test(a_long_range_weighs_the_same_on_any_number_of_threads),
        cmocka_unit_test(a_cancelled_tree_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
