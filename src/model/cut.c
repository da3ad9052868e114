#include "model/cut.h"

#include "base/alloc.h"

/* The start may move back by this part of the time before the cut without a second reading. */
enum { EARLY_MARGIN = 16 };

static bool is_listed(const IntColumn *numbers, int64_t number)
{
    for (size_t i = 0; i < numbers->count; i++)
        if (numbers->at[i] == number)
            return true;
    return !numbers->count;
}

bool cut_keeps_process(const Cut *cut, const Trace *trace, ProcessId process)
{
    return is_listed(&cut->pids, process == NO_ID ? NO_NUMBER : trace->processes.at[process].pid);
}

bool cut_keeps_thread(const Cut *cut, const Trace *trace, ThreadId thread)
{
    const Thread *known = &trace->threads.at[thread];
    return cut_keeps_process(cut, trace, known->process) && is_listed(&cut->tids, known->tid);
}

bool sieve_passes(Sieve *sieve, Trace *trace, ThreadId thread, int64_t ts, int64_t dur)
{
    const int64_t end = ts + MAX(dur, 0);
    facts_include_time(&trace->facts, ts, end);
    sieve->origin = MIN(sieve->origin, ts);

    const Cut *cut = &sieve->cut;
    if (ts - sieve->origin > cut->end || !cut_keeps_thread(cut, trace, thread))
        return false;
    if (!sieve->drops_early || dur == UNFINISHED ||
        end - sieve->origin >= cut->start - cut->start / EARLY_MARGIN)
        return true;
    sieve->latest_early = MAX(sieve->latest_early, end);
    return false;
}
