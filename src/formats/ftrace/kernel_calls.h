/* Makes slices of the function_graph tracer's binary events, which have exact times and depths. */
#pragma once

#include "formats/ftrace/event.h"
#include "model/builder.h"

typedef struct {
    SliceEvent slice;
    int32_t depth;
} OpenCall;

typedef struct {
    TrackId track;
    int64_t latest;
    COLUMN(OpenCall) open;
} CallStack;

/* All but `builder` starts as zeros. */
typedef struct {
    Builder *builder;
    COLUMN(CallStack) stacks;
    Map stack_ids;
    uint64_t lost_exits, lost_entries;
} KernelCalls;

/* Takes an entry or an exit, in time order. */
void kernel_calls_play(KernelCalls *calls, const SystemEvent *event, ThreadId thread);

/* Adds the calls that never ended, reports what was lost, and frees the rest. */
void kernel_calls_finish(KernelCalls *calls);
