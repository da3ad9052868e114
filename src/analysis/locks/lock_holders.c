#include "analysis/locks/lock_holders.h"

#include "analysis/calls/origin.h"
#include "base/alloc.h"
#include "model/task_state.h"

enum { LEAST_SAMPLES = 3, FARTHEST_SAMPLE = 5 * 1000 * 1000, SAMPLES_A_WAIT = 4 };

static const double MOST = 0.6, LEAST_KNOWN = 0.3;

/* Weights by id, in the order in which the ids first came. */
typedef struct {
    IdColumn ids;
    COLUMN(double) weights;
    Map positions;
    double total;
} Tally;

static void tally_add(Tally *tally, uint32_t id, double weight)
{
    const uint32_t at = map_intern(&tally->positions, id, 0, tally->ids.count);
    column_put(&tally->ids, at, id);
    *column_reach(&tally->weights, at) += weight;
}

static bool has_most(const Tally *tally, size_t at)
{
    return tally->weights.at[at] >= MOST * tally->total;
}

/* NO_ID if none has most of the total. */
static uint32_t tally_majority(const Tally *tally)
{
    for (size_t at = 0; at < tally->ids.count; at++)
        if (has_most(tally, at))
            return tally->ids.at[at];
    return NO_ID;
}

static void tally_free(Tally *tally)
{
    column_free(&tally->ids);
    column_free(&tally->weights);
    map_free(&tally->positions);
}

/* ---- What the holder did when a waiter was seen ---- */

typedef struct {
    Holding holding;
    StackId stack; /* EMPTY_STACK if unknown */
} Activity;

static Holding holding_of(Awaited awaited)
{
    switch (awaited) {
    case AWAITS_NOTHING: return HOLDING_UNKNOWN;
    case AWAITS_TIME: return HOLDING_SLEEPS;
    case AWAITS_CPU: return HOLDING_AWAITS_CPU;
    case AWAITS_LOCK: return HOLDING_AWAITS_LOCK;
    case AWAITS_DISK: return HOLDING_AWAITS_DISK;
    case AWAITS_MESSAGE:
    case AWAITS_PEER: return HOLDING_AWAITS_NETWORK;
    case AWAITS_THREAD: return HOLDING_AWAITS_THREAD;
    default: return awaits_work(awaited) ? HOLDING_AWAITS_EVENT : HOLDING_AWAITS_OTHER;
    }
}

/* A short wait means a short hold, outside of which even the nearest sample is likely to fall. */
static StackId running_stack(const Trace *trace, const LockWaiter *waiter, int64_t ts)
{
    const MetricId cpu = trace_metric_that(trace, MEASURES_CPU_TIME);
    const MetricId metric = cpu != NO_ID ? cpu : trace_metric_that(trace, MEASURES_CYCLES);
    const SampleRun *run = metric == NO_ID ? NULL : trace_find_run(trace, metric, waiter->holder);
    if (!run)
        return EMPTY_STACK;
    const Series samples = series_of_run(trace, run, 0);

    const int64_t reach =
        MIN((waiter->wait.end - waiter->wait.start) / SAMPLES_A_WAIT, FARTHEST_SAMPLE);
    const uint32_t row = series_seek(&samples, MAX(ts - reach, waiter->wait.start));
    return row < samples.end && series_start(&samples, row) < MIN(ts + reach, waiter->wait.end)
               ? trace->samples.stack.at[row]
               : EMPTY_STACK;
}

/* The recorder itself may have taken the holder's CPU in order to look, so that counts as running.
 */
static Activity activity_of(LockWaiters *waiters, const LockWaiter *waiter)
{
    const Trace *trace = waiters->profile->trace;
    const Samples *samples = &trace->samples;
    const Series states = series_of_states(trace, waiter->holder);
    const uint32_t state = states.end ? series_at(&states, waiter->seen->ts) : NO_ID;
    const StateClass class =
        state == NO_ID ? STATE_SLEEPING
                       : task_state_class(trace->states.state.at[series_row(&states, state)]);
    const uint32_t wait = lock_waiters_wait_at(waiters, waiter->holder, waiter->seen->ts);
    if (wait == NO_ID || (samples->repeats.count && samples->repeats.at[wait]))
        return (Activity){ class == STATE_RUNNING ? HOLDING_RUNS : HOLDING_UNKNOWN,
                           running_stack(trace, waiter, waiter->seen->ts) };
    const StackId stack = samples->stack.at[wait];
    const StackWait reading = wait_of_stack(&waiters->reader, stack, true);
    const Holding holding = holding_of(reading.awaited);
    /* It cannot wait for what it holds: the lock has changed hands, or the stack is a guess. */
    if (holding == HOLDING_AWAITS_LOCK && class != STATE_RUNNABLE &&
        is_same_line(wait_caller(&waiters->reader, reading), waiter->caller))
        return (Activity){ HOLDING_UNKNOWN, EMPTY_STACK };
    if (class != STATE_RUNNABLE)
        return (Activity){ holding, stack };
    /* It has been given the lock, or another, and has yet to run. */
    if (holding == HOLDING_AWAITS_LOCK)
        return (Activity){ HOLDING_AWAITS_CPU, EMPTY_STACK };
    const bool has_stack = origin_own_frame(waiters->profile, stack).function != NO_ID;
    return (Activity){ samples->weight.at[wait] > FARTHEST_SAMPLE ? HOLDING_AWAITS_CPU
                                                                  : HOLDING_RUNS,
                       has_stack ? stack : running_stack(trace, waiter, samples->ts.at[wait]) };
}

