#include "analysis/apps.h"

#include "analysis/task_names.h"
#include "model/args.h"

static const Track *track_of(const Trace *trace, SliceId slice)
{
    return &trace->tracks.at[trace->slices.track.at[slice]];
}

Text slice_jank(const Trace *trace, SliceId slice)
{
    Arg reason;
    return slice_is_janky(trace, slice) &&
                   args_find(trace, trace->slices.args.at[slice], trace->facts.keys.jank, &reason)
               ? reason.text
               : TEXT("");
}

/* Whether the frame's token is the second word, as in "Choreographer#doFrame 191058", "DrawFrames
 * 191058" and SurfaceFlinger's "commit 191057 vsyncIn 10.18ms". */
static bool names_frame(Text name, Text token)
{
    text_word(&name);
    return text_equal(text_word(&name), token);
}

/* The longest slice on a thread of the frame's process that names it and is under way during it; or
 * NO_ID. */
static SliceId longest_work_on(const Trace *trace, SliceId frame)
{
    const Slices *slices = &trace->slices;
    const Text token = trace_text(trace, slices->name.at[frame]);
    const ProcessId process = track_of(trace, frame)->process;
    const int64_t start = slices->ts.at[frame], end = trace_slice_end(trace, frame);
    SliceId longest = NO_ID;
    for (SliceId slice = 0; slice < slices->ts.count && slices->ts.at[slice] <= end; slice++) {
        const ThreadId thread = track_of(trace, slice)->thread;
        if (thread != NO_ID && trace_slice_end(trace, slice) > start &&
            trace->threads.at[thread].process == process &&
            names_frame(trace_text(trace, slices->name.at[slice]), token) &&
            (longest == NO_ID || slices->dur.at[slice] > slices->dur.at[longest]))
            longest = slice;
    }
    return longest;
}

static ThreadId drawing_thread(const Trace *trace, SliceId frame)
{
    const SliceId work = longest_work_on(trace, frame);
    if (work != NO_ID)
        return track_of(trace, work)->thread;
    const ProcessId process = track_of(trace, frame)->process;
    for (ThreadId id = 0; id < trace->threads.count; id++)
        if (trace->threads.at[id].process == process && task_is_main_thread(trace, id))
            return id;
    return NO_ID;
}

ThreadId slice_thread_behind(const Trace *trace, SliceId slice)
{
    if (slice_is_frame(trace, slice))
        return drawing_thread(trace, slice);
    const ThreadId launched = slice_launched_thread(trace, slice);
    return launched == NO_ID ? track_of(trace, slice)->thread : launched;
}
