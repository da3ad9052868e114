/* The names and arguments that SurfaceFlinger and the activity manager give their slices. */
#include "formats/common/android.h"

#include "formats/common/conventions.h"

static TrackKind kind_of(const Trace *trace, SliceId slice)
{
    return trace->tracks.at[trace->slices.track.at[slice]].kind;
}

/* Its `at` is NULL if the slice has no such argument. */
static Text text_argument(Builder *builder, SliceId slice, StringId key)
{
    ArgReader reader = args_open(builder->trace, builder->trace->slices.args.at[slice]);
    for (Arg arg; args_next_packed(&reader, &arg);)
        if (arg.key == key)
            return arg.type == ARG_STRING ? builder_text(builder, (StringId)arg.integer)
                   : arg.type == ARG_TEXT ? arg.text
                                          : TEXT("");
    return (Text){ 0 };
}

/* An app's layers are called "TX - PACKAGE/ACTIVITY#7". Only SurfaceFlinger's frames have none. */
static Text drawer_of(Text layer)
{
    if (!layer.at)
        return TEXT("surfaceflinger");
    layer = text_from(layer, text_starts(layer, "TX - ") ? strlen("TX - ") : 0);
    const Text package = text_head(layer, text_find_char(layer, '/'));
    const bool is_package = package.size < layer.size &&
                            text_find_char(package, '.') != TEXT_NOT_FOUND &&
                            text_find_char(package, ' ') == TEXT_NOT_FOUND;
    return is_package ? package : TEXT("");
}

static void name_drawer(Builder *builder, SliceId frame, StringId layer_key)
{
    Trace *trace = builder->trace;
    const ProcessId id = trace->tracks.at[trace->slices.track.at[frame]].process;
    Process *process = id == NO_ID ? NULL : &trace->processes.at[id];
    if (process && !process->name && !process->alias)
        process->alias =
            builder_string(builder, drawer_of(text_argument(builder, frame, layer_key)));
}

/* Readers mark missed frames, but a share file of version 1 has only their arguments. */
static bool may_lack_marks(Builder *builder)
{
    for (size_t i = 0; i < builder->trace->inputs.count; i++)
        if (text_is(builder_text(builder, builder->trace->inputs.at[i].format), "share"))
            return true;
    return false;
}

static void interpret_frames(Builder *builder)
{
    Trace *trace = builder->trace;
    const StringId jank_key = trace->facts.keys.jank = known_key(builder, ANDROID_JANK);
    const StringId layer_key = known_key(builder, ANDROID_LAYER);
    const bool marks = may_lack_marks(builder);
    for (SliceId slice = 0; slice < trace->slices.ts.count; slice++) {
        if (kind_of(trace, slice) != TRACK_ACTUAL_FRAMES)
            continue;
        name_drawer(builder, slice, layer_key);
        if (marks && android_is_jank(text_argument(builder, slice, jank_key))) {
            column_resize(&trace->slices.role, trace->slices.ts.count);
            builder_slice_role(builder, slice, SLICE_MISSED_FRAME);
        }
    }
}

/* "launching: PACKAGE" names it. For "launchingActivity#7", an instant at its end does:
 * "launchingActivity#7:completed-cold:PACKAGE". `rest` are the later candidates. */
static Text launched_package(Builder *builder, Text name, const SliceId *rest, const SliceId *end)
{
    if (text_starts(name, "launching: "))
        return text_from(name, strlen("launching: "));
    for (; text_starts(name, "launchingActivity#") && rest < end; rest++) {
        const Text other = builder_text(builder, builder->trace->slices.name.at[*rest]);
        if (text_starts(other, name.at) && text_starts(text_from(other, name.size), ":completed"))
            return text_from(other, text_find_last(other, ':') + 1);
    }
    return TEXT("");
}

static IdColumn slices_about_launching(Builder *builder)
{
    const Trace *trace = builder->trace;
    ByteColumn is_about = { 0 };
    for (StringId name = 0; name < trace->name_locations.count; name++)
        if (names_slices(trace, name) && text_starts(builder_text(builder, name), "launching"))
            column_put(&is_about, name, true);
    IdColumn slices = { 0 };
    for (SliceId slice = 0; is_about.count && slice < trace->slices.ts.count; slice++)
        if (trace->slices.name.at[slice] < is_about.count &&
            is_about.at[trace->slices.name.at[slice]])
            column_push(&slices, slice);
    column_free(&is_about);
    return slices;
}

static void find_launches(Builder *builder)
{
    Trace *trace = builder->trace;
    IdColumn slices = slices_about_launching(builder);
    for (size_t i = 0; i < slices.count; i++) {
        if (kind_of(trace, slices.at[i]) != TRACK_ASYNC)
            continue;
        const Text name = builder_text(builder, trace->slices.name.at[slices.at[i]]);
        const Text app =
            launched_package(builder, name, slices.at + i + 1, slices.at + slices.count);
        if (app.size)
            column_push(&trace->launches, (Launch){ slices.at[i], builder_string(builder, app) });
    }
    column_free(&slices);
}

void conventions_of_android(Builder *builder)
{
    Trace *trace = builder->trace;
    if (has_track(trace, TRACK_ACTUAL_FRAMES))
        interpret_frames(builder);
    if (has_track(trace, TRACK_ASYNC))
        find_launches(builder);
    const StringId renderer = builder_find_string(builder, TEXT("RenderThread"));
    for (ThreadId id = 0; id < trace->threads.count; id++)
        if (trace->threads.at[id].name == renderer)
            trace->threads.at[id].role = THREAD_RENDERER;
}
