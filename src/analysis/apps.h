/* The frames that apps drew, the launches of apps, and the threads behind both. */
#pragma once

#include "analysis/android/launches.h"

static inline bool slice_is_janky(const Trace *trace, SliceId slice)
{
    return slice < trace->slices.role.count && trace->slices.role.at[slice] == SLICE_MISSED_FRAME;
}

/* Why a frame missed its deadline, as "App Deadline Missed". Empty for any other slice. */
Text slice_jank(const Trace *trace, SliceId slice);

/* The thread whose work a slice stands for: its own, the one that worked longest on the frame
 * (failing that, the app's main thread), or the main thread of the app that was launched. NO_ID if
 * none. */
ThreadId slice_thread_behind(const Trace *trace, SliceId slice);