/* The user's functions in a stack, each once, the innermost first. The caller frees them. */
static IdColumn own_functions(const Profile *profile, StackId stack)
{
    const Stacks *stacks = &profile->trace->stacks;
    IdColumn functions = { 0 };
    Map listed = { 0 };
    for (; stack != EMPTY_STACK; stack = stacks->parent.at[stack]) {
        const LocationId location = stacks->location.at[stack];
        if (profile->trace->locations.at[location].flags & (LOCATION_KERNEL | LOCATION_MARK))
            continue;
        for (size_t level = symbols_frame_count(profile->symbols, location); level--;) {
            const FunctionId function = symbols_frame(profile->symbols, location, level).function;
            if (origin_of(profile, function) == ORIGIN_OWN &&
                !symbols_function(profile->symbols, function)->unknown &&
                map_intern(&listed, function, 0, functions.count) == functions.count)
                column_push(&functions, function);
        }
    }
    map_free(&listed);
    return functions;
}

static Tally tally_functions(const Profile *profile, const Tally *stacks)
{
    Tally functions = { 0 };
    for (size_t i = 0; i < stacks->ids.count; i++) {
        IdColumn path = own_functions(profile, stacks->ids.at[i]);
        for (size_t k = 0; k < path.count; k++)
            tally_add(&functions, path.at[k], stacks->weights.at[i]);
        functions.total += path.count ? stacks->weights.at[i] : 0;
        column_free(&path);
    }
    return functions;
}

/* Of the functions that are in most stacks, the innermost two: in the stack that has most of them.
 */
static void find_functions(Lock *lock, const Profile *profile, const Tally *stacks)
{
    Tally functions = tally_functions(profile, stacks);
    for (size_t i = 0, most = 0; i < stacks->ids.count; i++) {
        IdColumn path = own_functions(profile, stacks->ids.at[i]);
        size_t kept = 0;
        for (size_t k = 0; k < path.count; k++)
            if (has_most(&functions, map_get(&functions.positions, path.at[k], 0)))
                path.at[kept++] = path.at[k];
        if (kept > most) {
            most = kept;
            lock->held_in.function = path.at[0];
            lock->held_by = kept > 2 ? path.at[1] : NO_ID;
        }
        column_free(&path);
    }
    tally_free(&functions);
}

/* The line of that function at which most stacks stand, if they call nothing else of the user's. */
static void find_line(Frame *frame, const Profile *profile, const Tally *stacks)
{
    Tally lines = { 0 };
    for (size_t i = 0; i < stacks->ids.count; i++) {
        const Frame own = origin_own_frame(profile, stacks->ids.at[i]);
        lines.total += own.function == NO_ID ? 0 : stacks->weights.at[i];
        if (own.function == NO_ID || own.function != frame->function)
            continue;
        tally_add(&lines, own.line, stacks->weights.at[i]);
        if (has_most(&lines, map_get(&lines.positions, own.line, 0)))
            *frame = own;
    }
    frame->line = tally_majority(&lines) == frame->line ? frame->line : 0;
    tally_free(&lines);
}

/* `holder` is NO_ID for any. */
static void find_activity(Lock *lock, LockWaiters *waiters, const Shares *shares, ThreadId holder)
{
    Tally stacks = { 0 }, holdings = { 0 };
    size_t samples = 0;
    for (const Share *share = shares->at; share < shares->at + shares->count; share++) {
        const LockWaiter *waiter = share->waiter;
        if (waiter->holder == NO_ID || waiter->holder == waiter->seen->thread ||
            (holder != NO_ID && waiter->holder != holder))
            continue;
        const Activity activity = activity_of(waiters, waiter);
        tally_add(&holdings, activity.holding, (double)share->time);
        holdings.total += (double)share->time;
        tally_add(&stacks, activity.stack, (double)share->time);
        samples += activity.stack != EMPTY_STACK;
    }
    const uint32_t starved = map_get(&holdings.positions, HOLDING_AWAITS_CPU, 0);
    lock->starved = starved == NO_ID ? 0 : holdings.weights.at[starved] / holdings.total;
    const uint32_t holding = tally_majority(&holdings);
    lock->holding = holding == NO_ID ? HOLDING_UNKNOWN : holding;
    if (samples >= LEAST_SAMPLES) {
        find_functions(lock, waiters->profile, &stacks);
        find_line(&lock->held_in, waiters->profile, &stacks);
    }
    tally_free(&stacks);
    tally_free(&holdings);
}

void lock_find_holders(Lock *lock, LockWaiters *waiters, const Shares *shares)
{
    Tally holders = { 0 };
    double time = 0, inferred = 0, abandoned = 0, unreleased = 0;
    for (const Share *share = shares->at; share < shares->at + shares->count; share++) {
        const LockWaiter *waiter = share->waiter;
        const double weight = (double)share->time;
        time += weight;
        abandoned += waiter->seen->is_abandoned ? weight : 0;
        unreleased += lock_waiter_still_waits(waiters->profile->trace, waiter) ? weight : 0;
        if (waiter->holder == NO_ID)
            continue;
        tally_add(&holders, waiter->holder, weight);
        holders.total += weight;
        inferred += waiter->is_inferred ? weight : 0;
    }
    lock->held_in.function = lock->held_by = NO_ID;
    lock->is_unreleased = unreleased >= MOST * time;
    if (holders.total >= LEAST_KNOWN * time) {
        const ThreadId holder = tally_majority(&holders);
        if (holder != NO_ID)
            column_push(&lock->holders, holder);
        else
            column_append(&lock->holders, holders.ids.at, holders.ids.count);
        lock->is_inferred = inferred > holders.total / 2;
        find_activity(lock, waiters, shares, holder);
    }
    if (abandoned >= MOST * time) {
        lock->holding = HOLDING_EXITED;
        lock->held_in = (Frame){ .function = NO_ID };
        lock->held_by = NO_ID;
    }
    tally_free(&holders);
}
