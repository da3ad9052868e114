#include "analysis/locks/lock_waiters.h"

#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/sort.h"
#include "model/task_state.h"

enum {
    NEIGHBOURS = 16, /* waits, among which one with a lock's stack is sought */
    WAKE_LATENCY =
        2 * 1000 * 1000, /* from a release until its waiter runs, unless CPUs are scarce */
    LONG_WAIT = 10 * 1000 * 1000,
    MOST_SUSPECTS = 256,
};

bool trace_has_lock_waits(const Trace *trace)
{
    for (size_t i = 0; i < trace->lock_waits.count; i++)
        if (trace->lock_waits.at[i].kind != LOCK_THREAD)
            return true;
    return false;
}

static Series waits_of(const LockWaiters *self, ThreadId thread)
{
    const Trace *trace = self->profile->trace;
    const SampleRun *run =
        self->off_cpu == NO_ID ? NULL : trace_find_run(trace, self->off_cpu, thread);
    return run ? series_of_run(trace, run, 0) : (Series){ 0 };
}

static Interval time_of(const Trace *trace, uint32_t sample)
{
    const int64_t ts = trace->samples.ts.at[sample];
    return (Interval){ ts, ts + MIN(MAX(trace->samples.weight.at[sample], 0), TIME_LIMIT) };
}

uint32_t lock_waiters_wait_at(const LockWaiters *waiters, ThreadId thread, int64_t ts)
{
    const Series waits = waits_of(waiters, thread);
    const uint32_t next = waits.end ? series_seek(&waits, ts + 1) : 0;
    return next > waits.first && time_of(waits.trace, next - 1).end >= ts ? next - 1 : NO_ID;
}

void lock_waiters_free(LockWaiters *waiters)
{
    wait_reader_free(&waiters->reader);
    column_free(&waiters->list);
}

bool lock_waiter_still_waits(const Trace *trace, const LockWaiter *waiter)
{
    const Series states = series_of_states(trace, waiter->seen->thread);
    return waiter->sample != NO_ID &&
           (!states.end || series_seek(&states, waiter->seen->ts + 1) == states.end);
}

/* ---- Where it waits ---- */

static StackWait read_sample(LockWaiters *self, uint32_t sample)
{
    return wait_of_stack(&self->reader, self->profile->trace->samples.stack.at[sample], true);
}

/* Where waits come thick and fast, only some have a stack, and many share a sample. */
static uint32_t nearest_lock_wait(LockWaiters *self, const LockWait *seen)
{
    const Series waits = waits_of(self, seen->thread);
    const uint32_t next = waits.end ? series_seek(&waits, seen->ts) : 0;
    for (uint32_t step = 0; step < NEIGHBOURS; step++) {
        const uint32_t row = step % 2 ? next + step / 2 : next - 1 - step / 2;
        if (row >= waits.first && row < waits.end &&
            llabs(series_start(&waits, row) - seen->ts) <= seen->period &&
            read_sample(self, row).awaited == AWAITS_LOCK)
            return row;
    }
    return NO_ID;
}

/* A lock that names its holder is one whatever the stack says, as inside a wait on a condition. */
static bool fits(const LockWait *seen, Awaited awaited)
{
    return awaited == AWAITS_LOCK ||
           (seen->kind != LOCK_UNCERTAIN &&
            (awaited == AWAITS_NOTHING || awaited == AWAITS_EVENT || awaited == AWAITS_THREAD));
}

static bool place_waiter(LockWaiters *self, LockWaiter *waiter)
{
    const Trace *trace = self->profile->trace;
    const LockWait *seen = waiter->seen;
    uint32_t sample = lock_waiters_wait_at(self, seen->thread, seen->ts);
    const bool is_own = sample != NO_ID && fits(seen, read_sample(self, sample).awaited);
    const bool is_sum =
        sample != NO_ID && trace->samples.repeats.count && trace->samples.repeats.at[sample];
    if (is_own && !is_sum) {
        waiter->sample = sample;
        waiter->wait = time_of(trace, sample);
    } else if (!is_own) {
        const bool is_long =
            sample != NO_ID && !is_sum && trace->samples.weight.at[sample] > seen->period;
        sample = is_long ? NO_ID : nearest_lock_wait(self, seen);
    }
    if (sample != NO_ID)
        waiter->caller = wait_caller(&self->reader, read_sample(self, sample));
    return sample != NO_ID || seen->kind != LOCK_UNCERTAIN;
}

