/* Gives each line of a log a time, whichever kind strace was asked to write. Where lines have none,
 * or coarse ones, a call starts when the one before it has ended. */
#pragma once

#include "formats/strace/line.h"

/* A zeroed one is ready for use. */
typedef struct {
    Stamp first;
    bool is_relative; /* -r */
    bool is_new_file;
    int64_t days; /* in nanoseconds: how often midnight has passed */
    int64_t stated, now;
} StraceClock;

static inline bool strace_clock_is_exact(const StraceClock *clock)
{
    return clock->first.kind != STAMP_NONE && !clock->first.is_coarse;
}

/* For each file of -ff, all of which run side by side. */
void strace_clock_rewind(StraceClock *clock);

int64_t strace_clock_read(StraceClock *clock, Stamp stamp);

/* Tells that a call ended then. */
void strace_clock_pass(StraceClock *clock, int64_t end);
