/* The call stack of a sample: from its chain, its branch records, or its copy of the stack. */
#pragma once

#include "formats/perf/frames.h"
#include "formats/perf/sample.h"
#include "symbols/unwind.h"

typedef struct KnownPage KnownPage;

/* What all threads share. */
typedef struct {
    const PerfMachine *machine;
    bool limit_counts_markers;  /* the kernel's, on the length of a chain */
    Unwinder *unwinder;         /* NULL if no event copies the stack */
    COLUMN(UnwindFile *) files; /* by MappingId */
    KnownPage *pages;           /* a cache for each worker */
} StackSource;

/* The arguments after `machine` are those of unwinder_new. */
StackSource stack_source_open(const PerfMachine *machine, const SymbolOptions *options,
                              int64_t recorded_at, unsigned jobs);
void stack_source_close(StackSource *source);

typedef COLUMN(RawFrame) RawFrames;

typedef struct {
    const PerfSample *sample;
    const PerfEvent *event;
    unsigned mode; /* from the record's `misc` */
    const PerfTask *task;
    unsigned worker;
} StackRequest;

/* Appends the sample's frames, from the leaf on. Returns why they stop short of the thread's first
 * function, where that is known. */
UnwindEnd stack_source_walk(const StackSource *source, const StackRequest *request,
                            RawFrames *frames);

/* A stack that is told by its leaf and its chain alone. Equal `callers` in an equal `context` are
 * equal frames, so most chains need never be walked. Each word that is neither 0 nor a marker, and
 * follows no marker, is a return address in the space of the leaf. */
typedef struct {
    Text callers;
    uint64_t context;
    UnwindEnd end; /* as a walk would give it */
} PlainStack;

static inline uint64_t plain_context(Space user_space, Space kernel_space, unsigned mode)
{
    return (uint64_t)user_space << 32 | kernel_space << 1 | (mode == MISC_USER);
}

/* The kernel's, on the length of a chain. */
static inline size_t event_chain_limit(const PerfEvent *event)
{
    enum { USUAL_MAX_FRAMES = 127 };
    return event->max_frames ? event->max_frames : USUAL_MAX_FRAMES;
}

/* Appends only the leaf. False, without that, if it takes a walk to tell the stack. */
bool stack_source_plain(const StackSource *source, const StackRequest *request, RawFrames *frames,
                        PlainStack *plain);

/* Warns of incomplete stacks, given how many walks had each end. */
void stack_source_warn(const StackSource *source, const uint64_t ends[UNWIND_END_COUNT]);