/* The rows of one wait share out its time. A wait that is shorter than the period is seen only by
 * chance, and stands for all that were not. */
static void share_out(LockWaiter *waiter, LockWaiter *earlier)
{
    const LockWait *seen = waiter->seen;
    if (earlier && waiter->sample != NO_ID && earlier->sample == waiter->sample) {
        earlier->part = (Interval){ MAX(earlier->part.start, earlier->wait.start), seen->ts };
        waiter->part = (Interval){ seen->ts, waiter->wait.end };
    } else {
        waiter->part = waiter->wait;
        waiter->part.start = MIN(waiter->wait.start, waiter->wait.end - seen->period);
    }
}

/* ---- Who holds a lock that does not say ---- */

static ThreadId waker_of(const Trace *trace, const LockWaiter *waiter)
{
    const Series states = series_of_states(trace, waiter->seen->thread);
    const uint32_t next = states.end ? series_seek(&states, waiter->seen->ts) : 0;
    if (next == states.end)
        return NO_ID;
    const uint32_t row = series_row(&states, next);
    const TaskState state = trace->states.state.at[row];
    return task_state_class(state) == STATE_RUNNABLE && !(state & TASK_FROM_INTERRUPT)
               ? trace->states.detail.at[row]
               : NO_ID;
}

static bool ran_during(const Trace *trace, ThreadId thread, Interval time)
{
    const Series states = series_of_states(trace, thread);
    for (uint32_t at = states.end ? series_seek(&states, time.end) : 0;
         at > states.first && series_end(&states, at - 1) > time.start; at--)
        if (task_state_class(trace->states.state.at[series_row(&states, at - 1)]) == STATE_RUNNING)
            return true;
    return false;
}

/* The holder had to run to release the lock. One that then waits for a lock itself has only joined
 * the queue. */
static ThreadId only_runner(LockWaiters *self, const LockWaiter *waiter)
{
    const Trace *trace = self->profile->trace;
    const ThreadId own = waiter->seen->thread;
    const Interval time = { MAX(waiter->seen->ts, waiter->wait.end - WAKE_LATENCY),
                            waiter->wait.end };
    ThreadId found = NO_ID;
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        if (id == own || task_process(trace, id) != task_process(trace, own) ||
            !ran_during(trace, id, time))
            continue;
        const uint32_t next = lock_waiters_wait_at(self, id, time.end);
        if (next != NO_ID && read_sample(self, next).awaited == AWAITS_LOCK)
            continue;
        if (found != NO_ID)
            return NO_ID;
        found = id;
    }
    return found;
}

/* Idle workers may queue for a lock, whose holder waits for the next job in the same function. */
static ThreadId only_idler(LockWaiters *self, const LockWaiter *waiter)
{
    const Trace *trace = self->profile->trace;
    const ProcessId process = task_process(trace, waiter->seen->thread);
    ThreadId found = NO_ID;
    for (ThreadId id = 0; id < trace->threads.count && waiter->caller.function != NO_ID; id++) {
        const uint32_t sample = task_process(trace, id) == process
                                    ? lock_waiters_wait_at(self, id, waiter->seen->ts)
                                    : NO_ID;
        if (sample == NO_ID)
            continue;
        const StackWait wait = read_sample(self, sample);
        if (!awaits_work(wait.awaited) ||
            wait_caller(&self->reader, wait).function != waiter->caller.function)
            continue;
        if (found != NO_ID)
            return NO_ID;
        found = id;
    }
    return found;
}

