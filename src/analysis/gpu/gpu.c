#include "analysis/gpu/gpu.h"

#include <inttypes.h>

#include "analysis/quantile.h"
#include "base/alloc.h"
#include "base/sort.h"

/* A use is far from the median if some measure differs by this part of the median span. */
enum { FAR_PART = 10 };

static void add_time(const Devices *devices, GpuUse *use, int64_t start, int64_t end)
{
    int64_t covered[COVERS];
    for (unsigned cover = 0; cover < COVERS; cover++)
        covered[cover] = devices_covered(devices, use->device->spans[cover], start, end);
    use->time[GPU_SPAN] += end - start;
    use->time[GPU_IDLE] += end - start - covered[COVER_ALL];
    use->time[GPU_COMPUTE] += covered[WORK_COMPUTE];
    use->time[GPU_COMMUNICATION] += covered[WORK_COMMUNICATION];
    use->time[GPU_MEMORY] += covered[WORK_MEMORY];
    use->time[GPU_EXPOSED] += covered[COVER_KERNELS] - covered[WORK_COMPUTE];
}

/* Counts the time within its bounds that is selected. Returns whether it touches any. */
static bool add_selected_time(const Devices *devices, GpuUse *use, Intervals selected)
{
    const Interval bounds = use->bounds;
    const Intervals touched = intervals_touching(selected, bounds.start, bounds.end);
    for (size_t i = 0; i < touched.count; i++)
        add_time(devices, use, MAX(touched.at[i].start, bounds.start),
                 MIN(touched.at[i].end, bounds.end));
    return touched.count;
}

/* ---- Devices ---- */

/* By TrackId of a device, then by ProcessId: the time of the first selected stream, or thread. */
static Intervals *find_selected(const Scope *scope)
{
    const Trace *trace = scope->trace;
    Intervals *selected = ALLOC(Intervals, trace->tracks.count + trace->processes.count);
    for (TrackId id = 0; id < trace->tracks.count; id++) {
        const Track *track = &trace->tracks.at[id];
        const ProcessId process = trace_track_process(trace, id);
        Intervals *owner = track->kind == TRACK_STREAM ? &selected[track->parent]
                           : track->kind == TRACK_CALLS && process != NO_ID
                               ? &selected[trace->tracks.count + process]
                               : NULL;
        if (owner && !owner->count)
            *owner = scope_track(scope, id);
    }
    return selected;
}

static Interval bounds_of(const Devices *devices, const Device *device)
{
    const RowRange all = device->spans[COVER_ALL];
    return (Interval){ devices->spans.at[all.first].start, devices->spans.at[all.end - 1].end };
}

GpuUse gpu_whole_use(const Trace *trace, const Device *device)
{
    GpuUse use = { device, bounds_of(&trace->devices, device), .step = NO_ID };
    add_time(&trace->devices, &use, use.bounds.start, use.bounds.end);
    return use;
}

static void add_device(Gpu *gpu, const Device *device, Intervals selected)
{
    const Devices *devices = &gpu->trace->devices;
    GpuUse use = { device, bounds_of(devices, device), selected, .step = NO_ID };
    if (add_selected_time(devices, &use, selected))
        column_push(&gpu->devices, use);
}

Gpu gpu_new(const Scope *scope, const Progress *progress)
{
    const Trace *trace = scope->trace;
    Gpu gpu = { trace, progress, .host = gpu_host_new(trace) };
    Intervals *selected = find_selected(scope);
    for (size_t i = 0; i < trace->devices.list.count; i++) {
        const Device *device = &trace->devices.list.at[i];
        const bool by_streams = selected[device->track].count || device->process == NO_ID;
        const Intervals time =
            selected[by_streams ? device->track : trace->tracks.count + device->process];
        if (time.count)
            add_device(&gpu, device, time);
    }
    free(selected);
    return gpu;
}

void gpu_free(Gpu *gpu)
{
    column_free(&gpu->devices);
    gpu_host_free(&gpu->host);
}

MetricId gpu_metric(const Trace *trace)
{
    MetricId id = 0;
    while (id + 1 < trace->metrics.count && !(trace->metrics.at[id].flags & METRIC_DEVICE))
        id++;
    return id;
}

void gpu_name(Buffer *name, const Trace *trace, const Device *device)
{
    const Devices *devices = &trace->devices;
    buffer_add(name, trace_text(trace, trace->tracks.at[device->track].name));
    if (device->process == NO_ID ||
        devices->list.at->process == column_last(&devices->list)->process)
        return;
    const Process *process = &trace->processes.at[device->process];
    if (process->rank >= 0)
        buffer_printf(name, " of rank %" PRId32, process->rank);
    else if (process->pid != NO_NUMBER)
        buffer_printf(name, " of pid %" PRId64, process->pid);
}

