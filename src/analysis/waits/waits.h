/* Where threads were off the CPU, and for what. */
#pragma once

#include "analysis/lead.h"
#include "analysis/waits/wait_stacks.h"

typedef enum {
    WAIT_LOCK,
    WAIT_GIL,
    WAIT_DISK,
    WAIT_NETWORK,
    WAIT_BARRIER,
    WAIT_TIMER,
    WAIT_CHILD,
    WAIT_PREEMPTED,
    WAIT_IDLE,  /* for something to do, or for other threads to end */
    WAIT_OTHER, /* for something else, or the recording does not tell */
    WAIT_KINDS,
} WaitKind;

const char *wait_kind_name(WaitKind kind);

/* What follows "waits 2 s" in a sentence: " for a lock", or nothing. */
const char *wait_kind_object(WaitKind kind);

/* Whether a thread that waits so has work that it cannot do. */
static inline bool wait_stalls(WaitKind kind)
{
    return kind <= WAIT_BARRIER;
}

typedef struct {
    int64_t time;
    int64_t count; /* of waits; or of samples, if they are sampled */
    int64_t longest_time;
    Place longest;
} WaitSum;

/* The waits of one kind at one line; without a function, those of one thread. */
typedef struct {
    WaitKind kind;
    Frame caller; /* see wait_caller */
    WaitSum sum;
    IdColumn threads;
} WaitSite;

typedef struct {
    int64_t running;
    int64_t time[WAIT_KINDS];
    int64_t unexplained; /* the part of WAIT_OTHER that has no stack, where other waits have one */
} ThreadWaits;

typedef struct {
    const CallTree *tree;
    MetricId metric; /* under which their stacks are seen; NO_ID if there are only thread states */
    bool is_sampled;
    COLUMN(WaitSite) sites;      /* the longest first */
    COLUMN(ThreadWaits) threads; /* by ThreadId */
    ThreadWaits all;
} WaitTimes;

bool trace_tells_waits(const Trace *trace);

/* Of the tree's selection, whatever its metric. The result needs the tree, and is incomplete after
 * a cancellation. Slow. */
WaitTimes wait_times(const CallTree *tree, const Progress *progress);
void wait_times_free(WaitTimes *waits);

/* The time in which threads ran, or would have but for a stall. */
int64_t wait_work_time(const WaitTimes *waits);

/* To the site's function and line under the waits' metric; without a function, to its thread. */
Lead wait_site_lead(const WaitTimes *waits, const WaitSite *site);

/* 0 if their names differ. */
StringId wait_shared_name(const Trace *trace, const IdColumn *threads);

/* Appends "worker" or "4 worker threads", or "4 threads" if their names differ; and
 * nothing where the profile tells no threads apart. */
void wait_threads_name(Buffer *text, const Trace *trace, const IdColumn *threads);
