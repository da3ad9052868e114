/* The sizes of frames, from code as compilers write it. */
#include "symbols/x86_frame.h"

#include "support/unit.h"

#define BEGIN "\x55\x48\x89\xE5" /* push rbp; mov rbp, rsp */
#define SUB(size) "\x48\x83\xEC" size
#define ADD(size) "\x48\x83\xC4" size
#define CALL "\xE8\x00\x01\x00\x00"
#define BRANCH "\x74\x01"
#define END "\xC9\xC3" /* leave; ret */

enum { START = 0x1000, VARIES = -1 };

/* In the last instruction of `before`. */
#define SIZE_AT(before, after) size_at(TEXT(before after), sizeof(before) - 2)

static int64_t size_at(Text code, size_t offset)
{
    uint64_t size;
    return x86_frame_size((X86Function){ START, code }, START + offset, &size) ? (int64_t)size
                                                                               : VARIES;
}

TEST(fixed_frames)
{
    assert_int_equal(SIZE_AT(BEGIN CALL, END), 0);
    assert_int_equal(SIZE_AT(BEGIN "\x41\x54\x53" SUB("\x20") CALL, END), 0x30);
    assert_int_equal(SIZE_AT(BEGIN SUB("\x20") BRANCH END CALL, END), 0x20);
}

TEST(arguments_on_the_stack)
{
    assert_int_equal(SIZE_AT(BEGIN SUB("\x20") BRANCH "\x6A\x00\x50" CALL, ADD("\x10") END), 0x30);
    assert_int_equal(SIZE_AT(BEGIN SUB("\x20") "\x6A\x00\x50" CALL ADD("\x10") CALL, END), 0x20);
}

TEST(frames_that_vary)
{
    assert_int_equal(SIZE_AT(BEGIN CALL, "\x48\x29\xC4" END), VARIES);     /* sub rsp, rax */
    assert_int_equal(SIZE_AT(BEGIN "\x48\x83\xE4\xE0" CALL, END), VARIES); /* and rsp, -32 */
    assert_int_equal(SIZE_AT(BEGIN "\x48\x81\xEC\x00\x10\x00\x00" BRANCH CALL, END), VARIES);
    assert_int_equal(SIZE_AT(BEGIN BRANCH SUB("\x10") BRANCH CALL, END), VARIES);
    assert_int_equal(SIZE_AT(SUB("\x20") CALL, END), VARIES);
}

TEST(calls_and_exits)
{
    const X86Function function = { START, TEXT(CALL "\xFF\xD0" BRANCH "\x90\xEB\x40") };
    uint64_t target;
    assert_int_equal(x86_call_before(function, START + 5, &target), X86_DIRECT);
    assert_int_equal(target, START + 0x105);
    assert_int_equal(x86_call_before(function, START + 7, &target), X86_INDIRECT);
    assert_int_equal(x86_call_before(function, START + 9, &target), X86_NO_BRANCH);
    size_t at = 0;
    assert_int_equal(x86_next_exit(function, &at, &target), X86_DIRECT);
    assert_int_equal(target, START + 12 + 0x40);
    assert_int_equal(x86_next_exit(function, &at, &target), X86_NO_BRANCH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fixed_frames),
        cmocka_unit_test(arguments_on_the_stack),
        cmocka_unit_test(frames_that_vary),
        cmocka_unit_test(calls_and_exits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
