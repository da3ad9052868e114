/* One of several like threads or ranks that has more to do than the others, who wait for it. */
#pragma once

#include "analysis/place.h"

typedef struct {
    size_t peers; /* how many wait for it; 0 if there is no imbalance */
    ThreadId thread;
    int64_t own, usual;  /* its time, and the mean of its peers' */
    bool is_joined;      /* they end before it; else they meet it at a barrier */
    FunctionId function; /* of a thread: where it works most */
    int64_t samples;
    SliceId longest; /* of a rank: the longest collective of a peer */
} Imbalance;

/* The times are those of work, by a metric of CPU time. Slow. */
Imbalance imbalance_of_threads(const CallTree *tree, MetricId metric, const Progress *progress);

/* The times are those spent in collectives, which the last rank to arrive has least of. */
Imbalance imbalance_of_ranks(const Scope *scope);
