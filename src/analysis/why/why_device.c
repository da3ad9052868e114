#include "analysis/why/why_device.h"

#include "analysis/gpu/gpu.h"
#include "base/alloc.h"
#include "base/sort.h"
#include "model/units.h"

/* Of pieces of work that run at once, the one of the first class gets the time. */
enum { CLASS_OTHERS = WORK_KINDS, CLASS_IDLE, WORK_CLASSES = CLASS_IDLE };

typedef struct {
    const Trace *trace;
    const Progress *progress;
    Causes *causes;
    CauseId whole;
    SliceId asked; /* NO_ID if it is the device itself */
    TrackId track; /* the thread that need not be named */
    const Device *device;
    Interval time;
} Crossing;

static Place place_in(SliceId slice, const Trace *trace, int64_t ts)
{
    ts = MAX(MIN(ts, trace_slice_end(trace, slice) - 1), trace->slices.ts.at[slice]);
    return (Place){ PLACE_SLICE, slice, { ts, ts + 1 } };
}

/* ---- Which device, and until when ---- */

/* Anything above an operator has other threads work for it, as autograd's does. */
static bool is_own(const Crossing *self, const DeviceWork *work)
{
    const Trace *trace = self->trace;
    if (self->asked == NO_ID)
        return true;
    if (work->launch == NO_ID || work->launch < self->asked ||
        trace->slices.ts.at[work->launch] >= trace_slice_end(trace, self->asked))
        return false;
    const HostRole role = slice_host_role(trace, self->asked);
    return trace->slices.track.at[work->launch] == self->track ||
           (role != HOST_OPERATOR && role != HOST_CALL && role != HOST_SYNC);
}

/* Takes the device that has most of the slice's work, or else was busiest. Returns whether it has
 * any. */
static bool choose_device(Crossing *self)
{
    const Trace *trace = self->trace;
    const Devices *devices = &trace->devices;
    const Interval own = self->time;
    int64_t most_work = -1, most_busy = -1;
    for (const Device *device = devices->list.at; device <= column_last(&devices->list); device++) {
        if (device->process != trace_track_process(trace, self->track))
            continue;
        int64_t work = 0, end = own.end;
        for (uint32_t i = device->work.first; i < device->work.end; i++) {
            if (is_own(self, &devices->work.at[i])) {
                work++;
                end = MAX(end, trace_slice_end(trace, devices->work.at[i].slice));
            }
        }
        const int64_t busy = devices_covered(devices, device->spans[COVER_ALL], own.start, own.end);
        if (work > most_work || (work == most_work && busy > most_busy)) {
            self->device = device;
            self->time.end = end;
            most_work = work;
            most_busy = busy;
        }
    }
    return most_work > 0;
}

/* ---- Causes ---- */

static CauseId add_words(Crossing *self, CauseId parent, Blame blame, Interval time)
{
    blame.kind = WHY_DEVICE;
    blame.start = time.start;
    blame.end = time.end;
    return causes_add(self->causes, parent, &blame);
}

static CauseId add_class(Crossing *self, unsigned class, Interval time, Place target)
{
    static const char *const words[] = {
        [WORK_COMPUTE] = " computing", [WORK_COMMUNICATION] = " communicating",
        [WORK_MEMORY] = " copying",    [CLASS_OTHERS] = " busy with other work",
        [CLASS_IDLE] = " idle",
    };
    const Blame blame = { .key = class,
                          .target = target,
                          .thread = NO_ID,
                          .name = self->trace->tracks.at[self->device->track].name,
                          .after = words[class] };
    return add_words(self, self->whole, blame, time);
}

static void add_slice(Crossing *self, CauseId parent, SliceId slice, Interval time)
{
    const Trace *trace = self->trace;
    const StringId name = slice == NO_ID ? 0 : trace->slices.name.at[slice];
    const Place device = { PLACE_TRACK, self->device->track, time };
    causes_add(self->causes, parent,
               &(Blame){ .kind = WHY_SLICE,
                         .key = slice == NO_ID ? 0 : trace->name_locations.at[name],
                         .start = time.start,
                         .end = time.end,
                         .target = slice == NO_ID ? device : place_in(slice, trace, time.start),
                         .name = name });
}

