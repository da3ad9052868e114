/* Applies a tree's stack steps to the single samples and slices of its excerpt. */
#include "export/moments.h"

#include "base/alloc.h"
#include "base/sort.h"

/* Above any pid that Linux gives. */
#define FIRST_MADE_UP_ID (INT64_C(1) << 23)

/* The length of a sample that has no time, and whose weight is none. */
enum { NOMINAL_NANOSECONDS = 1000000 };

typedef struct {
    Map taken;
    int64_t next;
} Numbering;

static int64_t unique_number(Numbering *numbering, int64_t wanted)
{
    while (wanted == NO_NUMBER || map_get(&numbering->taken, (uint64_t)wanted, 0) != NO_ID)
        wanted = FIRST_MADE_UP_ID + numbering->next++;
    map_put(&numbering->taken, (uint64_t)wanted, 0, 0);
    return wanted;
}

/* The idle task comes last, so that a real pid or tid of 0 keeps its number. */
Owners owners_of(const Trace *trace)
{
    const size_t threads = trace->threads.count, processes = trace->processes.count;
    Owners owners = { 0 };
    Numbering pids = { 0 }, tids = { 0 };
    column_resize(&owners, threads + processes + 1);
    for (size_t i = 1; i <= processes; i++) {
        const Process *process = &trace->processes.at[i % processes];
        owners.at[threads + i % processes] =
            (Owner){ unique_number(&pids, process->pid),
                     .process_name = trace_text(trace, process->name) };
    }
    column_last(&owners)->pid = unique_number(&pids, NO_NUMBER);
    for (size_t i = 1; i <= threads; i++) {
        const Thread *thread = &trace->threads.at[i % threads];
        Owner *owner = &owners.at[i % threads];
        *owner = owners.at[threads + MIN(thread->process, processes)];
        owner->tid = unique_number(&tids, thread->tid);
        owner->thread_name = trace_text(trace, thread->name);
        owner->is_main_thread =
            thread->process != NO_ID && thread->tid == trace->processes.at[thread->process].pid;
    }
    for (size_t i = threads; i < owners.count; i++)
        owners.at[i].tid = unique_number(&tids, NO_NUMBER);
    map_free(&pids.taken);
    map_free(&tids.taken);
    return owners;
}

OwnerId owner_of_track(const Trace *trace, TrackId id)
{
    const Track *track = &trace->tracks.at[id];
    if (track->thread != NO_ID)
        return track->thread;
    return (OwnerId)(trace->threads.count + MIN(track->process, trace->processes.count));
}

static void add_run(const Export *export, const SampleRun *run, Moments *moments)
{
    const Trace *trace = export->excerpt->trace;
    const Samples *samples = &trace->samples;
    int64_t laid = 0;
    for (size_t row = run->first; row < (size_t)run->first + run->count; row++) {
        Moment moment = { samples->ts.at[row], samples->weight.at[row], run->thread,
                          call_tree_stack_node(export->tree, samples->stack.at[row]) };
        if (!trace->facts.has_time) {
            const bool is_time =
                export->tree->measures[0].unit == UNIT_NANOSECONDS && moment.weight > 0;
            moment.ts = laid;
            laid = time_clamp(laid + (is_time ? time_clamp(moment.weight) : NOMINAL_NANOSECONDS));
        }
        if (moment.weight && moment.id != NO_ID)
            column_push(moments, moment);
    }
}

static void add_stretch(const Export *export, SliceId slice, int64_t start, int64_t end,
                        Moments *moments)
{
    const Trace *trace = export->excerpt->trace;
    const NodeId node = call_tree_stack_node(export->tree, export->excerpt->slice_stacks.at[slice]);
    if (start < end && node != NO_ID)
        column_push(moments,
                    (Moment){ start, end - start,
                              owner_of_track(trace, trace->slices.track.at[slice]), node });
}

static bool counts(const Export *export, SliceId slice)
{
    const Trace *trace = export->excerpt->trace;
    return trace->tracks.at[trace->slices.track.at[slice]].metric ==
           export->tree->measures[0].metric;
}

static void add_self_times(const Export *export, Moments *moments)
{
    const Trace *trace = export->excerpt->trace;
    const Slices *slices = &trace->slices;
    IntColumn resumed = { 0 }; /* by slice: the end of its latest child so far */
    for (SliceId slice = 0; slice < slices->ts.count; slice++) {
        column_push(&resumed, slices->ts.at[slice]);
        const SliceId parent = slices->parent.at[slice];
        if (parent == NO_ID || !counts(export, slice))
            continue;
        add_stretch(export, parent, resumed.at[parent], slices->ts.at[slice], moments);
        resumed.at[parent] = trace_slice_end(trace, slice);
    }
    for (SliceId slice = 0; slice < slices->ts.count; slice++)
        if (counts(export, slice))
            add_stretch(export, slice, resumed.at[slice], trace_slice_end(trace, slice), moments);
    column_free(&resumed);
    SORT_BY(moments, i, moments->at[i].ts, export->tree->profile->jobs);
    SORT_BY(moments, i, moments->at[i].owner, export->tree->profile->jobs);
}

Moments moments_of_weights(const Export *export)
{
    const Trace *trace = export->excerpt->trace;
    Moments moments = { 0 };
    if (export->tree->measures[0].metric == NO_ID)
        return moments;
    const Metric *metric = &trace->metrics.at[export->tree->measures[0].metric];
    if (metric->flags & METRIC_SLICES)
        add_self_times(export, &moments);
    for (size_t i = 0; i < metric->run_count; i++)
        add_run(export, &trace->runs.at[metric->first_run + i], &moments);
    return moments;
}

Moments moments_of_slices(const Export *export)
{
    const Trace *trace = export->excerpt->trace;
    Moments moments = { 0 };
    for (SliceId slice = 0; slice < trace->slices.ts.count; slice++) {
        const int64_t start = trace->slices.ts.at[slice], end = trace_slice_end(trace, slice);
        const OwnerId owner = owner_of_track(trace, trace->slices.track.at[slice]);
        if (trace->slices.name.at[slice] != export->excerpt->stand_in)
            column_push(&moments, (Moment){ start, end - start, owner, slice });
    }
    SORT_BY(&moments, i, moments.at[i].owner, export->tree->profile->jobs);
    return moments;
}

size_t moments_run(const Moments *moments, size_t first, OwnerId owner)
{
    size_t end = first;
    while (end < moments->count && moments->at[end].owner == owner)
        end++;
    return end - first;
}
