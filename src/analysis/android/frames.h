/* The frames that each process drew: what the display expected, what it got, and the slices that
 * did the work. They are joined by token or, in systems that have none, by time. */
#pragma once

#include "model/trace.h"

/* Numbers are NO_NUMBER, and ids NO_ID, where the trace does not tell. */
typedef struct {
    int64_t token;
    int64_t ts, dur;     /* of its actual frames; else from the start of its slices to their end */
    int64_t overrun;     /* how long after its deadline it ended; negative if before */
    int64_t late_start;  /* how long after the expected time it began */
    int64_t ui_time;     /* the length of `ui` */
    int64_t render_time; /* of all its slices on the render thread */
    int64_t render_end;
    ProcessId process;
    /* The first of each. There may be an actual frame and a drawing for each layer. */
    SliceId expected, actual, ui, render;
    /* Stands for it on the timeline: the worst actual frame, or else the thread's that took longer.
     */
    SliceId slice;
    uint32_t actual_count, render_count;
    FrameOutcome outcome;
} AppFrame;

typedef struct {
    COLUMN(AppFrame) all; /* by the start of their first slices */
    Map by_slice;         /* from AppFrame.slice, of the janky ones */
    /* Without a frame timeline, a frame is due one refresh after its vsync. */
    bool has_timeline;
    bool assumes_refresh_rate; /* 60 Hz, for lack of vsyncs */
} AppFrames;

AppFrames app_frames_find(const Trace *trace);
void app_frames_free(AppFrames *frames);

static inline bool frame_is_janky(const AppFrame *frame)
{
    return frame->outcome >= FRAME_OTHER_JANK;
}

/* The janky frame for which the slice stands, or NULL. */
static inline const AppFrame *frames_janky_at(const AppFrames *frames, SliceId slice)
{
    const uint32_t row = map_get(&frames->by_slice, slice, 0);
    return row == NO_ID ? NULL : &frames->all.at[row];
}
