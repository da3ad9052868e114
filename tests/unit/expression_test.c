/* Regular expressions, and the refusal of those that would take long. */
#include "base/expression.h"

#include "base/alloc.h"
#include "support/unit.h"

static bool finds(const char *source, const char *text)
{
    Error error;
    Expression *expression = expression_new(text_of(source), &error);
    assert_non_null(expression);
    const bool found = expression_is_in(expression, text_of(text));
    expression_free(expression);
    return found;
}

static void matches_anywhere_in_any_case(void **state)
{
    (void)state;
    assert_true(finds("read|write", "sys_WRITE"));
    assert_true(finds("^std::.*sort$", "std::stable_sort"));
    assert_false(finds("^std::.*sort$", "my::std::sort"));
    assert_true(finds("(^|_)lock[0-9]+", "\xff_lock12"));
    assert_true(finds("0x[[:xdigit:]]{16}", "at 0x00007f00deadbeef"));
    assert_true(finds("[]x)]+\\(", "a](b"));
    assert_false(finds("a.+", ""));
}

static void refuses_what_is_malformed_or_costly(void **state)
{
    (void)state;
    const char *const sources[] = { "(a",
                                    "a)",
                                    "[a",
                                    "a{",
                                    "a\\",
                                    "*a",
                                    "operator()",
                                    "C++",
                                    "(a*)*",
                                    "(.*)(.*)\\1\\2",
                                    "(a{200}){200}",
                                    "a{99999999999}",
                                    "((((((((((a+)+)+)+)+)+)+)+)+)+",
                                    ".*[a-m].{40}x",
                                    ".{0,200}[a-m].{200}x",
                                    "(^|a){40}",
                                    "^(a?|b?)(a?|b?)(a?|b?)(a?|b?)(a?|b?)",
                                    "\\d" };
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        Error error = { 0 };
        assert_null(expression_new(text_of(sources[i]), &error));
        assert_true(error.message[0]);
    }
}

static void a_huge_name_is_read_once(void **state)
{
    (void)state;
    enum { SIZE = 1 << 20 };
    char *name = ALLOC(char, SIZE + 1);
    memset(name, 'a', SIZE);
    assert_false(finds("a.*b", name));
    free(name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_anywhere_in_any_case),
        cmocka_unit_test(refuses_what_is_malformed_or_costly),
        cmocka_unit_test(a_huge_name_is_read_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
