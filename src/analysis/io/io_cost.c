/* The elapsed time is a union, which needs the calls in order but not their arguments. Blame is a
 * sum, which all cores can make. */
#include "analysis/io/io_cost.h"

#include "analysis/io/io_survey.h"
#include "base/alloc.h"
#include "base/numbers.h"
#include "base/workers.h"
#include "model/units.h"

enum { CHUNK = 1 << 14, RECENT_NAMES = 1 << 12 };

typedef struct {
    const SliceChoice *choice;
    const Progress *progress;
    Intervals compute;
    struct Blame *blames; /* by worker */
} Job;

/* ---- Elapsed time ---- */

static bool is_chosen_call(const SliceChoice *choice, SliceId slice)
{
    return trace_slice_role(choice->trace, slice) == SLICE_IO_CALL &&
           slice_choice_has(choice, slice);
}

static bool is_chosen_sum(const SliceChoice *choice, const CallSum *sum)
{
    return !choice->stacks.count &&
           trace_role(choice->trace, sum->category, sum->name) == SLICE_IO_CALL &&
           intervals_touch(scope_thread(&choice->scope, sum->thread), sum->ts, sum->ts);
}

/* How long a call took that never returned is unknown. */
static Interval time_of(const Trace *trace, SliceId slice)
{
    const int64_t start = trace->slices.ts.at[slice];
    return (Interval){ start, start + MAX(trace->slices.dur.at[slice], 0) };
}

/* Drops the computation that has ended by then. */
static void pass_time(Intervals *compute, int64_t time)
{
    if (!compute->count || compute->at->end > time)
        return;
    const Interval *next = intervals_touching(*compute, time, time).at;
    *compute = (Intervals){ next, compute->count - (size_t)(next - compute->at) };
}

static int64_t without(Intervals compute, int64_t start, int64_t end)
{
    const bool meets = compute.count && compute.at->start < end;
    return end - start - (meets ? intervals_overlap(compute, start, end) : 0);
}

/* How much of some time of a slice is selected, and without computation. Slices come in order. */
static int64_t exposed_in(const SliceChoice *choice, Intervals *compute, SliceId slice,
                          Interval time)
{
    pass_time(compute, choice->trace->slices.ts.at[slice]);
    if (choice->scope.all_time)
        return without(*compute, time.start, time.end);
    const Intervals selected =
        intervals_touching(slice_choice_intervals(choice, slice), time.start, time.end);
    int64_t sum = 0;
    for (const Interval *part = selected.at; part < selected.at + selected.count; part++)
        sum += without(*compute, MAX(part->start, time.start), MIN(part->end, time.end));
    return sum;
}

typedef struct {
    int64_t time, covered;
} Union;

/* The last union is for calls without a process, and for all calls where computation is marked. */
static void measure_time(const Job *job, IoCost *cost)
{
    const SliceChoice *choice = job->choice;
    const Trace *trace = choice->trace;
    const size_t last = trace->processes.count;
    Union *unions = ALLOC(Union, last + 1);
    for (size_t i = 0; i <= last; i++)
        unions[i].covered = -TIME_LIMIT;
    Intervals compute = job->compute;
    for (SliceId slice = 0; slice < choice->end; slice++) {
        if (!is_chosen_call(choice, slice))
            continue;
        const size_t process =
            cost->computes ? last : trace_track_process(trace, trace->slices.track.at[slice]);
        Union *own = &unions[MIN(process, last)];
        const Interval time = time_of(trace, slice);
        if (time.end <= own->covered)
            continue;
        own->time += exposed_in(choice, &compute, slice,
                                (Interval){ MAX(time.start, own->covered), time.end });
        own->covered = time.end;
    }
    for (size_t i = 0; i < trace->call_sums.count && !cost->computes; i++) {
        const CallSum *sum = &trace->call_sums.at[i];
        Union *own = &unions[MIN(trace->threads.at[sum->thread].process, last)];
        own->time = saturating_add(own->time, is_chosen_sum(choice, sum) ? sum->dur : 0);
    }
    size_t most = last, busy = 0;
    for (size_t i = 0; i < last; i++) {
        busy += unions[i].time > 0;
        most = unions[i].time > unions[most].time ? i : most;
    }
    cost->time = MIN(unions[most].time, choice->scope.bounds.end - choice->scope.bounds.start);
    cost->process = busy > 1 && most < last ? (ProcessId)most : NO_ID;
    free(unions);
}

/* ---- Blame ---- */

void io_part_add(IoPart *sum, const IoPart *more)
{
    sum->calls = saturating_add(sum->calls, more->calls);
    sum->on_streams = saturating_add(sum->on_streams, more->on_streams);
    sum->failures = saturating_add(sum->failures, more->failures);
    sum->bytes = saturating_add(sum->bytes, more->bytes);
    sum->duration = saturating_add(sum->duration, more->duration);
    sum->exposed = saturating_add(sum->exposed, more->exposed);
}

typedef enum { BY_OPERATION, BY_SMALL_OPERATION, BY_FILE, BY_SMALL_FILE, LISTS } List;

typedef struct {
    StringId id;
    uint32_t row;
} Recent;

/* What one worker has added up. */
typedef struct Blame {
    IoParts lists[LISTS];
    Map rows;                           /* (hash of a name, list) -> its row */
    Recent recent[LISTS][RECENT_NAMES]; /* which spares hashing */
    int64_t streams;                    /* their exposed time */
} Blame;

static uint32_t row_named(Blame *blame, List list, Text name)
{
    const uint64_t hash = text_hash(name);
    uint32_t row = map_get(&blame->rows, hash, list);
    if (row == NO_ID) {
        row = (uint32_t)blame->lists[list].count;
        column_push(&blame->lists[list], (IoPart){ .name = name });
        map_put(&blame->rows, hash, list, row);
    }
    return row;
}