static ThreadId holder_of(LockWaiters *self, const LockWaiter *waiter)
{
    const Trace *trace = self->profile->trace;
    const bool is_over = !lock_waiter_still_waits(trace, waiter);
    const ThreadId waker = is_over ? waker_of(trace, waiter) : NO_ID;
    if (waker != NO_ID)
        return task_process(trace, waker) == task_process(trace, waiter->seen->thread) ? waker
                                                                                       : NO_ID;
    if (trace->threads.count > MOST_SUSPECTS)
        return NO_ID;
    const bool is_long = waiter->wait.end - waiter->wait.start > LONG_WAIT;
    const ThreadId idler = is_long ? only_idler(self, waiter) : NO_ID;
    return idler == NO_ID && is_over ? only_runner(self, waiter) : idler;
}

/* In a queue each waiter is woken by the one before it. So the blame for all goes to whoever woke
 * the first: of the waits for a lock that were going on at a time, the one that ended soonest. */
static void infer_holders(LockWaiters *self)
{
    IdColumn ends = { 0 };
    for (uint32_t i = 0; i < self->list.count; i++)
        if (self->list.at[i].seen->kind == LOCK_UNCERTAIN && self->list.at[i].sample != NO_ID)
            column_push(&ends, i);
    const LockWaiter *list = self->list.at;
    SORT_BY(&ends, i, -list[ends.at[i]].seen->ts, 1);
    SORT_BY(&ends, i, list[ends.at[i]].wait.end, 1);
    SORT_BY(&ends, i, list[ends.at[i]].lock, 1);

    Map holders = { 0 };
    for (size_t i = 0; i < ends.count; i++) {
        LockWaiter *waiter = &self->list.at[ends.at[i]];
        size_t first = 0;
        BISECT(first, i,
               list[ends.at[first]].lock < waiter->lock ||
                   list[ends.at[first]].wait.end <= waiter->seen->ts);
        if (map_get(&holders, first, 0) == NO_ID)
            map_put(&holders, first, 0, holder_of(self, &list[ends.at[first]]) + 1);
        waiter->holder = map_get(&holders, first, 0) - 1;
        waiter->holder = waiter->holder == waiter->seen->thread ? NO_ID : waiter->holder;
        waiter->is_inferred = waiter->holder != NO_ID;
    }
    map_free(&holders);
    column_free(&ends);
}

LockWaiters lock_waiters(const Profile *profile, const Progress *progress)
{
    const Trace *trace = profile->trace;
    LockWaiters self = { profile, trace_metric_that(trace, MEASURES_OFF_CPU_TIME),
                         .reader = wait_reader_new(profile) };
    Map locks = { 0 }, latest = { 0 };
    for (size_t i = 0; i < trace->lock_waits.count && !progress_cancelled(progress); i++) {
        const LockWait *seen = &trace->lock_waits.at[i];
        LockWaiter waiter = { seen, .sample = NO_ID, .wait = { seen->ts, seen->ts },
                              .caller.function = NO_ID, .holder = seen->holder };
        if (!place_waiter(&self, &waiter))
            continue;
        /* Forked processes have their variables, and what memory they share, at one address. */
        const ProcessId process = task_process(trace, seen->thread);
        const bool may_be_shared = !seen->is_abandoned && seen->holder != NO_ID &&
                                   task_process(trace, seen->holder) != process;
        waiter.lock = map_intern(&locks, (uint64_t)seen->address, may_be_shared ? NO_ID : process,
                                 locks.used);
        const uint32_t earlier = map_get(&latest, seen->thread, 0);
        share_out(&waiter, earlier == NO_ID ? NULL : &self.list.at[earlier]);
        map_put(&latest, seen->thread, 0, (uint32_t)self.list.count);
        column_push(&self.list, waiter);
    }
    self.lock_count = locks.used;
    map_free(&locks);
    map_free(&latest);
    infer_holders(&self);
    return self;
}
