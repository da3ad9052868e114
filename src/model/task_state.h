/* Scheduler states: their letters, the kernel's bit masks, and the four classes that views show. */
#pragma once

#include "model/events.h"

/* In a runnable state: an interrupt did the waking, and the waker merely held that CPU. */
enum { TASK_FROM_INTERRUPT = TASK_IO_WAIT };

/* task_state_class relies on this order. */
typedef enum {
    STATE_RUNNING,
    STATE_RUNNABLE,
    STATE_SLEEPING,
    STATE_BLOCKED, /* uninterruptible sleep */
    STATE_CLASS_COUNT,
    STATE_GONE = STATE_CLASS_COUNT, /* the thread has exited, or nothing is known */
} StateClass;

/* Without branches, since the states of successive rows cannot be predicted. */
static inline StateClass task_state_class(TaskState state)
{
    const unsigned sleeps = (state & ~(TASK_PREEMPTED | TASK_IO_KNOWN | TASK_IO_WAIT)) != 0;
    const unsigned blocks = (state & (TASK_UNINTERRUPTIBLE | TASK_NO_LOAD)) == TASK_UNINTERRUPTIBLE;
    const unsigned which = state & (TASK_EXITED | TASK_ZOMBIE | TASK_DEAD | TASK_UNKNOWN)
                               ? STATE_GONE
                               : STATE_RUNNABLE + sleeps + blocks;
    return (StateClass)(which & -(unsigned)!(state & TASK_RUNNING));
}

/* "running", "runnable", "sleeping", "blocked" or "exited". */
const char *state_class_name(StateClass which);

typedef struct {
    char text[16];
} StateLetters;

/* "Running", "R", "R+", "S", "DK" and so on; empty for TASK_UNKNOWN. */
StateLetters task_state_letters(TaskState state);

/* The reverse. It also takes the kernel's "D|K". */
bool task_state_parse(Text letters, TaskState *state);

/* The meaning of sched_switch's prev_state changed twice. */
typedef enum { KERNEL_BEFORE_4_8, KERNEL_BEFORE_4_14, KERNEL_SINCE_4_14 } KernelEra;

/* From a release such as "5.10.66-android12"; `fallback` if that is not one. */
KernelEra kernel_era_of(Text release, KernelEra fallback);
TaskState task_state_from_kernel(uint64_t mask, KernelEra era);
