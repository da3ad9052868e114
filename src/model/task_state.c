/* Scheduler states: their letters, and the kernel's bit masks. */
#include "model/task_state.h"

#include "base/alloc.h"

/* The letter of each bit of a TaskState, from the lowest. */
static const char LETTERS[] = "SDTtXZPxKWN";

enum {
    LETTER_BITS = (TASK_NO_LOAD << 1) - 1,
    IDLE_BITS = TASK_UNINTERRUPTIBLE | TASK_NO_LOAD,
    COMMON_KERNEL_BITS = 0x3F, /* S to Z are the same in every kernel, and in a TaskState */
    FIRST_VARYING_BIT = 6,
};

const char *state_class_name(StateClass which)
{
    static const char *const names[] = { "running", "runnable", "sleeping", "blocked", "exited" };
    return names[which];
}

StateLetters task_state_letters(TaskState state)
{
    if (state & TASK_UNKNOWN)
        return (StateLetters){ "" };
    if (state & TASK_RUNNING)
        return (StateLetters){ "Running" };
    if ((state & LETTER_BITS) == IDLE_BITS)
        return (StateLetters){ "I" };

    StateLetters letters = { "" };
    size_t size = 0;
    for (unsigned bit = 0; LETTERS[bit]; bit++)
        if (state >> bit & 1)
            letters.text[size++] = LETTERS[bit];
    if (size == 0)
        letters.text[size++] = 'R';
    if (state & TASK_PREEMPTED)
        letters.text[size] = '+';
    return letters;
}

bool task_state_parse(Text letters, TaskState *state)
{
    if (text_is(letters, "Running")) {
        *state = TASK_RUNNING;
        return true;
    }
    unsigned bits = 0;
    for (size_t i = 0; i < letters.size; i++) {
        const char letter = letters.at[i];
        const char *known = memchr(LETTERS, letter, sizeof LETTERS - 1);
        if (known)
            bits |= 1u << (known - LETTERS);
        else if (letter == 'I')
            bits |= IDLE_BITS;
        else if (letter == '+')
            bits |= TASK_PREEMPTED;
        else if (letter != 'R' && letter != '|')
            return false;
    }
    *state = (TaskState)bits;
    return letters.size > 0;
}

KernelEra kernel_era_of(Text release, KernelEra fallback)
{
    const Text major_digits = text_split(&release, '.');
    size_t size = 0;
    while (size < release.size && release.at[size] >= '0' && release.at[size] <= '9')
        size++;
    int64_t major, minor;
    if (!text_to_int(major_digits, &major) || !text_to_int(text_head(release, size), &minor))
        return fallback;
    if (major != 4)
        return major < 4 ? KERNEL_BEFORE_4_8 : KERNEL_SINCE_4_14;
    return minor < 8 ? KERNEL_BEFORE_4_8 : minor < 14 ? KERNEL_BEFORE_4_14 : KERNEL_SINCE_4_14;
}

TaskState task_state_from_kernel(uint64_t mask, KernelEra era)
{
    static const TaskState varying[][7] = {
        [KERNEL_BEFORE_4_8] = { TASK_DEAD, TASK_WAKE_KILL, TASK_WAKING, TASK_PARKED, TASK_NO_LOAD,
                                TASK_PREEMPTED },
        [KERNEL_BEFORE_4_14] = { TASK_DEAD, TASK_WAKE_KILL, TASK_WAKING, TASK_PARKED, TASK_NO_LOAD,
                                 0, TASK_PREEMPTED },
        [KERNEL_SINCE_4_14] = { TASK_PARKED, IDLE_BITS, TASK_PREEMPTED },
    };
    TaskState state = mask & COMMON_KERNEL_BITS;
    mask >>= FIRST_VARYING_BIT;
    for (size_t bit = 0; mask && bit < COUNT_OF(varying[era]); bit++, mask >>= 1)
        if (mask & 1)
            state |= varying[era][bit];
    return state;
}
