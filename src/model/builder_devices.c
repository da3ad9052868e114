#include "model/builder_devices.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/sort.h"

/* ---- Devices and their tracks ---- */

static ProcessId process_of(const Trace *trace, SliceId slice)
{
    return trace_track_process(trace, trace->slices.track.at[slice]);
}

/* A share file has the track already. */
static TrackId device_track(Builder *builder, const FoundWork *found)
{
    Trace *trace = builder->trace;
    char text[32];
    snprintf(text, sizeof text, "GPU %" PRId64, found->device);
    const StringId name = builder_string(builder, text_of(text));
    TrackId id = trace->tracks.at[trace->slices.track.at[found->work.slice]].parent;
    if (id == NO_ID || trace->tracks.at[id].name != name ||
        trace->tracks.at[id].kind != TRACK_ASYNC)
        id = builder_new_track(builder, TRACK_DEVICE, name);
    trace->tracks.at[id].kind = TRACK_DEVICE;
    trace->tracks.at[id].process = process_of(trace, found->work.slice);
    return id;
}

static void note_work(Trace *trace, Device *device, const DeviceWork *work)
{
    Track *stream = &trace->tracks.at[trace->tracks.at[trace->slices.track.at[work->slice]].first];
    stream->kind = TRACK_STREAM;
    stream->parent = device->track;
    if (device->process == NO_ID && work->launch != NO_ID)
        device->process = process_of(trace, work->launch);
    device->work.end++;
}

/* Lists the devices, and their work. */
static void group_work(Builder *builder, const FoundWork *found, size_t count)
{
    Trace *trace = builder->trace;
    Devices *devices = &trace->devices;
    const TrackId *tracks = trace->slices.track.at;
    Map known = { 0 };
    IdColumn owners = { 0 };
    for (const FoundWork *each = found; each < found + count; each++) {
        const bool goes_on = each > found && each->device == each[-1].device &&
                             tracks[each->work.slice] == tracks[each[-1].work.slice];
        const uint32_t owner =
            goes_on ? *column_last(&owners)
                    : map_intern(&known, (uint64_t)each->device,
                                 process_of(trace, each->work.slice), devices->list.count);
        if (owner == devices->list.count) {
            const Device device = { each->device, device_track(builder, each), .process = NO_ID };
            column_push(&devices->list, device);
        }
        note_work(trace, &devices->list.at[owner], &each->work);
        column_push(&owners, owner);
    }
    for (uint32_t i = 0, first = 0; i < devices->list.count; i++) {
        const uint32_t size = devices->list.at[i].work.end;
        devices->list.at[i].work = (RowRange){ first, first };
        first += size;
    }
    column_resize(&devices->work, count);
    for (size_t i = 0; i < count; i++)
        devices->work.at[devices->list.at[owners.at[i]].work.end++] = found[i].work;
    column_free(&owners);
    map_free(&known);
}

/* A producer that gives a device a process of its own calls that after the program. */
static void settle_owners(Trace *trace)
{
    for (size_t i = 0; i < trace->devices.list.count; i++) {
        Device *device = &trace->devices.list.at[i];
        const Track *track = &trace->tracks.at[device->track];
        if (device->process == NO_ID)
            device->process = track->process;
    }
    bool *is_program = ALLOC(bool, trace->processes.count);
    for (size_t i = 0; i < trace->devices.list.count; i++)
        if (trace->devices.list.at[i].process != NO_ID)
            is_program[trace->devices.list.at[i].process] = true;
    for (size_t i = 0; i < trace->devices.list.count; i++) {
        const Track *track = &trace->tracks.at[trace->devices.list.at[i].track];
        if (track->process != NO_ID && !is_program[track->process])
            trace->processes.at[track->process].name = track->name;
    }
    free(is_program);
    for (TrackId id = 0; id < trace->tracks.count; id++) {
        Track *copy = &trace->tracks.at[id];
        if (trace->tracks.at[copy->first].kind == TRACK_STREAM) {
            copy->kind = TRACK_STREAM;
            copy->parent = trace->tracks.at[copy->first].parent;
        }
    }
}

static int64_t place_of_device(const Trace *trace, const Device *device)
{
    const int64_t rank = device->process == NO_ID ? -1 : trace->processes.at[device->process].rank;
    return rank * ((int64_t)NO_ID + 1) + device->process;
}

static RowRange add_spans(Trace *trace, const Device *device, unsigned cover)
{
    Devices *devices = &trace->devices;
    const uint32_t first = builder_next_id(devices->spans.count, "kernels");
    for (uint32_t i = device->work.first; i < device->work.end; i++) {
        const DeviceWork *work = &devices->work.at[i];
        if (cover == COVER_KERNELS ? work->kind == WORK_MEMORY
                                   : cover != COVER_ALL && cover != work->kind)
            continue;
        BusySpan span = { trace->slices.ts.at[work->slice], trace_slice_end(trace, work->slice),
                          0 };
        BusySpan *last = devices->spans.count > first ? column_last(&devices->spans) : NULL;
        if (last && span.start <= last->end) {
            last->end = MAX(last->end, span.end);
        } else {
            span.before = last ? last->before + (last->end - last->start) : 0;
            column_push(&devices->spans, span);
        }
    }
    return (RowRange){ first, builder_next_id(devices->spans.count, "kernels") };
}

