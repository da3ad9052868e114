/* Deadlocks, and locks that hold up work. They replace what waits.c has said of the same lines. */
#include "analysis/findings/lock_words.h"
#include "base/alloc.h"

enum {
    MOST_FINDINGS = 3,
    LEAST_TIME = 10 * 1000 * 1000,
    LEAST_SIGHTINGS = 3,
    MOST_CHOSEN = 16, /* threads that a lead lists one by one */
};

static const double LEAST_OF_WORK = 0.1, LEAST_OF_ELAPSED = 0.05, MOST_EXCUSED = 0.75;

/* ---- What both kinds do ---- */

/* Of the first `*vague` findings, removes the one on an unnamed lock at that line. */
static void withdraw(Survey *survey, size_t *vague, Frame caller)
{
    Finding *list = survey->findings.list.at;
    for (size_t i = 0; i < *vague; i++) {
        const Lead *lead = &list[i].lead;
        if (strcmp(list[i].kind, wait_kind_name(WAIT_LOCK)) != 0 ||
            lead->function != caller.function || lead->line != caller.line)
            continue;
        lead_free(&list[i].lead);
        memmove(&list[i], &list[i + 1], (--survey->findings.list.count - i) * sizeof *list);
        --*vague;
        return;
    }
}

/* Other threads' waits would dwarf the evidence. */
static void narrow_to(const Trace *trace, const WaitTimes *waits, const IdColumn *threads,
                      Lead *lead)
{
    const StringId name = wait_shared_name(trace, threads);
    size_t namesakes = 0, waiting = 0;
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const ThreadWaits *own = &waits->threads.at[id];
        const bool has_waited =
            own->time[WAIT_IDLE] || own->time[WAIT_TIMER] || own->time[WAIT_LOCK];
        waiting += has_waited;
        namesakes += has_waited && name && trace->threads.at[id].name == name;
    }
    if (!lead->has_code || waiting <= threads->count)
        return;
    if (namesakes && namesakes < waiting)
        selection_add_name(&lead->narrowing, STEP_THREAD, trace_text(trace, name));
    else if (threads->count <= MOST_CHOSEN)
        selection_add_threads(&lead->narrowing, trace, threads->at, threads->count);
}

static double share_of(const WaitTimes *waits, const Lock *lock)
{
    return units_share(lock->time, MAX(wait_work_time(waits), lock->time));
}

static Finding finding_of(const Survey *survey, const WaitTimes *waits, const Lock *lock)
{
    Finding finding = {
        .kind = wait_kind_name(WAIT_LOCK),
        .cost = lock->time,
        .unit = UNIT_NANOSECONDS,
        .share = share_of(waits, lock),
        .lead = lock_lead(waits, lock, 0),
    };
    finding.evidence = finding.lead.has_code ? EVIDENCE_CALLS : EVIDENCE_TIME;
    IdColumn involved = lock_involved(lock);
    narrow_to(survey->trace, waits, involved.count <= MOST_CHOSEN ? &involved : &lock->threads,
              &finding.lead);
    column_free(&involved);
    return finding;
}

/* ---- Deadlocks ---- */

/* Marks the sightings' locks as told. */
static int64_t stuck_time(const Survey *survey, const WaiterList *list, bool *is_told)
{
    int64_t time = 0;
    for (size_t i = 0; i < list->count; i++) {
        const LockWaiter *waiter = list->at[i];
        is_told[waiter->lock] = true;
        time = wrapping_add(
            time, intervals_overlap(scope_thread(&survey->tree->scope, waiter->seen->thread),
                                    waiter->wait.start, waiter->wait.end));
    }
    return time;
}

static void tell_deadlock(Survey *survey, const WaitTimes *waits, const Deadlock *deadlock,
                          bool *is_told)
{
    const WaiterList *core = &deadlock->core;
    Lock all = { .time = wrapping_add(stuck_time(survey, core, is_told),
                                      stuck_time(survey, &deadlock->behind, is_told)) };
    column_push(&all.sites, (LockLine){ .caller = core->at[0]->caller });
    for (size_t i = 0; i < core->count; i++)
        column_push(&all.threads, core->at[i]->seen->thread);
    Finding finding = finding_of(survey, waits, &all);
    finding.kind = "deadlock";
    finding.remedy = deadlock_remedy(survey->trace, deadlock);
    finding.is_fatal = deadlock->kind != DEADLOCK_SUSPECTED;
    survey_add(survey, finding, "%s", deadlock_words(survey, deadlock));
    column_free(&all.sites);
    column_free(&all.threads);
}

static bool is_selected(const Survey *survey, const WaiterList *list)
{
    for (size_t i = 0; i < list->count; i++) {
        const LockWaiter *waiter = list->at[i];
        if (intervals_touch(scope_thread(&survey->tree->scope, waiter->seen->thread),
                            waiter->wait.start, waiter->wait.end))
            return true;
    }
    return false;
}

