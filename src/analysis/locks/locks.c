#include "analysis/locks/locks.h"

#include <inttypes.h>

#include "analysis/calls/stack_map.h"
#include "analysis/calls/weigh.h"
#include "analysis/locks/lock_holders.h"
#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/sort.h"

static int64_t selected_time(const CallTree *tree, const LockWaiter *waiter)
{
    const Scope *scope = &tree->scope;
    const uint32_t sample = waiter->sample;
    if (waiter->seen->kind == LOCK_THREAD ||
        (sample != NO_ID &&
         (!scope_has_sample(scope, sample) ||
          stack_is_dropped(&tree->map->dropped, scope->trace->samples.stack.at[sample]))))
        return 0;
    return intervals_overlap(scope_thread(scope, waiter->seen->thread), waiter->part.start,
                             waiter->part.end);
}

static bool find_thread(const IdColumn *threads, ThreadId thread, size_t *position)
{
    size_t at = 0;
    BISECT(at, threads->count, threads->at[at] < thread);
    *position = at;
    return at < threads->count && threads->at[at] == thread;
}

static void add_thread(IdColumn *threads, ThreadId thread)
{
    size_t at;
    if (find_thread(threads, thread, &at))
        return;
    column_push(threads, thread);
    memmove(&threads->at[at + 1], &threads->at[at], (threads->count - 1 - at) * sizeof thread);
    threads->at[at] = thread;
}

static void add_waiter(Lock *lock, const LockWaiter *waiter, int64_t time)
{
    size_t site = 0;
    while (site < lock->sites.count && !is_same_line(lock->sites.at[site].caller, waiter->caller))
        site++;
    if (site == lock->sites.count)
        column_push(&lock->sites, (LockLine){ .caller = waiter->caller });
    lock->sites.at[site].time = wrapping_add(lock->sites.at[site].time, time);
    lock->sites.at[site].sightings++;
    add_thread(&lock->sites.at[site].threads, waiter->seen->thread);
    add_thread(&lock->threads, waiter->seen->thread);
    lock->seen = lock->seen ? lock->seen : waiter->seen;
    lock->number = waiter->lock;
    lock->sightings++;
}

/* Sightings only estimate short waits, but the scheduler has measured how long each line waited.
 * Where the two are far apart, many of its waits had no stack, or were for another kind of lock. */
static void match_measured_time(const Locks *locks, const WaitSite *measured)
{
    COLUMN(LockLine *) same = { 0 };
    double estimate = 0;
    for (size_t i = 0; i < locks->count; i++) {
        for (size_t k = 0; k < locks->at[i].sites.count; k++) {
            LockLine *site = &locks->at[i].sites.at[k];
            if (is_same_line(site->caller, measured->caller)) {
                column_push(&same, site);
                estimate += (double)site->time;
            }
        }
    }
    const double factor = (double)measured->sum.time / MAX(estimate, 1);
    for (size_t i = 0; i < same.count && factor > 0.5 && factor < 2; i++)
        same.at[i]->time = (int64_t)((double)same.at[i]->time * factor + 0.5);
    column_free(&same);
}

static void sum_up(Locks *locks, const WaitTimes *waits)
{
    for (size_t i = 0; i < waits->sites.count; i++)
        if (waits->sites.at[i].kind == WAIT_LOCK && waits->sites.at[i].caller.function != NO_ID)
            match_measured_time(locks, &waits->sites.at[i]);
    for (size_t i = 0; i < locks->count; i++) {
        Lock *lock = &locks->at[i];
        SORT_BY(&lock->sites, k,
                lock->sites.at[k].caller.function == NO_ID ? 0 : -lock->sites.at[k].time, 1);
        for (size_t k = 0; k < lock->sites.count; k++)
            lock->time = wrapping_add(lock->time, lock->sites.at[k].time);
    }
    SORT_BY(locks, i, -locks->at[i].time, 1);
}

