/* Fills Trace.kernel_events, beside the replay and without a say in it: a trace has the same
 * threads whether or not its kernel events are kept. */
#pragma once

#include "model/builder.h"

typedef struct {
    Builder *builder;
    ByteColumn args; /* the fields of the event that is added next */
} KernelRows;

/* `event.thread` is a tid until the end. */
void kernel_rows_add(KernelRows *rows, KernelEvent event);

/* After the replay: drops the events before `started`, and finds the threads of the others. */
void kernel_rows_finish(KernelRows *rows, int64_t started);
