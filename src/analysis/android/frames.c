#include "analysis/android/frames.h"

#include "analysis/android/marks.h"
#include "analysis/quantile.h"
#include "base/alloc.h"
#include "base/numbers.h"

enum {
    USUAL_REFRESH = BILLION / 60,
    SLOWEST_REFRESH = BILLION / 20,
    NEARBY_VSYNCS = 8,
    MOST_UI_THREADS = 8,
};

typedef struct {
    const Trace *trace;
    AppFrames *frames;
    Map by_token;   /* (token, process) */
    Map latest_ui;  /* by process: a row */
    IdColumn prior; /* by row: that of the process's UI slice before */
} Join;

static int64_t start_of(const Trace *trace, SliceId slice)
{
    return trace->slices.ts.at[slice];
}

static uint32_t add_row(Join *join, const AppSlice *mark)
{
    column_push(&join->frames->all, (AppFrame){ .token = mark->number,
                                                .ts = NO_NUMBER,
                                                .dur = NO_NUMBER,
                                                .overrun = NO_NUMBER,
                                                .late_start = NO_NUMBER,
                                                .ui_time = NO_NUMBER,
                                                .render_time = NO_NUMBER,
                                                .render_end = NO_NUMBER,
                                                .process = mark_process(join->trace, mark),
                                                .expected = NO_ID,
                                                .actual = NO_ID,
                                                .ui = NO_ID,
                                                .render = NO_ID,
                                                .slice = NO_ID });
    column_push(&join->prior, NO_ID);
    return (uint32_t)join->frames->all.count - 1;
}

/* A UI thread waits until the render thread has taken its frame over, so that is the one whose
 * slice is under way. Of several, it is the one that began first. */
static uint32_t row_that_hands_over(const Join *join, const AppSlice *render)
{
    const Trace *trace = join->trace;
    uint32_t row = map_get(&join->latest_ui, mark_process(trace, render), 0), found = NO_ID;
    for (int i = 0; i < MOST_UI_THREADS && row != NO_ID; i++, row = join->prior.at[row])
        if (trace_slice_end(trace, join->frames->all.at[row].ui) >= start_of(trace, render->slice))
            found = row;
    return found;
}

static uint32_t row_of(Join *join, const AppSlice *mark)
{
    const ProcessId process = mark_process(join->trace, mark);
    const size_t count = join->frames->all.count;
    const uint32_t row = mark->number != NO_NUMBER
                             ? map_intern(&join->by_token, (uint64_t)mark->number, process, count)
                         : mark->role == APP_RENDER_FRAME ? row_that_hands_over(join, mark)
                                                          : NO_ID;
    return row < count ? row : add_row(join, mark);
}

static void add_actual(const Trace *trace, AppFrame *frame, const AppSlice *mark)
{
    const int64_t dur = trace_slice_duration(trace, mark->slice);
    if (!frame->actual_count++) {
        frame->actual = mark->slice;
        frame->ts = start_of(trace, mark->slice);
    }
    if (frame->slice == NO_ID || mark->detail > frame->outcome) {
        frame->slice = mark->slice;
        frame->outcome = mark->detail;
    }
    if (dur != UNFINISHED)
        frame->dur = MAX(frame->dur, dur);
}

static void add_render(const Trace *trace, AppFrame *frame, SliceId slice)
{
    const int64_t dur = trace_slice_duration(trace, slice);
    if (!frame->render_count++)
        frame->render = slice;
    if (dur == UNFINISHED)
        return;
    frame->render_time = saturating_add(MAX(frame->render_time, 0), dur);
    frame->render_end = MAX(frame->render_end, start_of(trace, slice) + dur);
}

static void add_ui(Join *join, uint32_t row, SliceId slice)
{
    AppFrame *frame = &join->frames->all.at[row];
    const int64_t dur = trace_slice_duration(join->trace, slice);
    frame->ui = slice;
    frame->ui_time = dur == UNFINISHED ? NO_NUMBER : dur;
    join->prior.at[row] = map_get(&join->latest_ui, frame->process, 0);
    map_put(&join->latest_ui, frame->process, 0, row);
}

static void add_mark(Join *join, const AppSlice *mark)
{
    const uint32_t row = row_of(join, mark);
    AppFrame *frame = &join->frames->all.at[row];
    join->frames->has_timeline |= mark->role == APP_ACTUAL_FRAME;
    if (mark->role == APP_ACTUAL_FRAME)
        add_actual(join->trace, frame, mark);
    else if (mark->role == APP_RENDER_FRAME)
        add_render(join->trace, frame, mark->slice);
    else if (mark->role == APP_EXPECTED_FRAME)
        frame->expected = MIN(frame->expected, mark->slice);
    else if (frame->ui == NO_ID)
        add_ui(join, row, mark->slice);
}

