#include "analysis/gpu/idle.h"

#include "base/alloc.h"
#include "base/sort.h"

typedef struct {
    const GpuHost *host;
    const Trace *trace;
    Interval window;
    IdleVisitor *visit;
    void *context;
    IdlePiece piece; /* the last one; the next starts where it ends */
} Walk;

static void add_piece(Walk *self, int64_t end, IdleCause cause, SliceId code)
{
    IdlePiece *piece = &self->piece;
    piece->time =
        (Interval){ MAX(piece->time.end, self->window.start), MIN(end, self->window.end) };
    piece->cause = cause;
    piece->code = code;
    if (piece->time.start < piece->time.end)
        self->visit(self->context, piece);
    piece->time.end = end;
}

static void blame_code(Walk *self, int64_t end)
{
    while (self->piece.time.end < MIN(end, self->window.end)) {
        int64_t until = end;
        const SliceId code = gpu_host_code(self->host, self->piece.track,
                                           MAX(self->piece.time.end, self->window.start), &until);
        add_piece(self, until, IDLE_LATE, code);
    }
}

static void blame_blocks(Walk *self, int64_t end)
{
    const Interval late = { self->piece.time.end, end };
    const RowRange range = gpu_host_blocks(self->host, self->piece.track, late);
    for (uint32_t i = range.first; i < range.end && self->piece.time.end < end; i++) {
        const Block block = self->host->threads[self->piece.track].blocks.at[i];
        const int64_t length = MIN(trace_slice_end(self->trace, block.call), end) -
                               self->trace->slices.ts.at[block.call];
        add_piece(self, self->piece.time.end + MIN(length, end - self->piece.time.end),
                  block.for_copy ? IDLE_COPY : IDLE_SYNC,
                  gpu_operator_of(self->trace, block.call, true));
    }
}

/* After the last work, the thread of the steps is the one that could have launched more. */
static void explain_gap(Walk *self, const Device *device, Interval gap, const DeviceWork *next)
{
    const SliceId launch = next ? next->launch : NO_ID;
    const TrackId track = launch != NO_ID                    ? self->trace->slices.track.at[launch]
                          : next || device->process == NO_ID ? NO_ID
                                                             : self->host->leaders[device->process];
    self->piece = (IdlePiece){
        .time.end = gap.start, .track = track, .next = next, .gap = gap.end - gap.start
    };
    if (track != NO_ID) {
        const int64_t launched =
            next ? MIN(trace_slice_end(self->trace, launch), gap.end) : gap.end;
        blame_blocks(self, launched);
        blame_code(self, launched);
    }
    add_piece(self, gap.end, track == NO_ID ? IDLE_UNKNOWN : IDLE_QUEUED, NO_ID);
}

void gpu_visit_idle(const GpuHost *host, const Device *device, Interval window, IdleVisitor *visit,
                    void *context)
{
    const Trace *trace = host->trace;
    Walk walk = { host, trace, window, visit, .context = context };
    const BusySpan *spans = trace->devices.spans.at;
    const DeviceWork *work = trace->devices.work.at;
    const int64_t *starts = trace->slices.ts.at;
    const RowRange all = device->spans[COVER_ALL];
    uint32_t span = all.first, next = device->work.first;
    BISECT(span, all.end, spans[span].start <= window.start);
    BISECT(next, device->work.end, starts[work[next].slice] <= window.start);
    for (; span <= all.end; span++) {
        const Interval gap = { span > all.first ? spans[span - 1].end : window.start,
                               span < all.end ? spans[span].start : window.end };
        if (gap.start >= window.end)
            break;
        while (next < device->work.end && starts[work[next].slice] < gap.end)
            next++;
        explain_gap(&walk, device, gap, span < all.end ? &work[next] : NULL);
    }
}