Locks locks_of(LockWaiters *waiters, const WaitTimes *waits)
{
    Locks locks = { 0 };
    COLUMN(Shares) shares = { 0 };
    Map positions = { 0 };
    for (size_t i = 0; i < waiters->list.count; i++) {
        const LockWaiter *waiter = &waiters->list.at[i];
        const int64_t time = selected_time(waits->tree, waiter);
        if (time <= 0)
            continue;
        const uint32_t at = map_intern(&positions, waiter->lock, 0, locks.count);
        Lock *lock = column_reach(&locks, at);
        add_waiter(lock, waiter, time);
        Shares *own = column_reach(&shares, at);
        column_push(own, (Share){ waiter, time });
    }
    for (size_t i = 0; i < locks.count; i++) {
        lock_find_holders(&locks.at[i], waiters, &shares.at[i]);
        column_free(&shares.at[i]);
    }
    sum_up(&locks, waits);
    column_free(&shares);
    map_free(&positions);
    return locks;
}

void locks_free(Locks *locks)
{
    for (size_t i = 0; i < locks->count; i++) {
        for (size_t k = 0; k < locks->at[i].sites.count; k++)
            column_free(&locks->at[i].sites.at[k].threads);
        column_free(&locks->at[i].threads);
        column_free(&locks->at[i].sites);
        column_free(&locks->at[i].holders);
    }
    column_free(locks);
}

bool lock_is_held_in_turn(const Lock *lock)
{
    size_t position;
    for (size_t i = 0; i < lock->holders.count; i++)
        if (!find_thread(&lock->threads, lock->holders.at[i], &position))
            return false;
    return lock->holders.count > 1;
}

IdColumn lock_involved(const Lock *lock)
{
    IdColumn threads = { 0 };
    for (size_t i = 0; i < lock->threads.count; i++)
        add_thread(&threads, lock->threads.at[i]);
    for (size_t i = 0; i < lock->holders.count; i++)
        add_thread(&threads, lock->holders.at[i]);
    return threads;
}

Lead lock_lead(const WaitTimes *waits, const Lock *lock, size_t site)
{
    return wait_site_lead(waits, &(WaitSite){ .kind = WAIT_LOCK,
                                              .caller = lock->sites.at[site].caller,
                                              .threads = lock->threads });
}

/* ---- Words ---- */

const char *holding_words(Holding holding)
{
    static const char *const words[HOLDINGS] = {
        [HOLDING_UNKNOWN] = "",
        [HOLDING_RUNS] = "running",
        [HOLDING_SLEEPS] = "asleep",
        [HOLDING_AWAITS_DISK] = "waiting for the disk",
        [HOLDING_AWAITS_NETWORK] = "waiting for the network",
        [HOLDING_AWAITS_LOCK] = "waiting for another lock",
        [HOLDING_AWAITS_THREAD] = "waiting for a thread to end",
        [HOLDING_AWAITS_CPU] = "waiting for a CPU",
        [HOLDING_AWAITS_EVENT] = "waiting for an event",
        [HOLDING_AWAITS_OTHER] = "waiting",
        [HOLDING_EXITED] = "gone",
    };
    return words[holding];
}

void lock_name(Buffer *text, const Trace *trace, const LockWait *seen)
{
    if (seen->name)
        buffer_add(text, trace_text(trace, seen->name));
    else
        buffer_printf(text, "0x%" PRIx64, (uint64_t)seen->address);
}

static void name_thread(Buffer *text, const Trace *trace, ThreadId id)
{
    const Thread *thread = &trace->threads.at[id];
    bool has_namesake = false, has_main_name = false, is_among_processes = false;
    for (ThreadId other = 0; other < trace->threads.count; other++) {
        if (other == id || trace->threads.at[other].name != thread->name)
            continue;
        const bool is_sibling = task_process(trace, other) == thread->process;
        has_namesake = true;
        has_main_name |= is_sibling && task_is_main_thread(trace, other);
        is_among_processes |= !is_sibling;
    }
    if (task_is_main_thread(trace, id) && !is_among_processes)
        buffer_printf(text, "the main thread");
    else if (has_main_name)
        buffer_printf(text, "thread %" PRId64, thread->tid);
    else
        task_name_thread(text, trace, id, has_namesake);
}

void lock_threads_name(Buffer *text, const Trace *trace, const ThreadId *threads, size_t count)
{
    IdColumn list = { 0 };
    column_append(&list, threads, count);
    if (count == 1)
        name_thread(text, trace, threads[0]);
    else if (count)
        wait_threads_name(text, trace, &list);
    column_free(&list);
}
