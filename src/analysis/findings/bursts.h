/* Functions that are small on their thread, but own stretches of its time, after which the thread
 * goes back to what it did before. */
#pragma once

#include "analysis/findings/running.h"

typedef struct {
    ThreadId thread;
    NodeId node;           /* the outermost call that is small, in the longest stretch */
    uint32_t count;        /* of stretches */
    int64_t time, samples; /* of the function in them */
    int64_t thread_time;
    Interval longest;
    int64_t longest_time; /* for which it ran in that one */
} Burst;

typedef COLUMN(Burst) Bursts;

/* In no particular order. The caller frees the result. */
Bursts bursts_find(const Running *running, const Progress *progress);
