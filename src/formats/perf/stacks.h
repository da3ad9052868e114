/* The call stack of a sample: from its chain, its branch records, or its copy of the stack. */
#pragma once

#include "formats/perf/frames.h"
#include "formats/perf/sample.h"
#include "symbols/unwind.h"

/* What all threads share. */
typedef struct {
    const PerfMachine *machine;
    Unwinder *unwinder;         /* NULL if no event copies the stack */
    COLUMN(UnwindFile *) files; /* by MappingId */
} StackSource;

/* The arguments after `machine` are those of unwinder_new. */
StackSource stack_source_open(const PerfMachine *machine, const SymbolOptions *options,
                              int64_t recorded_at, unsigned jobs);
void stack_source_close(StackSource *source);

/* What one piece of the input has found. A zeroed value is empty. */
typedef struct {
    FrameTable table;
    IdColumn frames; /* of all its samples, each from the leaf on; indexes in the table */
} StackList;

typedef struct {
    const PerfSample *sample;
    const PerfEvent *event;
    unsigned mode; /* from the record's `misc` */
    Moment moment;
    unsigned worker;
} StackRequest;

/* Appends the sample's frames. Returns why they stop short of the thread's first function, where
 * that is known. */
UnwindEnd stack_list_add(StackList *list, const StackSource *source, const StackRequest *request);
