/* The 32-bit ids that link the model's tables, and what stands for "none" in each. */
#pragma once

#include "base/map.h"
#include "base/string_pool.h"

/* Id 0 is "none": no arguments, an unknown object or location, the empty stack, an unnamed host.
 * StringId 0 is both the empty string and "unknown". */
typedef uint32_t ArgsId, ObjectId, LocationId, StackId, HostId;

/* Id 0 is the kernel's idle task, in every trace; NO_ID is "none". */
typedef uint32_t ProcessId, ThreadId;

/* NO_ID is "none". */
typedef uint32_t TrackId, SliceId, MetricId;

enum { IDLE_PROCESS = 0, IDLE_THREAD = 0, EMPTY_STACK = 0, NO_CPU = -1, MAX_CPU = INT16_MAX };

/* An unknown time, pid, tid or uid. */
#define NO_NUMBER INT64_MIN

/* The duration of what had not ended when the recording did. */
#define UNFINISHED INT64_C(-1)

/* Every time in a Trace lies within this many nanoseconds of zero (146 years), ends of slices
 * included, so that the difference of two cannot overflow. */
#define TIME_LIMIT ((INT64_C(1) << 62) - 1)

static inline int64_t time_clamp(int64_t ts)
{
    return ts < -TIME_LIMIT ? -TIME_LIMIT : ts > TIME_LIMIT ? TIME_LIMIT : ts;
}