/* Without communication, or without copies, two covers are the same and share their spans. */
static void cover_work(Trace *trace, Device *device)
{
    bool has[WORK_KINDS] = { 0 };
    for (uint32_t i = device->work.first; i < device->work.end; i++)
        has[trace->devices.work.at[i].kind] = true;
    RowRange *spans = device->spans;
    for (WorkKind kind = 0; kind < WORK_KINDS; kind++)
        spans[kind] = has[kind] ? add_spans(trace, device, kind) : (RowRange){ 0 };
    spans[COVER_KERNELS] =
        has[WORK_COMMUNICATION] ? add_spans(trace, device, COVER_KERNELS) : spans[WORK_COMPUTE];
    spans[COVER_ALL] =
        has[WORK_MEMORY] ? add_spans(trace, device, COVER_ALL) : spans[COVER_KERNELS];
}

/* ---- The metric ---- */

typedef struct {
    Builder *builder;
    IdColumn stacks;  /* by SliceId; 0 until it is needed */
    IdColumn waiting; /* slices whose stacks come next, the outermost last */
} Stacker;

static StackId stack_above(Builder *builder, StackId parent, SliceId slice)
{
    const Trace *trace = builder->trace;
    return builder_stack(builder, parent, trace->name_locations.at[trace->slices.name.at[slice]]);
}

static StackId stack_of(Stacker *self, SliceId slice)
{
    const SliceId *parents = self->builder->trace->slices.parent.at;
    for (; slice != NO_ID && !self->stacks.at[slice]; slice = parents[slice])
        column_push(&self->waiting, slice);
    StackId stack = slice == NO_ID ? EMPTY_STACK : self->stacks.at[slice];
    while (self->waiting.count) {
        slice = self->waiting.at[--self->waiting.count];
        stack = self->stacks.at[slice] = stack_above(self->builder, stack, slice);
    }
    return stack;
}

static HostId host_of(const Trace *trace, ProcessId process)
{
    return process == NO_ID ? 0 : trace->processes.at[process].host;
}

/* By HostId. The samples of a share file are kept: they tell of work that its slices leave out. */
static bool *find_sampled_hosts(const Trace *trace, MetricId metric)
{
    bool *sampled = ALLOC(bool, trace->hosts.count);
    for (size_t i = 0; i < trace->runs.count; i++)
        if (trace->runs.at[i].metric == metric)
            sampled[host_of(trace, trace->threads.at[trace->runs.at[i].thread].process)] = true;
    return sampled;
}

static void add_samples(Builder *builder, const FoundWork *found, size_t count)
{
    Trace *trace = builder->trace;
    const MetricId metric = builder_metric(builder, TEXT(DEVICE_METRIC), UNIT_NANOSECONDS);
    trace->metrics.at[metric].flags |= METRIC_DERIVED | METRIC_TRACED;
    bool *sampled = find_sampled_hosts(trace, metric);
    Stacker stacker = { .builder = builder };
    column_resize(&stacker.stacks, trace->slices.ts.count);
    for (size_t i = 0; i < count; i++) {
        const DeviceWork *work = &found[i].work;
        const SliceId asker = work->launch == NO_ID ? work->slice : work->launch;
        const ThreadId thread = trace->tracks.at[trace->slices.track.at[asker]].thread;
        if (sampled[host_of(trace, process_of(trace, asker))])
            continue;
        const Sample sample = {
            .ts = trace->slices.ts.at[asker],
            .weight = trace->slices.dur.at[work->slice],
            .metric = metric,
            .thread = thread == NO_ID ? IDLE_THREAD : thread,
            .stack = stack_above(builder, stack_of(&stacker, work->launch), work->slice),
            .cpu = NO_CPU,
        };
        builder_sample(builder, &sample);
    }
    column_free(&stacker.stacks);
    column_free(&stacker.waiting);
    free(sampled);
}

void builder_devices(Builder *builder, const FoundWork *found, size_t count)
{
    Trace *trace = builder->trace;
    Devices *devices = &trace->devices;
    group_work(builder, found, count);
    settle_owners(trace);
    SORT_BY(&devices->list, i, devices->list.at[i].number, 1);
    SORT_BY(&devices->list, i, place_of_device(trace, &devices->list.at[i]), 1);
    for (size_t i = 0; i < devices->list.count; i++)
        cover_work(trace, &devices->list.at[i]);
    add_samples(builder, found, count);
}
