#include "analysis/findings/lock_words.h"

#include "analysis/calls/origin.h"
#include "analysis/task_names.h"
#include "base/alloc.h"

enum { MOST_TOLD = 3 /* of the threads in a deadlock */ };

static const double LEAST_ELSEWHERE = 0.1;

/* Frees the buffer. */
static const char *keep(Survey *survey, Buffer *text)
{
    const char *kept = survey_printf(survey, "%s", buffer_string(text));
    buffer_free(text);
    return kept;
}

static const char *threads_words(Survey *survey, const ThreadId *threads, size_t count)
{
    Buffer name = { 0 };
    lock_threads_name(&name, survey->trace, threads, count);
    return keep(survey, &name);
}

/* "`table`", or "the lock at 0x55d0c0". With `noun`, "the lock `table`". */
static const char *lock_words(Survey *survey, const LockWait *seen, bool noun)
{
    Buffer name = { 0 };
    lock_name(&name, survey->trace, seen);
    const char *shown = survey_name(survey, buffer_text(&name));
    buffer_free(&name);
    return seen->name ? survey_printf(survey, "%s`%s`", noun ? "the lock " : "", shown)
                      : survey_printf(survey, "the lock at %s", shown);
}

/* NO_ID where a stack ends inside the library's code for locking, whose name tells nothing. */
static FunctionId waiting_function(const Survey *survey, Frame caller)
{
    return caller.function != NO_ID && origin_of(survey->profile, caller.function) == ORIGIN_OWN
               ? caller.function
               : NO_ID;
}

static bool is_in_parent(const Trace *trace, ThreadId holder, ThreadId waiter)
{
    return holder != NO_ID && task_process(trace, holder) != task_process(trace, waiter);
}

static const char *abandonment_words(Survey *survey, ThreadId holder, ThreadId waiter)
{
    if (holder == NO_ID)
        return "whose holder no longer exists";
    return survey_printf(survey, "which %s held when %s", threads_words(survey, &holder, 1),
                         is_in_parent(survey->trace, holder, waiter) ? "this process was forked"
                                                                     : "it exited");
}

static const char *abandonment_remedy(const Trace *trace, ThreadId holder, ThreadId waiter)
{
    return is_in_parent(trace, holder, waiter)
               ? "take the lock around fork (pthread_atfork), or only call exec after it"
               : "unlock it on every path by which a thread can end";
}

/* ---- Deadlocks ---- */

/* A thread is best known by the function in which it is stuck, unless others are in that too. */
static const char *who(Survey *survey, const WaiterList *core, size_t index, bool is_new)
{
    const LockWaiter *waiter = core->at[index];
    const FunctionId function = waiting_function(survey, waiter->caller);
    bool is_shared = false;
    for (size_t i = 0; i < core->count; i++)
        is_shared |= i != index && core->at[i]->caller.function == function;
    if (function != NO_ID && !is_shared)
        return is_new && core->count < MOST_TOLD ? survey_line(survey, waiter->caller)
                                                 : survey_function(survey, function);
    const char *thread = threads_words(survey, &waiter->seen->thread, 1);
    const bool is_told = index && core->at[index - 1]->caller.function == function;
    return function != NO_ID && is_new && !is_told
               ? survey_printf(survey, "%s in %s", thread, survey_function(survey, function))
               : thread;
}

static bool has_join(const WaiterList *core)
{
    for (size_t i = 0; i < core->count; i++)
        if (core->at[i]->seen->kind == LOCK_THREAD)
            return true;
    return false;
}

/* Naming each holder reads best, but soon outgrows two lines. */
static bool is_told_as_chain(const WaiterList *core)
{
    return has_join(core) || core->count == 1 ||
           (core->count == 2 && core->at[0]->caller.function != core->at[1]->caller.function);
}

static void tell_chain(Survey *survey, const WaiterList *core, Buffer *text)
{
    buffer_printf(text, "%s waits", who(survey, core, 0, true));
    for (size_t i = 0; i < MIN(core->count, MOST_TOLD); i++) {
        const LockWait *seen = core->at[i]->seen;
        const size_t next = (i + 1) % core->count;
        const char *holder = who(survey, core, next, next != 0);
        buffer_printf(text, "%s for ", i ? ", which waits" : "");
        if (seen->kind == LOCK_THREAD)
            buffer_printf(text, "the end of %s", holder);
        else if (core->count == 1)
            buffer_printf(text, "%s, which its own thread already holds",
                          lock_words(survey, seen, true));
        else
            buffer_printf(text, "%s, held by %s", lock_words(survey, seen, false), holder);
    }
    if (core->count > MOST_TOLD)
        buffer_printf(text, ", and so on around %zu threads", core->count);
}

static void tell_waits(Survey *survey, const WaiterList *core, Buffer *text)
{
    const size_t told = MIN(core->count, MOST_TOLD);
    for (size_t i = 0; i < told; i++)
        buffer_printf(text, "%s%s%s for %s",
                      !i                    ? ""
                      : i + 1 < core->count ? ", "
                                            : " and ",
                      who(survey, core, i, true), i ? "" : " waits",
                      lock_words(survey, core->at[i]->seen, core->count == 1));
    if (core->count > told)
        buffer_printf(text, ", and others for %zu more", core->count - told);
}

