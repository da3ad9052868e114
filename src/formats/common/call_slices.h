/* Makes slices of system calls, with their results and files. Everything comes in time order. */
#pragma once

#include "formats/common/call_effects.h"

typedef struct {
    int32_t pid, tid;
} Caller;

typedef struct CallSlices CallSlices;

CallSlices *call_slices_new(Builder *builder, Arch arch);

/* Adds the slices that were waiting for names, and those of calls that never ended; and frees. */
void call_slices_finish(CallSlices *slices);

typedef struct {
    const SystemCall *kind; /* must outlive the CallSlices */
    int64_t number;         /* tells calls apart */
    StringId name;
    ThreadId thread;
    int64_t arguments[SYSTEM_CALL_ARGUMENTS];
    /* The kernel's names of its descriptor or directory and of its source, or 0. */
    StringId file, source;
    bool is_found; /* it began earlier, and counts only if nothing else was seen of the thread */
} CallEntry;

void call_slices_enter(CallSlices *slices, Caller caller, const CallEntry *entry, int64_t now);

/* The path of the call that the thread is in, or is about to enter. It must outlive the call. */
void call_slices_path(CallSlices *slices, Caller caller, int64_t number, TracedPath path);

/* An error is a negative errno. A negative number stands for any call, and has no result. */
void call_slices_leave(CallSlices *slices, Caller caller, const SystemCall *kind, int64_t number,
                       int64_t result, int64_t now);

/* How a call went, from a tracer that has times of its own and writes results out. */
typedef struct {
    int64_t ts, dur;     /* `dur` may be UNFINISHED */
    int64_t result;      /* or NO_NUMBER */
    StringId error;      /* such as ENOENT, or 0 */
    StringId opened;     /* the kernel's name of the descriptor that it returns, or 0 */
    const int32_t *pair; /* the two descriptors that it made, or NULL */
} CallReport;

/* In place of call_slices_leave. Every `now` then only tells the order. */
void call_slices_report(CallSlices *slices, Caller caller, const CallReport *report, int64_t now);

void call_slices_fork(CallSlices *slices, Caller parent, Caller child, int64_t now);
void call_slices_exit(CallSlices *slices, Caller caller, int64_t now);

/* At some time from `seen.since` to now, the descriptor had that name. Its file is ignored. */
void call_slices_observe(CallSlices *slices, Caller caller, Descriptor seen, Text name,
                         int64_t now);

/* All descriptors that were open from `since` to now have been observed. */
void call_slices_listed(CallSlices *slices, Caller caller, int64_t since);

/* From now until then, anything may be missing. */
void call_slices_lose(CallSlices *slices, int64_t until);
