#include "analysis/waits/imbalance.h"

#include "analysis/calls/origin.h"
#include "analysis/calls/stack_map.h"
#include "analysis/calls/weigh.h"
#include "analysis/task_names.h"
#include "analysis/waits/wait_stacks.h"
#include "base/alloc.h"
#include "base/sort.h"

/* A thread is judged by this many of its samples, evenly spread. */
enum { PROBES = 64, LEAST_SAMPLES = 30, MOST_THREADS = 1024 };

/* Its peers have at most two thirds of a straggler's work; with next to none they are just idle. */
static const double MOST_USUAL = 2.0 / 3, LEAST_USUAL = 0.02;

typedef struct {
    const CallTree *tree;
    const Trace *trace;
    MetricId cpu, off_cpu;
    WaitReader reader;
} Probing;

typedef struct {
    ThreadId thread;
    FunctionId entry, function; /* of the user's: where it began, and where it works most */
    int64_t work, samples;
    int64_t start, end;
    bool at_barrier;
} Worker;

typedef COLUMN(Worker) Workers;

/* The selected rows of a thread's samples, from the first interval to the last. */
static SampleRun rows_of(const Probing *self, MetricId metric, ThreadId thread)
{
    const SampleRun *run = metric == NO_ID ? NULL : trace_find_run(self->trace, metric, thread);
    const Intervals intervals = scope_thread(&self->tree->scope, thread);
    if (!run || !intervals.count)
        return (SampleRun){ 0 };
    const int64_t *ts = self->trace->samples.ts.at;
    const size_t end = run->first + run->count;
    const size_t first = sort_lower_bound(ts, run->first, end, intervals.at[0].start);
    const size_t last = sort_lower_bound(ts, first, end, intervals.at[intervals.count - 1].end);
    return (SampleRun){ metric, thread, (uint32_t)first, (uint32_t)(last - first) };
}

static bool ever_awaits(Probing *self, ThreadId thread, Awaited awaited)
{
    const SampleRun rows = rows_of(self, self->off_cpu, thread);
    const uint32_t stride = 1 + rows.count / (16 * PROBES);
    for (uint32_t left = rows.count; left; left -= MIN(left, stride)) {
        const StackId stack = self->trace->samples.stack.at[rows.first + left - 1];
        if (wait_of_stack(&self->reader, stack, true).awaited == awaited)
            return true;
    }
    return false;
}

static FunctionId commonest(const FunctionId *functions, size_t count)
{
    FunctionId best = NO_ID;
    for (size_t i = 0, most = 0; i < count; i++) {
        size_t same = 0;
        for (size_t j = i; j < count; j++)
            same += functions[j] == functions[i];
        best = same > most ? functions[i] : best;
        most = MAX(most, same);
    }
    return best;
}

static FunctionId entry_of(const Profile *profile, StackId stack)
{
    const Stacks *stacks = &profile->trace->stacks;
    FunctionId entry = NO_ID;
    for (; stack != EMPTY_STACK; stack = stacks->parent.at[stack]) {
        const FunctionId function =
            symbols_function_of(profile->symbols, stacks->location.at[stack]);
        entry = origin_of(profile, function) == ORIGIN_OWN ? function : entry;
    }
    return entry;
}

/* Spinning at a barrier takes CPU time, but is no work. */
static Worker probe(Probing *self, SampleRun rows, Weight weight)
{
    const Samples *samples = &self->trace->samples;
    const size_t probes = MIN(rows.count, PROBES);
    FunctionId functions[PROBES];
    size_t working = 0;
    for (size_t i = 0; i < probes; i++) {
        const StackId stack = samples->stack.at[rows.first + i * rows.count / probes];
        if (wait_of_stack(&self->reader, stack, true).awaited != AWAITS_BARRIER)
            functions[working++] = origin_own_frame(self->tree->profile, stack).function;
    }
    return (Worker){
        .thread = rows.thread,
        .entry = entry_of(self->tree->profile, samples->stack.at[rows.first + rows.count / 2]),
        .function = commonest(functions, working),
        .work = weight.value / (int64_t)probes * (int64_t)working,
        .samples = weight.count,
        .start = samples->ts.at[rows.first],
        .end = samples->ts.at[rows.first + rows.count - 1],
        .at_barrier = working < probes || ever_awaits(self, rows.thread, AWAITS_BARRIER),
    };
}

static Workers find_workers(Probing *self, const Progress *progress)
{
    const CallTree *tree = self->tree;
    Weights weights = weigh_threads(
        &(Scan){ &tree->scope, self->cpu, &tree->map->dropped, tree->profile->jobs, progress });
    int64_t most = 0;
    for (ThreadId id = 0; id < self->trace->threads.count; id++)
        most = MAX(most, weights.at[id].value);
    Workers workers = { 0 };
    for (ThreadId id = 0; id < self->trace->threads.count && workers.count < MOST_THREADS; id++) {
        const SampleRun rows = rows_of(self, self->cpu, id);
        if (rows.count && (double)weights.at[id].value > LEAST_USUAL * (double)most)
            column_push(&workers, probe(self, rows, weights.at[id]));
    }
    column_free(&weights);
    return workers;
}

static bool is_joined(Probing *self, ProcessId process)
{
    for (ThreadId id = 0; id < self->trace->threads.count; id++)
        if (task_process(self->trace, id) == process && ever_awaits(self, id, AWAITS_THREAD))
            return true;
    return false;
}

