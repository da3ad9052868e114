#include "analysis/gpu/host.h"

#include "analysis/task_names.h"
#include "base/alloc.h"
#include "base/sort.h"
#include "formats/common/libraries.h"

/* A launch takes microseconds. A call that takes this long is itself the news. */
enum { SLOW_CALL = 1000 * 1000 };

/* So much of a call may be its own work, if it is to count as a wait. */
enum { SLACK_PART = 20 };

/* A thread during the pass. */
typedef struct {
    IdColumn open;     /* the slices that are its code, the innermost last */
    uint32_t transfer; /* in Devices.work: what its last call launched, if such a copy; plus 1 */
    bool is_wanted;
} Progression;

typedef struct {
    GpuHost *host;
    const Trace *trace;
    Progression *threads; /* by TrackId */
    Map transfers;        /* by launch */
} Pass;

static bool is_call(HostRole role)
{
    return role == HOST_CALL || role == HOST_SYNC;
}

static bool is_named(const GpuHost *host, SliceId slice)
{
    return host->named.at[host->trace->name_locations.at[host->trace->slices.name.at[slice]]];
}

static bool is_slow_call(const Trace *trace, SliceId slice)
{
    return slice_host_role(trace, slice) == HOST_CALL && trace->slices.dur.at[slice] >= SLOW_CALL;
}

static void close_until(Pass *self, TrackId track, int64_t ts)
{
    IdColumn *open = &self->threads[track].open;
    while (open->count && trace_slice_end(self->trace, *column_last(open)) <= ts) {
        const int64_t end = trace_slice_end(self->trace, open->at[--open->count]);
        column_push(&self->host->threads[track].stretches,
                    (CodeStretch){ end, open->count ? *column_last(open) : NO_ID });
    }
}

static void note_code(Pass *self, TrackId track, SliceId slice, HostRole role)
{
    const Trace *trace = self->trace;
    close_until(self, track, trace->slices.ts.at[slice]);
    IdColumn *open = &self->threads[track].open;
    const bool is_outermost =
        role != HOST_OTHER &&
        (!open->count || slice_host_role(trace, *column_last(open)) == HOST_STEP);
    if (!is_outermost && !is_named(self->host, slice) && !is_slow_call(trace, slice))
        return;
    column_push(open, slice);
    column_push(&self->host->threads[track].stretches,
                (CodeStretch){ trace->slices.ts.at[slice], slice });
}

static void note_step(Pass *self, TrackId track, SliceId slice)
{
    IdColumn *steps = &self->host->threads[track].steps;
    if (steps->count &&
        trace_slice_end(self->trace, *column_last(steps)) > self->trace->slices.ts.at[slice])
        return;
    column_push(steps, slice);
    TrackId *leader = &self->host->leaders[trace_track_process(self->trace, track)];
    if (*leader == NO_ID || !self->host->threads[*leader].steps.count)
        *leader = track;
}

/* A copy blocks if its call lasts through most of it, or if the operator synchronises next. */
static void note_call(Pass *self, TrackId track, SliceId call, HostRole role)
{
    const Slices *slices = &self->trace->slices;
    const DeviceWork *all = self->trace->devices.work.at;
    const SliceId parent = slices->parent.at[call];
    uint32_t copy = self->threads[track].transfer - 1;
    if (role == HOST_SYNC) {
        self->threads[track].transfer = 0;
        if (copy != NO_ID && (parent == NO_ID || parent != slices->parent.at[all[copy].launch] ||
                              slice_host_role(self->trace, parent) != HOST_OPERATOR))
            copy = NO_ID;
    } else {
        copy = map_get(&self->transfers, call, 0);
        self->threads[track].transfer = copy + 1;
        if (copy == NO_ID ||
            trace_slice_end(self->trace, call) <
                slices->ts.at[all[copy].slice] + slices->dur.at[all[copy].slice] / 2)
            return;
    }
    if (copy != NO_ID)
        self->host->blocking.at[copy] = true;
    HostThread *thread = &self->host->threads[track];
    if (!thread->blocks.count ||
        trace_slice_end(self->trace, column_last(&thread->blocks)->call) <= slices->ts.at[call])
        column_push(&thread->blocks, (Block){ call, copy != NO_ID });
}

static void find_named(GpuHost *host)
{
    const Trace *trace = host->trace;
    column_resize(&host->named, trace->locations.count);
    for (StringId name = 0; name < trace->name_locations.count; name++) {
        const LocationId id = trace->name_locations.at[name];
        const StringId file = trace->locations.at[id].file;
        host->named.at[id] = trace->devices.host_roles.at[id] == HOST_RANGE ||
                             (file && !source_is_library(trace_text(trace, file)));
    }
}

static void find_threads(Pass *self)
{
    const Trace *trace = self->trace;
    for (ProcessId id = 0; id < trace->processes.count; id++)
        self->host->leaders[id] = NO_ID;
    for (TrackId id = 0; id < trace->tracks.count; id++) {
        const Track *track = &trace->tracks.at[id];
        const ProcessId process = trace_track_process(trace, id);
        self->threads[id].is_wanted = track->kind == TRACK_CALLS && process != NO_ID;
        if (self->threads[id].is_wanted && track->first == id &&
            task_is_main_thread(trace, track->thread))
            self->host->leaders[process] = id;
    }
}

