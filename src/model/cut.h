/* Which events to keep of a trace that is too large to be wanted whole. The trace's bounds stay
 * those of all events. */
#pragma once

#include "model/trace.h"

typedef struct {
    int64_t start, end;   /* inclusive; what overlaps this is kept whole */
    IntColumn pids, tids; /* none means all */
} Cut;

/* `process` may be NO_ID. */
bool cut_keeps_process(const Cut *cut, const Trace *trace, ProcessId process);
bool cut_keeps_thread(const Cut *cut, const Trace *trace, ThreadId thread);

static inline bool cut_keeps_time(const Cut *cut, int64_t ts, int64_t dur)
{
    return ts == NO_NUMBER ||
           (ts <= cut->end && (dur == UNFINISHED || ts >= cut->start || dur >= cut->start - ts));
}

/* Lets a reader drop events before they take any room. The times of a cut count from the trace's
 * start, which can move back until the last event has been read. So what seems late is late, but
 * what seems early may turn out not to be, and then the input must be read again. */
typedef struct {
    Cut cut;              /* from the trace's start */
    int64_t origin;       /* the earliest time so far; at first TIME_LIMIT, unless it is known */
    bool drops_early;     /* the input can be read again */
    int64_t latest_early; /* the latest end of what was dropped as early; at first -TIME_LIMIT */
} Sieve;

/* Whether to keep an event, whose times must be within TIME_LIMIT. It widens the bounds of the
 * trace either way. */
bool sieve_passes(Sieve *sieve, Trace *trace, ThreadId thread, int64_t ts, int64_t dur);

/* The remedy for a trace past a limit. */
#define CUT_ADVICE "load a part with --cut and --time, --pid or --tid"
