/* The tables that three versions of Python make for a function that begins at line 1, and has
 * statements at lines 2, 203 and 204. */
#include "support/unit.h"

#include "record/runtimes/python/lines.h"

static void expect_lines(unsigned minor, Text table, const uint64_t offsets[4])
{
    static const uint32_t lines[] = { 2, 203, 204, 203 };
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(python_line_at(minor, table, 1, offsets[i]), lines[i]);
        if (i)
            assert_int_equal(python_line_at(minor, table, 1, offsets[i] - 2), lines[i - 1]);
    }
}

static void lines_may_leap_and_go_back(void **state)
{
    (void)state;
    const uint64_t old_offsets[] = { 0, 4, 6, 8 }, new_offsets[] = { 2, 6, 16, 18 };
    expect_lines(9, TEXT("\x00\x01\x04\x7f\x00\x4a\x02\x01\x02\xff"), old_offsets);
    expect_lines(10, TEXT("\x04\x01\x00\x7f\x02\x4a\x02\x01\x04\xff"), old_offsets);
    expect_lines(12,
                 TEXT("\x80\x00\xd8\x08\x09\x80\x41\xf4\x52\x06\x00\x0c\x0d\xd8\x08\x09\xf3\x03"
                      "\x01\x0c\x0b\xf0\x00\x01\x05\x0b"),
                 new_offsets);
}

static void an_instruction_may_have_no_line(void **state)
{
    (void)state;
    assert_int_equal(python_line_at(10, TEXT("\x02\x80\x02\x01"), 7, 0), 0);
    assert_int_equal(python_line_at(10, TEXT("\x02\x80\x02\x01"), 7, 2), 8);
    assert_int_equal(python_line_at(12, TEXT("\xf8\x80\x00"), 7, 0), 0);
    assert_int_equal(python_line_at(12, TEXT("\xf8\x80\x00"), 7, 2), 7);
    assert_int_equal(python_line_at(12, TEXT("\xf8\x80\x00"), 7, 4), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_may_leap_and_go_back),
        cmocka_unit_test(an_instruction_may_have_no_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