/* ---- Steps ---- */

/* Moves each of some ascending times on to when the work that was launched before it is done. Work
 * without a launch goes with the work before it. */
static void wait_for_work(const Trace *trace, const Device *device, IntColumn *times)
{
    IntColumn done = { 0 };
    column_append(&done, times->at, times->count);
    size_t next = 0;
    for (uint32_t i = device->work.first; i < device->work.end; i++) {
        const DeviceWork *work = &trace->devices.work.at[i];
        if (work->launch != NO_ID)
            next =
                sort_lower_bound(times->at, 0, times->count, trace->slices.ts.at[work->launch] + 1);
        if (next < done.count)
            done.at[next] = MAX(done.at[next], trace_slice_end(trace, work->slice));
    }
    for (size_t i = 0; i < done.count; i++)
        times->at[i] = i ? MAX(times->at[i - 1], done.at[i]) : done.at[i];
    column_free(&done);
}

Interval gpu_step_time(const Trace *trace, const Device *device, SliceId step)
{
    int64_t ends[] = { trace->slices.ts.at[step], trace_slice_end(trace, step) };
    wait_for_work(trace, device, &(IntColumn){ .at = ends, .count = COUNT_OF(ends) });
    return (Interval){ ends[0], ends[1] };
}

/* A round is the nth step of some name. */
static void add_steps(const Gpu *gpu, const GpuUse *whole, const IdColumn *slices, Map *rounds,
                      GpuUses *steps)
{
    const Trace *trace = gpu->trace;
    IntColumn times = { 0 };
    for (size_t i = 0; i < slices->count; i++) {
        column_push(&times, trace->slices.ts.at[slices->at[i]]);
        column_push(&times, trace_slice_end(trace, slices->at[i]));
    }
    wait_for_work(trace, whole->device, &times);
    Map seen = { 0 };
    for (size_t i = 0; i < slices->count; i++) {
        const StringId name = trace->slices.name.at[slices->at[i]];
        const uint32_t earlier = map_intern(&seen, name, 0, 0);
        map_put(&seen, name, 0, earlier + 1);
        GpuUse use = { whole->device,
                       { times.at[2 * i], times.at[2 * i + 1] },
                       .step = slices->at[i],
                       .round = map_intern(rounds, name, earlier, rounds->used) };
        const Interval time = use.bounds;
        if (!devices_covered(&trace->devices, use.device->spans[COVER_ALL], time.start, time.end) ||
            !add_selected_time(&trace->devices, &use, whole->selected))
            continue;
        use.is_cut = use.time[GPU_SPAN] < time.end - time.start;
        column_push(steps, use);
    }
    map_free(&seen);
    column_free(&times);
}

GpuUses gpu_steps(const Gpu *gpu)
{
    GpuUses steps = { 0 };
    Map rounds = { 0 };
    for (size_t i = 0; i < gpu->devices.count && !progress_cancelled(gpu->progress); i++) {
        const GpuUse *whole = &gpu->devices.at[i];
        const ProcessId process = whole->device->process;
        const TrackId leader = process == NO_ID ? NO_ID : gpu->host.leaders[process];
        if (leader != NO_ID && gpu->host.threads[leader].steps.count)
            add_steps(gpu, whole, &gpu->host.threads[leader].steps, &rounds, &steps);
    }
    map_free(&rounds);
    SORT_BY(&steps, i, steps.at[i].round, 1);
    return steps;
}

/* ---- Many ranks ---- */

static int64_t distance(const GpuUse *a, const GpuUse *b)
{
    int64_t most = 0;
    for (GpuMeasure measure = 0; measure < GPU_MEASURES; measure++)
        most = MAX(most, llabs(a->time[measure] - b->time[measure]));
    return most;
}

size_t gpu_outliers(const GpuUse *uses, size_t count, size_t most, GpuUses *found)
{
    GpuUse median = *uses;
    median.device = NULL;
    int64_t *values = ALLOC(int64_t, count);
    for (GpuMeasure measure = 0; measure < GPU_MEASURES; measure++) {
        for (size_t i = 0; i < count; i++)
            values[i] = uses[i].time[measure];
        median.time[measure] = quantile(values, count, 50);
    }
    free(values);
    GpuUses far = { 0 };
    for (size_t i = 0; i < count; i++)
        if (distance(&uses[i], &median) > median.time[GPU_SPAN] / FAR_PART)
            column_push(&far, uses[i]);
    SORT_BY(&far, i, -distance(&far.at[i], &median), 1);
    column_push(found, median);
    const size_t all = far.count;
    for (size_t i = 0; i < MIN(all, most); i++)
        column_push(found, far.at[i]);
    column_free(&far);
    return all;
}