/* A UI thread is often called for a frame only to find that nothing has changed. */
static bool was_drawn(const Trace *trace, const AppFrame *frame)
{
    return frame->actual_count || frame->render_count ||
           (frame->ui != NO_ID && mark_of(trace, frame->ui)->role == APP_WHOLE_FRAME);
}

static void time_by_slices(const Trace *trace, AppFrame *frame)
{
    frame->ts = start_of(trace, MIN(frame->ui, frame->render));
    if (frame->render == NO_ID)
        frame->dur = frame->ui_time;
    else if (frame->render_end != NO_NUMBER)
        frame->dur = frame->render_end - frame->ts;
    const bool is_mostly_ui =
        frame->render == NO_ID || start_of(trace, frame->render) - frame->ts > frame->render_time;
    frame->slice = frame->ui != NO_ID && is_mostly_ui ? frame->ui : frame->render;
}

static void judge_by_timeline(const Trace *trace, AppFrame *frame)
{
    if (frame->expected == NO_ID || frame->actual == NO_ID)
        return;
    frame->late_start = frame->ts - start_of(trace, frame->expected);
    if (frame->dur != NO_NUMBER && trace_slice_duration(trace, frame->expected) != UNFINISHED)
        frame->overrun = frame->ts + frame->dur - trace_slice_end(trace, frame->expected);
}

/* The rate may change, and vsyncs pause while nobody draws. 0 if none are near. */
static int64_t refresh_around(const IntColumn *vsyncs, size_t next)
{
    int64_t gaps[2 * NEARBY_VSYNCS];
    size_t count = 0;
    for (size_t i = MAX(next, NEARBY_VSYNCS + 1) - NEARBY_VSYNCS;
         i < MIN(next + NEARBY_VSYNCS, vsyncs->count); i++)
        if (vsyncs->at[i] - vsyncs->at[i - 1] <= SLOWEST_REFRESH)
            gaps[count++] = vsyncs->at[i] - vsyncs->at[i - 1];
    return count ? quantile(gaps, count, 50) : 0;
}

static void judge_by_vsync(const Trace *trace, AppFrames *frames, AppFrame *frame)
{
    const IntColumn *vsyncs = &trace->apps.vsyncs;
    const size_t next = sort_lower_bound(vsyncs->at, 0, vsyncs->count, frame->ts + 1);
    int64_t refresh = refresh_around(vsyncs, next);
    if (next && frame->ui != NO_ID && frame->ts - vsyncs->at[next - 1] < refresh)
        frame->late_start = frame->ts - vsyncs->at[next - 1];
    if (!refresh) {
        refresh = USUAL_REFRESH;
        frames->assumes_refresh_rate = true;
    }
    if (frame->dur != NO_NUMBER)
        frame->overrun = saturating_add(MAX(frame->late_start, 0), frame->dur) - refresh;
    frame->outcome = frame->overrun > 0 ? FRAME_APP_LATE : FRAME_ON_TIME;
}

AppFrames app_frames_find(const Trace *trace)
{
    AppFrames frames = { 0 };
    Join join = { trace, .frames = &frames };
    for (size_t i = 0; i < trace->apps.slices.count; i++)
        if (role_is_of_frame(trace->apps.slices.at[i].role))
            add_mark(&join, &trace->apps.slices.at[i]);
    map_free(&join.by_token);
    map_free(&join.latest_ui);
    column_free(&join.prior);

    uint32_t kept = 0;
    for (size_t row = 0; row < frames.all.count; row++) {
        AppFrame frame = frames.all.at[row];
        if (!was_drawn(trace, &frame))
            continue;
        if (frame.actual == NO_ID)
            time_by_slices(trace, &frame);
        if (frames.has_timeline)
            judge_by_timeline(trace, &frame);
        else
            judge_by_vsync(trace, &frames, &frame);
        if (frame_is_janky(&frame))
            map_put(&frames.by_slice, frame.slice, 0, kept);
        frames.all.at[kept++] = frame;
    }
    frames.all.count = kept;
    return frames;
}

void app_frames_free(AppFrames *frames)
{
    column_free(&frames->all);
    map_free(&frames->by_slice);
}
