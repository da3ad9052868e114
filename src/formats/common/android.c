/* Lists the slices that have an AppRole, and completes what their names alone do not tell. */
#include "formats/common/android.h"

#include "base/alloc.h"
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

static AppSlice interpret_frame(Builder *builder, SliceId slice, StringId layer_key)
{
    Trace *trace = builder->trace;
    AppSlice frame = { .role = APP_EXPECTED_FRAME };
    if (!text_to_int(builder_text(builder, trace->slices.name.at[slice]), &frame.number) ||
        frame.number <= 0)
        frame.number = NO_NUMBER;
    if (kind_of(trace, slice) == TRACK_EXPECTED_FRAMES)
        return frame;
    name_drawer(builder, slice, layer_key);
    frame.role = APP_ACTUAL_FRAME;
    frame.detail = android_frame_outcome(text_argument(builder, slice, trace->facts.keys.jank));
    column_resize(&trace->slices.role, trace->slices.ts.count);
    trace->slices.role.at[slice] =
        frame.detail >= FRAME_OTHER_JANK ? SLICE_MISSED_FRAME : SLICE_WORK;
    return frame;
}

/* What the distinct names mean. */
typedef struct {
    COLUMN(AppSlice) all;
    IdColumn by_name; /* one more than the position in `all` */
    Map completions;  /* by the number of a launch */
} Glossary;

static Glossary read_names(Builder *builder)
{
    const Trace *trace = builder->trace;
    const NameSieve sieve = android_name_sieve();
    Glossary glossary = { 0 };
    for (StringId name = 0; name < trace->name_locations.count; name++) {
        AppSlice meaning;
        const Text text = names_slices(trace, name) ? builder_text(builder, name) : TEXT("");
        const NameKind kind = name_sieve_passes(&sieve, text)
                                  ? android_name_meaning(builder, text, &meaning)
                                  : NAME_PLAIN;
        if (kind == NAME_PLAIN)
            continue;
        if (kind == NAME_MARKS)
            column_put(&glossary.by_name, name, (uint32_t)glossary.all.count + 1);
        else
            map_put(&glossary.completions, (uint64_t)meaning.number, 0,
                    (uint32_t)glossary.all.count);
        column_push(&glossary.all, meaning);
    }
    return glossary;
}

static bool interpret_name(const Trace *trace, const Glossary *glossary, SliceId slice,
                           AppSlice *mark)
{
    const StringId name = trace->slices.name.at[slice];
    if (name >= glossary->by_name.count || !glossary->by_name.at[name])
        return false;
    *mark = glossary->all.at[glossary->by_name.at[name] - 1];
    if (mark->role != APP_LAUNCH)
        return kind_of(trace, slice) == TRACK_CALLS &&
               trace->tracks.at[trace->slices.track.at[slice]].thread != NO_ID &&
               (mark->role != APP_WHOLE_FRAME || !trace->slices.depth.at[slice]);
    const uint32_t completion = map_get(&glossary->completions, (uint64_t)mark->number, 0);
    if (mark->number != NO_NUMBER && completion != NO_ID)
        *mark = glossary->all.at[completion];
    return kind_of(trace, slice) == TRACK_ASYNC;
}

static void list_slices(Builder *builder, const Glossary *glossary)
{
    Trace *trace = builder->trace;
    const StringId layer_key = known_key(builder, ANDROID_LAYER);
    for (SliceId slice = 0; slice < trace->slices.ts.count; slice++) {
        AppSlice mark;
        if (slice_is_frame(trace, slice))
            mark = interpret_frame(builder, slice, layer_key);
        else if (!interpret_name(trace, glossary, slice, &mark))
            continue;
        mark.slice = slice;
        column_push(&trace->apps.slices, mark);
    }
}

/* Android 10 to 12 name the package only in a second slice, which starts inside the numbered one.
 */
static void name_launches(Trace *trace)
{
    AppSlice *numbered = NULL;
    for (size_t i = 0; i < trace->apps.slices.count; i++) {
        AppSlice *launch = &trace->apps.slices.at[i];
        if (launch->role == APP_LAUNCH && launch->number != NO_NUMBER)
            numbered = launch;
        else if (launch->role == APP_LAUNCH && numbered && !numbered->subject &&
                 trace->slices.ts.at[launch->slice] < trace_slice_end(trace, numbered->slice))
            numbered->subject = launch->subject;
    }
}

/* NO_ID unless there is just one: several belong to different displays or devices. */
static TrackId only_counter(Builder *builder, const char *name)
{
    const Trace *trace = builder->trace;
    const StringId id = builder_find_string(builder, text_of(name));
    TrackId found = NO_ID;
    for (TrackId track = 0; track < trace->tracks.count; track++) {
        if (trace->tracks.at[track].kind != TRACK_COUNTER || trace->tracks.at[track].name != id)
            continue;
        if (found != NO_ID)
            return NO_ID;
        found = track;
    }
    return found;
}

/* The counter flips at each vsync. */
static void list_vsyncs(Builder *builder)
{
    Trace *trace = builder->trace;
    TrackId track = only_counter(builder, "VSYNC-app");
    if (track == NO_ID)
        track = only_counter(builder, "VSYNC");
    for (size_t row = 0; track != NO_ID && row < trace->counters.ts.count; row++)
        if (trace->counters.track.at[row] == track)
            column_push(&trace->apps.vsyncs, trace->counters.ts.at[row]);
}

void conventions_of_android(Builder *builder)
{
    Trace *trace = builder->trace;
    const bool has_timeline = has_track(trace, TRACK_ACTUAL_FRAMES);
    Glossary glossary = read_names(builder);
    if (has_timeline)
        trace->facts.keys.jank = known_key(builder, ANDROID_JANK);
    if (has_timeline || glossary.by_name.count)
        list_slices(builder, &glossary);
    if (!has_timeline && trace->apps.slices.count)
        list_vsyncs(builder);
    name_launches(trace);
    column_free(&glossary.all);
    column_free(&glossary.by_name);
    map_free(&glossary.completions);

    const StringId renderer = builder_find_string(builder, TEXT("RenderThread"));
    for (ThreadId id = 0; id < trace->threads.count; id++)
        if (trace->threads.at[id].name == renderer)
            trace->threads.at[id].role = THREAD_RENDERER;
}
