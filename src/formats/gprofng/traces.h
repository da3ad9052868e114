/* Traced calls to the allocator and to I/O. */
#pragma once

#include "formats/gprofng/experiment.h"
#include "model/heap_builder.h"

typedef struct {
    int64_t began, ended;
    uint64_t size;
    uint64_t subject, earlier_subject; /* blocks or descriptors */
    ThreadId thread;
    StackId stack;
    StringId file;
    int16_t cpu;
    uint16_t type;
} TracedCall;

typedef COLUMN(TracedCall) TracedCalls;

/* Start with `heap`. */
typedef struct {
    HeapBuilder heap;
    uint64_t reallocs;
    bool any_names_block;
} HeapTrace;

void heap_trace_add(HeapTrace *trace, const TracedCall *call);
void heap_trace_finish(HeapTrace *trace);

/* Sorts the calls, which make sense only in time order. */
void traces_add_io(Builder *builder, TracedCalls *calls);
