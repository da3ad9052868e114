/* Work and idle time, added up by name. */
#include "analysis/gpu/gpu.h"
#include "base/alloc.h"
#include "base/numbers.h"

/* What it takes a host to get from one launch to the next, if it does nothing else. */
enum { SHORT_GAP = 100 * 1000 };

static GpuSum *add_time(GpuSums *sums, const Trace *trace, SliceId named, uint32_t group,
                        int64_t time, Place place)
{
    const StringId name = named == NO_ID ? 0 : trace_name_stem(trace, trace->slices.name.at[named]);
    const uint32_t row = map_intern(&sums->by_key, name, group, sums->rows.count);
    if (row == sums->rows.count)
        column_push(&sums->rows, (GpuSum){ name, group, .longest_time = -1 });
    GpuSum *sum = &sums->rows.at[row];
    sum->time = saturating_add(sum->time, time);
    sums->total = saturating_add(sums->total, time);
    if (time > sum->longest_time) {
        sum->longest_time = time;
        sum->longest = place;
    }
    return sum;
}

void gpu_sums_add(GpuSums *sums, const Trace *trace, SliceId named, uint32_t group, int64_t time,
                  Place place)
{
    add_time(sums, trace, named, group, time, place)->count++;
}

void gpu_sums_free(GpuSums *sums)
{
    column_free(&sums->rows);
    map_free(&sums->by_key);
}

const GpuSum *gpu_sums_largest(const GpuSums *sums, unsigned groups)
{
    const GpuSum *largest = NULL;
    for (size_t i = 0; i < sums->rows.count; i++) {
        const GpuSum *sum = &sums->rows.at[i];
        if (groups >> sum->group & 1 && (!largest || sum->time > largest->time))
            largest = sum;
    }
    return largest;
}

int64_t gpu_selected_time(const Trace *trace, const GpuUse *use, const DeviceWork *work)
{
    const int64_t start = trace->slices.ts.at[work->slice];
    const int64_t end = start + trace->slices.dur.at[work->slice];
    const int64_t time = intervals_overlap(use->selected, start, end);
    return time || intervals_touch(use->selected, start, end) ? time : -1;
}

static void sum_work(const Gpu *gpu, const GpuUse *use, bool by_operator, GpuSums *sums)
{
    const Trace *trace = gpu->trace;
    const RowRange range = use->device->work;
    for (uint32_t i = range.first; i < range.end && !progress_cancelled(gpu->progress); i++) {
        const DeviceWork *work = &trace->devices.work.at[i];
        const int64_t time = gpu_selected_time(trace, use, work);
        if (time < 0)
            continue;
        const SliceId named = !by_operator            ? work->slice
                              : work->launch == NO_ID ? NO_ID
                                                      : gpu_operator_of(trace, work->launch, false);
        gpu_sums_add(sums, trace, named, work->kind, time,
                     place_of(PLACE_SLICE, named == NO_ID ? work->slice : named));
    }
}

void gpu_sum_kernels(const Gpu *gpu, const GpuUse *use, GpuSums *sums)
{
    sum_work(gpu, use, false, sums);
}

void gpu_sum_operators(const Gpu *gpu, const GpuUse *use, GpuSums *sums)
{
    sum_work(gpu, use, true, sums);
}

typedef struct {
    const Trace *trace;
    TrackId track;
    GpuIdle *idle;
    COLUMN(const DeviceWork *) last_gaps; /* by row of the sums */
} IdleSummer;

static void add_idle(void *context, const IdlePiece *piece)
{
    IdleSummer *self = context;
    GpuIdle *idle = self->idle;
    const int64_t time = piece->time.end - piece->time.start;
    GpuSum *sum = add_time(&idle->by_code, self->trace, piece->code, piece->cause, time,
                           (Place){ PLACE_TRACK, self->track, piece->time });
    const size_t row = (size_t)(sum - idle->by_code.rows.at);
    const DeviceWork **last = column_reach(&self->last_gaps, row);
    sum->count += *last != piece->next;
    *last = piece->next;
    idle->by_cause[piece->cause] = saturating_add(idle->by_cause[piece->cause], time);
    if (piece->gap < SHORT_GAP && piece->next && gpu_is_tiny(self->trace, piece->next) &&
        (piece->cause == IDLE_LATE || piece->cause == IDLE_QUEUED))
        idle->before_tiny += time;
}

void gpu_sum_idle(const Gpu *gpu, const GpuUse *use, GpuIdle *idle)
{
    IdleSummer summer = { gpu->trace, use->device->track, .idle = idle };
    const Interval bounds = use->bounds;
    const Intervals touched = intervals_touching(use->selected, bounds.start, bounds.end);
    for (size_t i = 0; i < touched.count && !progress_cancelled(gpu->progress); i++) {
        const Interval window = { MAX(touched.at[i].start, bounds.start),
                                  MIN(touched.at[i].end, bounds.end) };
        gpu_visit_idle(&gpu->host, use->device, window, add_idle, &summer);
    }
    column_free(&summer.last_gaps);
}
