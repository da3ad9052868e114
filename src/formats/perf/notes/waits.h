/* The notes of kind NOTE_WAITS. A body may grow at its end. */
#pragma once

/* These numbers are stored. */
typedef enum {
    /* The recorder was watching at this time. No thread, and no body. */
    WAIT_NOTE_WATCHING,

    /* The thread's sample of the same time, at a switch, is of an uninterruptible wait.
     *     u8 is_for_disk, u8 size, char kernel_function[size] */
    WAIT_NOTE_BLOCKED,

    /* The switches that followed the thread's coming in at this time are left out, up to and with
     * its coming in `length` later, on `cpu`.
     *     u32 length, s32 cpu, u16 sums, u16 size_of_sum, and for each class of waits
     *     u32 count, u32 time, u32 example, u32 is_preempted
     * `example` is the time since the note's of a sample or a NOTE_STACK of such a wait, or 0. */
    WAIT_NOTE_SUMS,

    /* Something is missing from the recording. No thread.
     *     u16 size, char sentence[size] */
    WAIT_NOTE_WARNING,
} WaitNote;

enum { WAIT_NOTE_SUM_SIZE = 16 };
