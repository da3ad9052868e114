/* Makes slices of what the kernel itself does: system calls, interrupts and going to sleep. */
#pragma once

#include "formats/ftrace/event.h"
#include "model/builder.h"

/* All but `builder` starts as zeros. */
typedef struct {
    Builder *builder;
    IdColumn call_names; /* by number */
    IdColumn open_calls; /* by thread: the name of the one that it is in, or 0 */
    Map interrupt_tracks;
    StringId suspend; /* the step that holds the others */
} KernelSlices;

/* Takes any of the three kinds, in time order. */
void kernel_slices_play(KernelSlices *slices, const SystemEvent *event, ThreadId thread);

/* A marker is written in a system call, which must end before the marker's slice begins or ends. */
void kernel_slices_end_call(KernelSlices *slices, ThreadId thread, int64_t ts);

void kernel_slices_free(KernelSlices *slices);

static inline bool kernel_slices_in_call(const KernelSlices *slices, ThreadId thread)
{
    return thread < slices->open_calls.count && slices->open_calls.at[thread];
}
