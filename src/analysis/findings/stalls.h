/* The times at which an event loop did not turn for 50 ms or more. */
#pragma once

#include "analysis/findings/running.h"

typedef struct {
    ThreadId thread;
    uint32_t count;
    int64_t time; /* of all together, as far as it is selected */
    Interval longest;
    SliceId task;    /* the longest, if a slice tells of it; else NO_ID */
    int64_t reached; /* the end of the latest */
    bool is_guessed; /* from the samples between idle ones */
} Stalls;

typedef COLUMN(Stalls) StallsByThread;

enum { LONG_TASK = 50000000 };

/* A thread's stalls come from the first of these that has any: the lag of its samples, its tasks,
 * and its samples between idle ones. The caller frees the result. */
StallsByThread stalls_find(Survey *survey, const Running *running);
