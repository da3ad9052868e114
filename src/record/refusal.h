/* Why the kernel would not let us record, and what to do about it. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

typedef struct {
    int code; /* the errno of perf_event_open */
    const char *event;
    bool is_hardware;
    bool needs_kernel; /* the event was to count in the kernel */
    pid_t pid;

    /* refusal_investigate finds these. */
    int64_t paranoia; /* kernel.perf_event_paranoid, or NO_PERF_EVENTS */
    bool is_filtered; /* seccomp stops the call before the kernel looks at it */
    bool is_foreign;  /* the process belongs to another user */
} Refusal;

#define NO_PERF_EVENTS INT64_MIN

void refusal_investigate(Refusal *refusal);

/* Both return false, like `fail`. */
bool refusal_explain(const Refusal *refusal, Error *error);
bool refusal_explain_memory(size_t bytes, bool size_was_chosen, Error *error);