GpuHost gpu_host_new(const Trace *trace)
{
    GpuHost host = { trace, ALLOC(HostThread, trace->tracks.count),
                     .leaders = ALLOC(TrackId, trace->processes.count) };
    Pass pass = { &host, trace, .threads = ALLOC(Progression, trace->tracks.count) };
    column_resize(&host.blocking, trace->devices.work.count);
    find_named(&host);
    find_threads(&pass);
    for (uint32_t i = 0; i < trace->devices.work.count; i++)
        if (trace->devices.work.at[i].is_transfer && trace->devices.work.at[i].launch != NO_ID)
            map_put(&pass.transfers, trace->devices.work.at[i].launch, 0, i);

    for (SliceId slice = 0; slice < trace->slices.ts.count; slice++) {
        const TrackId track = trace->slices.track.at[slice];
        if (!pass.threads[track].is_wanted || !trace->slices.dur.at[slice] ||
            slice_is_sum(trace, slice))
            continue;
        const HostRole role = slice_host_role(trace, slice);
        note_code(&pass, track, slice, role);
        if (role == HOST_STEP)
            note_step(&pass, track, slice);
        else if (is_call(role))
            note_call(&pass, track, slice, role);
    }
    for (TrackId track = 0; track < trace->tracks.count; track++) {
        close_until(&pass, track, INT64_MAX);
        column_free(&pass.threads[track].open);
    }
    free(pass.threads);
    map_free(&pass.transfers);
    return host;
}

void gpu_host_free(GpuHost *host)
{
    for (TrackId track = 0; track < host->trace->tracks.count; track++) {
        column_free(&host->threads[track].stretches);
        column_free(&host->threads[track].blocks);
        column_free(&host->threads[track].steps);
    }
    free(host->threads);
    free(host->leaders);
    column_free(&host->named);
    column_free(&host->blocking);
}

static SliceId own_code(const HostThread *thread, int64_t ts, int64_t *until)
{
    size_t next = 0;
    BISECT(next, thread->stretches.count, thread->stretches.at[next].start <= ts);
    if (next < thread->stretches.count)
        *until = MIN(*until, thread->stretches.at[next].start);
    return next ? thread->stretches.at[next - 1].code : NO_ID;
}

SliceId gpu_host_code(const GpuHost *host, TrackId track, int64_t ts, int64_t *until)
{
    const SliceId own = own_code(&host->threads[track], ts, until);
    const ProcessId process = trace_track_process(host->trace, track);
    const TrackId leader = process == NO_ID ? NO_ID : host->leaders[process];
    if (leader == NO_ID || leader == track ||
        (own != NO_ID && (is_named(host, own) || is_slow_call(host->trace, own))))
        return own;
    const SliceId led = own_code(&host->threads[leader], ts, until);
    return own == NO_ID || (led != NO_ID && is_named(host, led)) ? led : own;
}

RowRange gpu_host_blocks(const GpuHost *host, TrackId track, Interval time)
{
    const Block *blocks = host->threads[track].blocks.at;
    const uint32_t count = (uint32_t)host->threads[track].blocks.count;
    uint32_t first = 0;
    BISECT(first, count, trace_slice_end(host->trace, blocks[first].call) < time.start);
    uint32_t end = first;
    BISECT(end, count, host->trace->slices.ts.at[blocks[end].call] < time.end);
    return (RowRange){ first, end };
}

static SliceId work_that_held(const Trace *trace, const Device *device, SliceId call)
{
    const int64_t start = trace->slices.ts.at[call], end = trace_slice_end(trace, call);
    const int64_t slack = (end - start) / SLACK_PART;
    if (devices_covered(&trace->devices, device->spans[COVER_ALL], start, end) <
        end - start - slack)
        return NO_ID;
    SliceId longest = NO_ID;
    int64_t most = 0;
    bool releases = false;
    for (uint32_t i = device->work.first; i < device->work.end; i++) {
        const SliceId work = trace->devices.work.at[i].slice;
        const int64_t done = trace_slice_end(trace, work);
        const int64_t time = done - MAX(trace->slices.ts.at[work], start);
        if (done > end || time <= 0)
            continue;
        releases |= done >= end - slack;
        longest = time > most ? work : longest;
        most = MAX(most, time);
    }
    return releases ? longest : NO_ID;
}

/* The slow call of the runtime that takes most of a slice, or NO_ID. */
static SliceId dominant_call(const Trace *trace, SliceId slice)
{
    const Slices *slices = &trace->slices;
    const int64_t half = (trace_slice_end(trace, slice) - slices->ts.at[slice]) / 2;
    for (SliceId inner = slice;
         inner < slices->ts.count && slices->ts.at[inner] <= slices->ts.at[slice] + half; inner++)
        if (slices->track.at[inner] == slices->track.at[slice] &&
            slices->dur.at[inner] >= MAX(half, SLOW_CALL) && is_call(slice_host_role(trace, inner)))
            return inner;
    return NO_ID;
}

SliceId gpu_awaited_work(const Trace *trace, SliceId slice)
{
    const Devices *devices = &trace->devices;
    const ProcessId process = trace_track_process(trace, trace->slices.track.at[slice]);
    const SliceId call = devices->list.count ? dominant_call(trace, slice) : NO_ID;
    SliceId work = NO_ID;
    for (size_t i = 0; call != NO_ID && work == NO_ID && i < devices->list.count; i++)
        if (devices->list.at[i].process == process)
            work = work_that_held(trace, &devices->list.at[i], call);
    return work;
}

SliceId gpu_operator_of(const Trace *trace, SliceId call, bool outermost)
{
    const SliceId *parents = trace->slices.parent.at;
    SliceId found = NO_ID;
    for (SliceId slice = parents[call]; slice != NO_ID && (outermost || found == NO_ID);
         slice = parents[slice])
        if (slice_host_role(trace, slice) == HOST_OPERATOR)
            found = slice;
    return found != NO_ID ? found : parents[call] != NO_ID ? parents[call] : call;
}
