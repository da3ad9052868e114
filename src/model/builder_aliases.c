/* Finds something to call the processes whose names were not recorded. */
#include "model/args.h"
#include "model/builder_state.h"

/* An app's layers are called "TX - PACKAGE/ACTIVITY#7". Only SurfaceFlinger's frames have none. */
static Text drawer_of_frame(Builder *builder, SliceId frame)
{
    ArgReader reader = args_open(builder->trace, builder->trace->slices.args.at[frame]);
    for (Arg arg; args_next_packed(&reader, &arg);) {
        if (!text_is(builder_text(builder, arg.key), ARG_LAYER))
            continue;
        Text layer =
            arg.type == ARG_STRING ? builder_text(builder, (StringId)arg.integer) : arg.text;
        layer = text_from(layer, text_starts(layer, "TX - ") ? strlen("TX - ") : 0);
        const Text package = text_head(layer, text_find_char(layer, '/'));
        const bool is_package = package.size < layer.size &&
                                text_find_char(package, '.') != TEXT_NOT_FOUND &&
                                text_find_char(package, ' ') == TEXT_NOT_FOUND;
        return is_package ? package : TEXT("");
    }
    return TEXT("surfaceflinger");
}

static void name_drawer(Builder *builder, SliceId slice)
{
    Trace *trace = builder->trace;
    const Track *track = &trace->tracks.at[trace->slices.track.at[slice]];
    if (track->kind != TRACK_ACTUAL_FRAMES || track->process == NO_ID)
        return;
    Process *process = &trace->processes.at[track->process];
    if (process->name || process->alias)
        return;
    /* The text may lie in the pool that it is added to. */
    Buffer name = { 0 };
    buffer_add(&name, drawer_of_frame(builder, slice));
    process->alias = builder_string(builder, buffer_text(&name));
    buffer_free(&name);
}

/* The kernel calls a main thread after its program. */
static void name_after_main_thread(Trace *trace, const Thread *thread)
{
    Process *process = thread->process == NO_ID ? NULL : &trace->processes.at[thread->process];
    if (process && process->pid == thread->tid && !process->name && !process->alias)
        process->alias = thread->name;
}

void builder_find_aliases(Builder *builder)
{
    Trace *trace = builder->trace;
    bool has_frames = false;
    for (TrackId track = 0; track < trace->tracks.count; track++)
        has_frames |= trace->tracks.at[track].kind == TRACK_ACTUAL_FRAMES;
    for (SliceId slice = 0; has_frames && slice < trace->slices.ts.count; slice++)
        name_drawer(builder, slice);
    for (ThreadId id = IDLE_THREAD + 1; trace->sched.ts.count && id < trace->threads.count; id++)
        name_after_main_thread(trace, &trace->threads.at[id]);
}
