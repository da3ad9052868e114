/* Letters, kernel bit masks and classes of scheduler states. */
#include "model/task_state.h"

#include "support/unit.h"

static void assert_decodes(uint64_t mask, const char *release, const char *letters,
                           StateClass which)
{
    const TaskState state =
        task_state_from_kernel(mask, kernel_era_of(text_of(release), KERNEL_BEFORE_4_8));
    const StateLetters spelled = task_state_letters(state);
    assert_string_equal(spelled.text, letters);
    assert_int_equal(task_state_class(state), which);
}

TEST(the_meaning_of_a_mask_depends_on_the_kernel)
{
    assert_decodes(0, "6.1.0", "R", STATE_RUNNABLE);
    assert_decodes(1, "6.1.0", "S", STATE_SLEEPING);
    assert_decodes(0x20, "6.1.0", "Z", STATE_GONE);
    assert_decodes(0x80, "4.14-android", "I", STATE_SLEEPING);
    assert_decodes(0x100, "5.10.66", "R+", STATE_RUNNABLE);
    assert_decodes(0x1000, "4.9.3", "R+", STATE_RUNNABLE);
    assert_decodes(0x402, "4.9.3", "I", STATE_SLEEPING);
    assert_decodes(0x82, "3.18", "DK", STATE_BLOCKED);
    assert_decodes(0x800, "no release", "R+", STATE_RUNNABLE);
    assert_decodes(0x40, "", "x", STATE_GONE);
}

TEST(every_state_survives_its_letters)
{
    for (unsigned bits = 0; bits <= TASK_RUNNING; bits++) {
        const StateLetters letters = task_state_letters((TaskState)bits);
        TaskState parsed = TASK_UNKNOWN;
        assert_true(task_state_parse(text_of(letters.text), &parsed));
        const bool idle_and_preempted =
            bits == (TASK_UNINTERRUPTIBLE | TASK_NO_LOAD | TASK_PREEMPTED);
        assert_int_equal(parsed, idle_and_preempted ? bits & ~(unsigned)TASK_PREEMPTED : bits);
    }
}

TEST(only_the_kernels_letters_parse)
{
    TaskState state;
    assert_true(task_state_parse(TEXT("D|K"), &state));
    assert_int_equal(state, TASK_UNINTERRUPTIBLE | TASK_WAKE_KILL);
    assert_false(task_state_parse(TEXT(""), &state));
    assert_false(task_state_parse(TEXT("1"), &state));
    assert_false(task_state_parse(TEXT("S\0"), &state));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_meaning_of_a_mask_depends_on_the_kernel),
        cmocka_unit_test(every_state_survives_its_letters),
        cmocka_unit_test(only_the_kernels_letters_parse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