/* `id` is that of the name, or 0 if it has none. */
static IoPart *part_named(Blame *blame, List list, Text name, StringId id)
{
    Recent *recent = &blame->recent[list][id % RECENT_NAMES];
    if (!id || recent->id != id)
        *recent = (Recent){ id, row_named(blame, list, name) };
    return &blame->lists[list].at[recent->row];
}

static void add_to(Blame *blame, List list, Text name, StringId id, const IoPart *calls)
{
    IoPart *part = part_named(blame, list, name, id);
    part->kind = calls->kind;
    io_part_add(part, calls);
}

static void blame_calls(Blame *blame, const Trace *trace, StringId name, ArgsId args_id,
                        IoPart calls)
{
    const IoArgs args = io_args(trace, args_id);
    const IoFunction function = trace_io_function(trace, name);
    const bool moves = function.kind == IO_READ || function.kind == IO_WRITE;
    calls.kind = function.kind;
    calls.failures = args.numbers[IO_RESULT] < 0;
    calls.bytes = moves ? MAX(io_bytes(&args, function.sizing, calls.calls), 0) : 0;
    if (io_is_stream(args.file, calls.bytes / MAX(calls.calls, 1))) {
        blame->streams = saturating_add(blame->streams, calls.exposed);
        if (calls.kind == IO_METADATA)
            add_to(blame, BY_OPERATION, trace_text(trace, name), name,
                   &(IoPart){ .kind = calls.kind, .on_streams = calls.calls });
        return;
    }
    add_to(blame, BY_OPERATION, trace_text(trace, name), name, &calls);
    if (args.file.size)
        add_to(blame, BY_FILE, args.file, args.file_id, &calls);
    if (!calls.bytes || calls.bytes / MAX(calls.calls, 1) >= IO_SMALL_BYTES)
        return;
    add_to(blame, BY_SMALL_OPERATION, trace_text(trace, name), name, &calls);
    if (args.file.size)
        add_to(blame, BY_SMALL_FILE, args.file, args.file_id, &calls);
}

static void blame_chunk(void *context, size_t chunk, unsigned worker)
{
    const Job *job = context;
    const Trace *trace = job->choice->trace;
    if (progress_cancelled(job->progress))
        return;
    Intervals compute = job->compute;
    const size_t end = MIN((chunk + 1) * CHUNK, job->choice->end);
    for (SliceId slice = (SliceId)(chunk * CHUNK); slice < end; slice++) {
        if (!is_chosen_call(job->choice, slice))
            continue;
        const Interval time = time_of(trace, slice);
        blame_calls(&job->blames[worker], trace, trace->slices.name.at[slice],
                    trace->slices.args.at[slice],
                    (IoPart){ .calls = 1,
                              .duration = time.end - time.start,
                              .exposed = exposed_in(job->choice, &compute, slice, time) });
    }
}

/* Whether computation hid them is unknown, so they count only where none is marked. */
static void blame_sums(const Job *job, Blame *blame)
{
    const Trace *trace = job->choice->trace;
    for (size_t i = 0; i < trace->call_sums.count && !job->compute.count; i++) {
        const CallSum *sum = &trace->call_sums.at[i];
        if (is_chosen_sum(job->choice, sum))
            blame_calls(blame, trace, sum->name, sum->args,
                        (IoPart){ .calls = sum->calls, .duration = sum->dur, .exposed = sum->dur });
    }
}

static void absorb(Blame *all, Blame *other)
{
    for (List list = 0; list < LISTS; list++) {
        const IoParts *parts = &other->lists[list];
        for (size_t i = 0; i < parts->count; i++)
            add_to(all, list, parts->at[i].name, 0, &parts->at[i]);
        column_free(&other->lists[list]);
    }
    all->streams = saturating_add(all->streams, other->streams);
}

static void assign_blame(Job *job, IoCost *cost, unsigned jobs)
{
    Blame *all = job->blames = ALLOC(Blame, jobs);
    workers_run(jobs, ((size_t)job->choice->end + CHUNK - 1) / CHUNK, blame_chunk, job);
    blame_sums(job, all);
    for (unsigned i = 1; i < jobs; i++)
        absorb(all, &job->blames[i]);
    cost->operations = all->lists[BY_OPERATION];
    cost->small = all->lists[BY_SMALL_OPERATION];
    cost->small_files = all->lists[BY_SMALL_FILE];
    cost->files = all->lists[BY_FILE];
    for (size_t i = 0; i < cost->operations.count; i++)
        io_part_add(&cost->whole, &cost->operations.at[i]);
    cost->exposed = saturating_add(cost->whole.exposed, all->streams);
    for (unsigned i = 0; i < jobs; i++)
        map_free(&job->blames[i].rows);
    free(job->blames);
}

IoCost io_cost_of(const SliceChoice *choice, int64_t least, unsigned jobs, const Progress *progress)
{
    IntervalColumn compute = io_usual_computation(choice->trace);
    Job job = { choice, progress, .compute = { compute.at, compute.count } };
    IoCost cost = { .computes = compute.count };
    measure_time(&job, &cost);
    if (cost.time >= least)
        assign_blame(&job, &cost, MAX(jobs, 1));
    column_free(&compute);
    return cost;
}

void io_cost_free(IoCost *cost)
{
    column_free(&cost->operations);
    column_free(&cost->files);
    column_free(&cost->small);
    column_free(&cost->small_files);
}

int64_t io_cost_of_part(const IoCost *cost, const IoPart *part)
{
    return round_to_int((double)cost->time * units_share(part->exposed, cost->exposed));
}
