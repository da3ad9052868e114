/* Selections as flags, and the patterns in them. */
#include "support/unit.h"

#include "analysis/selection/pattern.h"
#include "analysis/selection/scope.h"
#include "base/alloc.h"
#include "model/builder.h"

static bool matches(const char *pattern, const char *name)
{
    return pattern_matches(pattern_of(text_of(pattern)), text_of(name));
}

TEST(globs)
{
    assert_true(matches("add_*", "add_slow"));
    assert_true(matches("*a*b", "xaabab"));
    assert_true(matches("r?om_[0-3]", "röom_2"));
    assert_true(matches("x[!0-3]", "x4"));
    assert_true(matches("a\\*", "a*"));
    assert_true(matches("operator[]", "operator[]"));
    assert_true(matches("*", ""));
    assert_false(matches("a\\*", "ab"));
    assert_false(matches("*a*b", "xaaba"));
    assert_false(matches("[kernel]", "k"));
    assert_false(matches("add", "add_slow"));
    assert_true(pattern_matches_function(pattern_of(TEXT("ns::f")), TEXT("ns::f(int, char*)")));
    assert_true(pattern_is_inside(TEXT("reFLOW"), TEXT("PresShell::DoReflow")));
}

TEST(any_name_survives_escaping_quoting_and_parsing)
{
    static const char alphabet[] = "ab *?[]\\;'\"$-\n\033\xff";
    uint64_t random = 1;
    for (int round = 0; round < 2000; round++) {
        char name[8] = { 0 };
        for (uint64_t i = 0, size = 1 + random_below(&random, 7); i < size; i++)
            name[i] = alphabet[random_below(&random, sizeof alphabet - 1)];
        Selection given = { 0 }, parsed = { 0 };
        selection_add_path(&given, STEP_STACK, (Text[]){ text_of(name), TEXT("leaf") }, 2);
        Buffer flags = { 0 };
        selection_print(&given, &flags);
        assert_null(strpbrk(flags.at, "\n\033\xff"));
        Error error;
        assert_true(selection_parse(&parsed, buffer_text(&flags), &error));

        PatternPath path = pattern_path(text_of(parsed.steps.at[0].value));
        assert_int_equal(path.count, 2);
        assert_true(pattern_matches(path.at[0], text_of(name)));
        assert_false(pattern_matches(path.at[0], TEXT("something else")));
        column_free(&path);
        buffer_free(&flags);
        selection_free(&given);
        selection_free(&parsed);
    }
}

TEST(every_flag_is_printed_as_it_was_parsed)
{
    const char *line =
        " --metric cycles --metric self:instructions --time 1.5s..2s@7,8.2 --tid 7 --pid 1,2"
        " --thread 'pool*' --process app --host n1 --rank 0-3 --during frame --during-arg 'a=b'"
        " --cpu 0,2-5 --state user --jank --filter 'it'\\''s' --with f --leaf g --exclude h --off"
        " --object libc.so.6 --category GC --stack 'a;b' --source-file a.c --line a.c:3"
        " --address 0x10 --focus f --subtree 'f;g' --merge m --collapse-recursion --js-only"
        " --my-code --fold-object libc --match a"
        " --invert --no-inline --show-hidden --base-time 0%..50% --normalize";
    Selection selection = { 0 };
    Error error;
    assert_true(selection_parse(&selection, text_of(line), &error));
    assert_int_equal(selection.steps.count, STEP_KIND_COUNT);
    assert_false(selection_has(&selection, STEP_EXCLUDE));
    Selection copy = selection_copy(&selection);
    Buffer printed = { 0 };
    selection_print(&copy, &printed);
    assert_string_equal(printed.at, line);
    selection_remove(&copy, 0);
    assert_false(selection_equal(&copy, &selection));
    buffer_free(&printed);
    selection_free(&copy);
    selection_free(&selection);
}

TEST(threads_with_one_tid_stay_apart)
{
    Builder *builder = builder_new();
    const ThreadId threads[] = { builder_new_thread(builder, NO_ID, 7),
                                 builder_new_thread(builder, NO_ID, 7),
                                 builder_new_thread(builder, NO_ID, NO_NUMBER) };
    Trace *trace = builder_finish(builder, 1);
    trace_index(trace, 1);
    Selection selection = { 0 };
    selection_add_threads(&selection, trace, threads + 1, 2);
    assert_string_equal(selection.steps.at[0].value, "7.2,none");
    Scope scope = scope_resolve(trace, &selection);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(scope_thread(&scope, threads[i]).count, i > 0);
    scope_free(&scope);
    selection_free(&selection);
    trace_free(trace);
}

TEST(a_breadcrumb_rounds_its_times)
{
    Buffer words = { 0 };
    step_describe(&(Step){ STEP_TIME, .value = "12.340123456s..12.361234567s@4,5" }, &words);
    assert_string_equal(words.at, "12.3401s..12.3612s 2 threads");
    buffer_free(&words);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(globs),
        cmocka_unit_test(any_name_survives_escaping_quoting_and_parsing),
        cmocka_unit_test(every_flag_is_printed_as_it_was_parsed),
        cmocka_unit_test(threads_with_one_tid_stay_apart),
        cmocka_unit_test(a_breadcrumb_rounds_its_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