const char *deadlock_words(Survey *survey, const Deadlock *deadlock)
{
    const WaiterList *core = &deadlock->core;
    const LockWait *first = core->at[0]->seen;
    Buffer text = { 0 };
    buffer_printf(&text,
                  deadlock->kind == DEADLOCK_SUSPECTED ? "Perhaps a deadlock: " : "Deadlock: ");
    const bool is_chain = deadlock->kind == DEADLOCK_CYCLE && is_told_as_chain(core);
    (is_chain ? tell_chain : tell_waits)(survey, core, &text);
    if (deadlock->kind == DEADLOCK_CYCLE && !is_chain)
        buffer_printf(&text, ", each held by the %s", core->count > 2 ? "next" : "other");
    else if (deadlock->kind == DEADLOCK_ABANDONED)
        buffer_printf(&text, ", %s", abandonment_words(survey, first->holder, first->thread));
    else if (deadlock->kind == DEADLOCK_ALL_WAIT && core->count == 2 && !deadlock->behind.count)
        buffer_printf(&text, ", most likely each held by the other");
    else if (deadlock->kind == DEADLOCK_ALL_WAIT)
        buffer_printf(&text, ", and no thread is left to release %s",
                      core->count > 1 ? "them" : "it");
    else if (deadlock->kind == DEADLOCK_SUSPECTED)
        buffer_printf(&text, ", until the recording ends");
    if (deadlock->behind.count)
        buffer_printf(&text, "; %zu more %s stuck", deadlock->behind.count,
                      deadlock->behind.count > 1 ? "threads are" : "thread is");
    return keep(survey, &text);
}

const char *deadlock_remedy(const Trace *trace, const Deadlock *deadlock)
{
    const WaiterList *core = &deadlock->core;
    if (has_join(core))
        return "release the lock before joining the thread";
    if (deadlock->kind == DEADLOCK_ABANDONED)
        return abandonment_remedy(trace, core->at[0]->holder, core->at[0]->seen->thread);
    return core->count > 1 ? "take these locks in the same order everywhere"
                           : "release the lock before taking it again";
}

/* ---- Contention ---- */

static const char *holder_words(Survey *survey, const Lock *lock)
{
    const IdColumn *holders = &lock->holders;

    if (lock->holding == HOLDING_EXITED)
        return survey_printf(
            survey, ", %s",
            abandonment_words(survey, holders->count ? holders->at[0] : NO_ID, lock->seen->thread));
    if (!holders->count)
        return lock->is_unreleased ? ", until the recording ends" : "";
    Buffer text = { 0 };
    buffer_printf(&text, "; %s %s it",
                  lock_is_held_in_turn(lock) ? "they"
                                             : threads_words(survey, holders->at, holders->count),
                  holders->count > 1 ? "take turns to hold" : "holds");
    if (lock->held_in.function != NO_ID)
        buffer_printf(&text, " in %s",
                      lock->held_by == NO_ID ? survey_line(survey, lock->held_in)
                                             : survey_function(survey, lock->held_in.function));
    if (lock->held_by != NO_ID)
        buffer_printf(&text, " (called by %s)", survey_function(survey, lock->held_by));
    if (lock->holding > HOLDING_RUNS)
        buffer_printf(&text, ", %s", holding_words(lock->holding));
    return keep(survey, &text);
}

const char *contention_remedy(const Trace *trace, const Lock *lock)
{
    switch (lock->holding) {
    case HOLDING_UNKNOWN:
    case HOLDING_RUNS: return "hold the lock for less time, or split what it guards";
    case HOLDING_AWAITS_CPU:
        return "run fewer threads than there are free CPUs, or split what the lock guards";
    case HOLDING_AWAITS_LOCK:
        return "take the other lock first, or have that one held for less time";
    case HOLDING_EXITED:
        return abandonment_remedy(trace, lock->holders.count ? lock->holders.at[0] : NO_ID,
                                  lock->seen->thread);
    default: return "release the lock before anything that blocks";
    }
}

/* It never begins with a number of threads, which would run into the finding's own. */
const char *contention_words(Survey *survey, const Lock *lock)
{
    const FunctionId function = waiting_function(survey, lock->sites.at[0].caller);
    double elsewhere = 0;
    for (const LockLine *site = lock->sites.at; site < lock->sites.at + lock->sites.count; site++)
        if (site->caller.function != function && site->caller.function != NO_ID)
            elsewhere += units_share(site->time, lock->time);
    return survey_printf(
        survey, "%s %s %s for %s on %s%s",
        function == NO_ID ? "The program" : survey_function(survey, function),
        function != NO_ID && elsewhere > LEAST_ELSEWHERE ? "and others wait" : "waits",
        units_duration(lock->time).text, lock_words(survey, lock->seen, true),
        threads_words(survey, lock->threads.at, lock->threads.count), holder_words(survey, lock));
}

const char *holding_place_words(Survey *survey, const Lock *lock)
{
    return survey_printf(survey, "%s is where %s is held while others wait for it",
                         survey_line(survey, lock->held_in), lock_words(survey, lock->seen, true));
}
