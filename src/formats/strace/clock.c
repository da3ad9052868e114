#include "formats/strace/clock.h"

#include "base/alloc.h"

#define DAY (86400 * INT64_C(1000000000))

void strace_clock_rewind(StraceClock *clock)
{
    if (clock->first.kind == STAMP_NONE || clock->is_relative)
        return;
    clock->is_new_file = true;
    clock->days = 0;
    clock->stated = clock->first.value;
    clock->now = -TIME_LIMIT;
}

static int64_t stated_time(StraceClock *clock, Stamp stamp)
{
    if (clock->is_relative)
        return time_clamp(clock->stated + stamp.value);
    if (stamp.kind != STAMP_OF_DAY)
        return stamp.value;
    const int64_t ts = time_clamp(clock->days + stamp.value);
    if (ts < clock->stated - DAY / 2)
        clock->days = time_clamp(clock->days + DAY);
    else if (ts > clock->stated + DAY / 2 && (clock->is_new_file || clock->days))
        return ts - DAY;
    return time_clamp(clock->days + stamp.value);
}

int64_t strace_clock_read(StraceClock *clock, Stamp stamp)
{
    if (stamp.kind != STAMP_NONE) {
        if (clock->first.kind == STAMP_NONE) {
            clock->first = stamp;
            clock->is_relative = stamp.kind == STAMP_SECONDS && !stamp.value;
            clock->stated = stamp.value;
        }
        clock->stated = stated_time(clock, stamp);
        clock->is_new_file &= clock->stated < 0;
        if (strace_clock_is_exact(clock))
            return clock->stated;
    }
    /* A nanosecond keeps the lines in their order. */
    clock->now = time_clamp(MAX(clock->now + 1, clock->stated));
    return clock->now;
}

void strace_clock_pass(StraceClock *clock, int64_t end)
{
    clock->now = MAX(clock->now, end);
}
