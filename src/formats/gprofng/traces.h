/* Traced calls to the allocator and to I/O, which make sense only in time order. */
#pragma once

#include "formats/gprofng/experiment.h"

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

void traces_add_heap(Builder *builder, const TracedCalls *calls);

/* Sorts the calls. */
void traces_add_io(Builder *builder, TracedCalls *calls);