static void add_work(Crossing *self, unsigned class, SliceId slice, Interval time)
{
    const Trace *trace = self->trace;
    const Place target = place_in(slice, trace, time.start);
    const TrackId track = trace->tracks.at[trace->slices.track.at[slice]].first;
    const Blame stream = { .key = track,
                           .target = target,
                           .thread = trace->tracks.at[track].thread,
                           .known = trace_track_process(trace, track),
                           .name = trace->tracks.at[track].name,
                           .before = trace->tracks.at[track].name ? "on " : NULL };
    add_slice(self, add_words(self, add_class(self, class, time, target), stream, time), slice,
              time);
}

static void explain_work(Crossing *self)
{
    const Trace *trace = self->trace;
    const DeviceWork *all = trace->devices.work.at;
    const int64_t *starts = trace->slices.ts.at;
    SliceId last[WORK_CLASSES] = { 0 }; /* of those that have started, the one that ends last */
    int64_t ends[WORK_CLASSES] = { INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN };
    uint32_t next = self->device->work.first;
    for (int64_t ts = self->time.start;
         ts < self->time.end && !progress_cancelled(self->progress);) {
        for (; next < self->device->work.end && starts[all[next].slice] <= ts; next++) {
            const unsigned class = is_own(self, &all[next]) ? all[next].kind : CLASS_OTHERS;
            if (trace_slice_end(trace, all[next].slice) > ends[class]) {
                last[class] = all[next].slice;
                ends[class] = trace_slice_end(trace, last[class]);
            }
        }
        int64_t until = self->time.end;
        if (next < self->device->work.end)
            until = MIN(until, starts[all[next].slice]);
        unsigned class = 0;
        while (class < WORK_CLASSES && ends[class] <= ts)
            class ++;
        if (class < WORK_CLASSES) {
            until = MIN(until, ends[class]);
            add_work(self, class, last[class], (Interval){ ts, until });
        }
        ts = until;
    }
}

/* The outermost slice below `above` that holds the moment, or else `above`, which may be NO_ID.
 * `until` is lowered to when that changes. */
static SliceId slice_below(const Trace *trace, TrackId track, SliceId above, int64_t ts,
                           int64_t *until)
{
    const Series lane =
        series_of_lane(trace, track, above == NO_ID ? 0 : trace->slices.depth.at[above] + 1u);
    const uint32_t next = series_seek(&lane, ts + 1);
    if (next > lane.first && series_end(&lane, next - 1) > ts) {
        *until = MIN(*until, series_end(&lane, next - 1));
        return series_row(&lane, next - 1);
    }
    if (next < lane.end)
        *until = MIN(*until, series_start(&lane, next));
    return above;
}

/* Code that is around the question says nothing about it. */
static SliceId code_within(const Crossing *self, const IdlePiece *piece)
{
    const Trace *trace = self->trace;
    const bool is_around = self->asked != NO_ID && piece->code < self->asked &&
                           trace->slices.track.at[piece->code] == self->track &&
                           piece->time.start >= trace->slices.ts.at[self->asked] &&
                           piece->time.start < trace_slice_end(trace, self->asked);
    return is_around && piece->cause == IDLE_LATE ? self->asked : piece->code;
}

static void explain_idle(void *context, const IdlePiece *piece)
{
    static const char *const words[] = {
        [IDLE_LATE] = "with the host in ",
        [IDLE_SYNC] = "after synchronising in ",
        [IDLE_COPY] = "after a blocking copy in ",
        [IDLE_QUEUED] = "with work launched, but not yet started",
        [IDLE_UNKNOWN] = "before work whose launch is not in the trace",
    };
    Crossing *self = context;
    const Trace *trace = self->trace;
    const Place device = { PLACE_TRACK, self->device->track, piece->time };
    const SliceId code = code_within(self, piece);
    const bool is_late = piece->cause == IDLE_LATE,
               crosses = is_late && piece->track != self->track;
    const StringId name = code == NO_ID ? 0 : trace->slices.name.at[code];
    const uint64_t stem = code == NO_ID ? 0 : trace->name_locations.at[name];
    const Blame blame = {
        .key = stem << 32 | (is_late ? IDLE_CAUSES + piece->track : piece->cause),
        .target = code == NO_ID ? device : place_in(code, trace, piece->time.start),
        .thread = crosses ? trace->tracks.at[piece->track].thread : NO_ID,
        .known = self->device->process,
        .name = name,
        .before =
            is_late && code == NO_ID ? "with the host outside any slice" : words[piece->cause],
    };
    const CauseId cause =
        add_words(self, add_class(self, CLASS_IDLE, piece->time, device), blame, piece->time);
    const SliceId above =
        code != NO_ID && trace->slices.track.at[code] == piece->track ? code : NO_ID;
    for (Interval time = piece->time; is_late && time.start < piece->time.end;
         time.start = time.end) {
        time.end = piece->time.end;
        add_slice(self, cause, slice_below(trace, piece->track, above, time.start, &time.end),
                  time);
    }
}

