/* Explains a slice of the host by what its device did meanwhile: the work on each stream and, while
 * there was none, the code of the thread that the device waited for. */
#pragma once

#include "analysis/why/why_causes.h"

/* Adds the causes of a stretch of the time of the device with that track. */
void explain_device(Causes *causes, TrackId device, Interval time, const Progress *progress);

/* Adds causes until the slice has ended and its work is done; for a step, from when earlier work is
 * done, as in gpu_steps. False, with `time` unchanged, if it neither launched work nor waited. */
bool explain_by_device(Causes *causes, SliceId asked, Interval *time, const Progress *progress);

/* If the answer is about a kernel or copy, which has nothing inside it, makes its cause what
 * launched it, and drops the advice that is meant for threads. */
void tell_of_device_work(const Trace *trace, SliceId slice, Why *why);