/* ---- Contention ---- */

static bool matters(const Survey *survey, const WaitTimes *waits, int64_t time)
{
    const Interval bounds = survey->tree->scope.bounds;
    return time >= LEAST_TIME && units_share(time, bounds.end - bounds.start) >= LEAST_OF_ELAPSED &&
           units_share(time, wait_work_time(waits)) >= LEAST_OF_WORK;
}

/* Idle workers may take turns to wait for the next job. */
static bool is_idle_queue(const Lock *lock)
{
    return lock->holding == HOLDING_AWAITS_EVENT &&
           (lock->held_in.function == lock->sites.at[0].caller.function ||
            lock_is_held_in_turn(lock));
}

/* On a machine that is short of CPUs, any lock's holder may lose its own: that counts for less. */
static bool is_contended(const Survey *survey, const WaitTimes *waits, const Lock *lock)
{
    return !is_idle_queue(lock) &&
           matters(survey, waits,
                   (int64_t)((double)lock->time * (1 - MOST_EXCUSED * lock->starved)));
}

static bool leads_to(const Survey *survey, Frame frame)
{
    for (size_t i = 0; i < survey->findings.list.count; i++) {
        const Lead *lead = &survey->findings.list.at[i].lead;
        if (lead->has_code && lead->function == frame.function &&
            (!frame.line || lead->line == frame.line))
            return true;
    }
    return false;
}

static bool has_selected(const Survey *survey, const IdColumn *threads)
{
    for (size_t i = 0; i < threads->count; i++)
        if (scope_thread(&survey->tree->scope, threads->at[i]).count)
            return true;
    return false;
}

/* A lock's finding leads to its waiters, but the fix is where it is held. */
static void tell_holder(Survey *survey, const WaitTimes *waits, const Lock *lock)
{
    const Trace *trace = survey->trace;
    if (lock->held_in.function == NO_ID || leads_to(survey, lock->held_in) ||
        !has_selected(survey, &lock->holders))
        return;
    Finding finding = { .kind = "holder",
                        .cost = lock->time,
                        .unit = UNIT_NANOSECONDS,
                        .share = share_of(waits, lock),
                        .is_aside = true,
                        .evidence = EVIDENCE_CALLS,
                        .lead = lead_to_code(lock->held_in.function, lock->held_in.line) };
    /* Only this metric has the holder's line whether it ran or slept there. */
    const MetricId wall = trace_metric_that(trace, MEASURES_THREAD_TIME);
    if (wall != NO_ID)
        survey_lead_metric(survey, &finding.lead, wall);
    if (lock->holders.count <= MOST_CHOSEN)
        selection_add_threads(&finding.lead.narrowing, trace, lock->holders.at,
                              lock->holders.count);
    survey_add(survey, finding, "%s", holding_place_words(survey, lock));
}

static void tell_lock(Survey *survey, const WaitTimes *waits, const Lock *lock)
{
    Finding finding = finding_of(survey, waits, lock);
    finding.remedy = contention_remedy(survey->trace, lock);
    survey_add(survey, finding, "%s", contention_words(survey, lock));
    tell_holder(survey, waits, lock);
}

/* ---- The rule ---- */

static void tell_deadlocks(Survey *survey, const LockWaiters *waiters, const WaitTimes *waits,
                           bool *is_told)
{
    Deadlocks deadlocks = deadlocks_find(waiters);
    for (size_t i = 0, told = 0; i < deadlocks.count && told < MOST_FINDINGS; i++) {
        const Deadlock *deadlock = &deadlocks.at[i];
        if (is_selected(survey, &deadlock->core) || is_selected(survey, &deadlock->behind)) {
            tell_deadlock(survey, waits, deadlock, is_told);
            told++;
        }
    }
    deadlocks_free(&deadlocks);
}

void locks_rule(Survey *survey)
{
    if (!trace_has_lock_waits(survey->trace))
        return;
    size_t vague = survey->findings.list.count;
    LockWaiters waiters = lock_waiters(survey->profile, survey->progress);
    WaitTimes waits = wait_times(survey->tree, survey->progress);
    bool *is_told = ALLOC(bool, waiters.lock_count);
    tell_deadlocks(survey, &waiters, &waits, is_told);
    Locks locks = locks_of(&waiters, &waits);
    for (size_t i = 0, told = 0; i < locks.count; i++) {
        const Lock *lock = &locks.at[i];
        if (!is_told[lock->number]) {
            if (lock->sightings < LEAST_SIGHTINGS || !matters(survey, &waits, lock->time))
                continue;
            if (is_contended(survey, &waits, lock) && told++ < MOST_FINDINGS)
                tell_lock(survey, &waits, lock);
        }
        for (size_t k = 0; k < lock->sites.count; k++)
            withdraw(survey, &vague, lock->sites.at[k].caller);
    }
    locks_free(&locks);
    free(is_told);
    wait_times_free(&waits);
    lock_waiters_free(&waiters);
}