static void explain(Crossing *self, const GpuHost *host)
{
    const Blame whole = { WHY_UNKNOWN, .start = self->time.start, .end = self->time.end,
                          .state = STATE_GONE };
    self->whole = causes_add(self->causes, ROOT_CAUSE, &whole);
    explain_work(self);
    gpu_visit_idle(host, self->device, self->time, explain_idle, self);
}

void explain_device(Causes *causes, TrackId device, Interval time, const Progress *progress)
{
    const Trace *trace = causes->trace;
    Crossing self = { trace,
                      progress,
                      causes,
                      .asked = NO_ID,
                      .device = devices_find(&trace->devices, device),
                      .time = time };
    GpuHost host = gpu_host_new(trace);
    self.track = self.device->process == NO_ID ? NO_ID : host.leaders[self.device->process];
    explain(&self, &host);
    gpu_host_free(&host);
}

bool explain_by_device(Causes *causes, SliceId asked, Interval *time, const Progress *progress)
{
    const Trace *trace = causes->trace;
    Crossing self = { trace,
                      progress,
                      causes,
                      .asked = asked,
                      .track = trace->slices.track.at[asked],
                      .time = { trace->slices.ts.at[asked], trace_slice_end(trace, asked) } };
    if (!trace->devices.list.count || trace->tracks.at[self.track].kind != TRACK_CALLS)
        return false;
    const bool launches = choose_device(&self);
    if (!self.device)
        return false;
    GpuHost host = gpu_host_new(trace);
    const RowRange blocks =
        gpu_host_blocks(&host, self.track, (Interval){ self.time.start + 1, self.time.end });
    const bool crosses =
        launches || blocks.first < blocks.end || gpu_awaited_work(trace, asked) != NO_ID;
    if (launches && slice_host_role(trace, asked) == HOST_STEP)
        self.time = gpu_step_time(trace, self.device, asked);
    if (crosses) {
        explain(&self, &host);
        *time = self.time;
    }
    gpu_host_free(&host);
    return crosses;
}

/* ---- A piece of work itself ---- */

static void describe_work(const Trace *trace, const Device *device, const DeviceWork *work,
                          Buffer *text)
{
    const Interval time = place_time(trace, place_of(PLACE_SLICE, work->slice));
    if (work->launch == NO_ID) {
        buffer_add(text, TEXT("a launch that is not in the trace"));
    } else {
        const SliceId caller = gpu_operator_of(trace, work->launch, false);
        buffer_printf(text, "launched by %s, %s before it began",
                      trace_string(trace, trace->slices.name.at[caller]),
                      units_duration(MAX(time.start - trace->slices.ts.at[work->launch], 0)).text);
    }
    const int64_t exposed =
        time.end - time.start -
        devices_covered(&trace->devices, device->spans[WORK_COMPUTE], time.start, time.end);
    if (work->kind != WORK_COMPUTE && exposed > 0)
        buffer_printf(text, "; no computation hides %s of it", units_duration(exposed).text);
}

void tell_of_device_work(const Trace *trace, SliceId slice, Why *why)
{
    const Devices *devices = &trace->devices;
    for (size_t i = 0; i < devices->list.count; i++) {
        const Device *device = &devices->list.at[i];
        for (uint32_t row = device->work.first; row < device->work.end; row++) {
            if (devices->work.at[row].slice != slice)
                continue;
            Buffer text = { 0 };
            describe_work(trace, device, &devices->work.at[row], &text);
            why->cause = arena_text(&why->strings, buffer_text(&text));
            why->advice = NULL;
            buffer_free(&text);
            return;
        }
    }
}