/* It does the same, and either meets the other at barriers, or starts with it and ends sooner. */
static bool is_peer(const Trace *trace, const Worker *worker, const Worker *of)
{
    if (worker == of || worker->function != of->function)
        return false;
    return worker->at_barrier ||
           (worker->entry == of->entry &&
            task_process(trace, worker->thread) == task_process(trace, of->thread) &&
            llabs(worker->start - of->start) < (of->end - of->start) / 10);
}

static Imbalance compare_with_peers(Probing *self, const Workers *workers, const Worker *slowest)
{
    Imbalance found = { .thread = slowest->thread,
                        .own = slowest->work,
                        .is_joined = true,
                        .function = slowest->function,
                        .samples = slowest->samples };
    int64_t last_end = slowest->start;
    for (size_t i = 0; i < workers->count; i++) {
        const Worker *worker = &workers->at[i];
        if (!is_peer(self->trace, worker, slowest))
            continue;
        found.peers++;
        found.usual += worker->work;
        found.is_joined &= !worker->at_barrier;
        last_end = MAX(last_end, worker->end);
    }
    if (!found.peers)
        return found;
    found.usual /= (int64_t)found.peers;
    const bool is_awaited =
        !found.is_joined || (slowest->end - last_end > (slowest->end - slowest->start) / 10 &&
                             is_joined(self, task_process(self->trace, slowest->thread)));
    return is_awaited && (double)found.usual <= MOST_USUAL * (double)found.own ? found
                                                                               : (Imbalance){ 0 };
}

Imbalance imbalance_of_threads(const CallTree *tree, MetricId metric, const Progress *progress)
{
    const Trace *trace = tree->profile->trace;
    if (!trace->facts.has_time || trace->metrics.at[metric].run_count < 2)
        return (Imbalance){ 0 };
    Probing self = { tree, trace, metric, trace_metric_that(trace, MEASURES_OFF_CPU_TIME),
                     wait_reader_new(tree->profile) };
    Workers workers = find_workers(&self, progress);
    const Worker *slowest = NULL;
    for (size_t i = 0; i < workers.count; i++)
        if (!slowest || workers.at[i].work > slowest->work)
            slowest = &workers.at[i];
    Imbalance found = { 0 };
    if (slowest && slowest->samples >= LEAST_SAMPLES && slowest->function != NO_ID &&
        !symbols_function(tree->profile->symbols, slowest->function)->unknown)
        found = compare_with_peers(&self, &workers, slowest);
    column_free(&workers);
    wait_reader_free(&self.reader);
    return found;
}

/* ---- Ranks ---- */

typedef struct {
    int64_t time, calls, longest_time;
    SliceId longest;
} Rank;

static void add_collective(const Scope *scope, SliceId slice, Rank *ranks)
{
    const Trace *trace = scope->trace;
    const SliceId parent = trace->slices.parent.at[slice];
    const TrackId track = trace->slices.track.at[slice];
    const ProcessId process = trace_track_process(trace, track);
    const int64_t time = intervals_overlap(scope_track(scope, track), trace->slices.ts.at[slice],
                                           trace_slice_end(trace, slice));
    if (!time || process == NO_ID ||
        (parent != NO_ID && trace_slice_role(trace, parent) == SLICE_COLLECTIVE))
        return;
    Rank *rank = &ranks[process];
    rank->time = wrapping_add(rank->time, time);
    rank->calls++;
    if (time > rank->longest_time) {
        rank->longest_time = time;
        rank->longest = slice;
    }
}

static Rank *sum_collectives(const Scope *scope)
{
    const Trace *trace = scope->trace;
    uint8_t *names = ALLOC(uint8_t, trace_string_count(trace));
    for (size_t i = 0; i < trace->meanings.count; i++)
        if (trace->meanings.at[i].role == SLICE_COLLECTIVE && trace->meanings.at[i].name != NO_ID)
            names[trace->meanings.at[i].name] = true;
    Rank *ranks = ALLOC(Rank, trace->processes.count);
    for (SliceId slice = 0; slice < trace->slices.ts.count; slice++)
        if (names[trace->slices.name.at[slice]] &&
            trace_slice_role(trace, slice) == SLICE_COLLECTIVE)
            add_collective(scope, slice, ranks);
    free(names);
    return ranks;
}

Imbalance imbalance_of_ranks(const Scope *scope)
{
    const Trace *trace = scope->trace;
    if (!trace_may_have(trace, SLICE_COLLECTIVE))
        return (Imbalance){ 0 };
    Rank *ranks = sum_collectives(scope);
    const Rank *end = ranks + trace->processes.count, *last = NULL, *first = NULL;
    for (const Rank *rank = ranks; rank < end; rank++)
        if (rank->calls && (!last || rank->time < last->time))
            last = rank;
    Imbalance found = { 0 };
    /* A rank with a different number of calls was traced for longer, or is in another group. */
    for (const Rank *rank = ranks; last && rank < end; rank++) {
        if (rank == last || !rank->calls || llabs(rank->calls - last->calls) > last->calls / 10)
            continue;
        found.peers++;
        found.usual = wrapping_add(found.usual, rank->time);
        first = !first || rank->longest_time > first->longest_time ? rank : first;
    }
    if (first) {
        found.thread = place_thread(trace, place_of(PLACE_SLICE, last->longest));
        found.own = last->time;
        found.usual /= (int64_t)found.peers;
        found.longest = first->longest;
    }
    free(ranks);
    return first && found.thread != NO_ID && (double)found.own <= MOST_USUAL * (double)found.usual
               ? found
               : (Imbalance){ 0 };
}
