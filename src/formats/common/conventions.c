#include "formats/common/conventions.h"

#include "base/alloc.h"

#define GECKO_PAINT_STAGES \
    "Vsync Refresh Scripts Styles Reflow DisplayList Rasterize Composite LayerTransaction"

#define ANY NULL

/* The first that fits counts. A name that ends in `*` is a prefix, and needs a category. */
typedef struct {
    const char *category, *name;
    SliceRole role;
} Rule;

static const Rule rules[] = {
    /* DFTracer and gprofng */
    { "POSIX", ANY, SLICE_IO_CALL },
    { "STDIO", ANY, SLICE_IO_CALL },
    /* Android */
    { "binder", ANY, SLICE_REMOTE_CALL },
    /* V8 and Chrome */
    { "(garbage collector)", ANY, SLICE_GARBAGE_COLLECTION },
    { "(idle)", ANY, SLICE_IDLE },
    { ANY, "MinorGC", SLICE_GARBAGE_COLLECTION },
    { ANY, "MajorGC", SLICE_GARBAGE_COLLECTION },
    { "v8", "V8.GC*", SLICE_GARBAGE_COLLECTION },
    { "disabled-by-default-devtools.timeline", "RunTask", SLICE_TASK },
    { "toplevel", "ThreadControllerImpl::RunTask", SLICE_TASK },
    { "toplevel", "MessageLoop::RunTask", SLICE_TASK },
    /* Gecko. The first two span an incremental collection, with all that ran between its steps. */
    { "GC / CC", "GCMajor", SLICE_WORK },
    { "GC / CC", "CC", SLICE_WORK },
    { "GC / CC", ANY, SLICE_GARBAGE_COLLECTION },
    { "Idle", ANY, SLICE_IDLE },
    { "Other", "Runnable", SLICE_TASK },
    /* Dart and Bazel */
    { "GC", ANY, SLICE_GARBAGE_COLLECTION },
    { "gc notification", ANY, SLICE_GARBAGE_COLLECTION },
    /* Clang, whose headers have a category in later versions */
    { "", "Source", SLICE_HEADER },
    { "Source", "Source", SLICE_HEADER },
    { "", "InstantiateClass", SLICE_INSTANTIATION },
    { "", "InstantiateFunction", SLICE_INSTANTIATION },
    /* PyTorch's kernels, and MPI */
    { "kernel", "nccl*", SLICE_COLLECTIVE },
    { "kernel", "rccl*", SLICE_COLLECTIVE },
    { ANY, "MPI_Barrier", SLICE_COLLECTIVE },
    { ANY, "MPI_Allreduce", SLICE_COLLECTIVE },
    { ANY, "MPI_Allgather", SLICE_COLLECTIVE },
    { ANY, "MPI_Allgatherv", SLICE_COLLECTIVE },
    { ANY, "MPI_Alltoall", SLICE_COLLECTIVE },
    { ANY, "MPI_Alltoallv", SLICE_COLLECTIVE },
};

bool is_listed(Text word, const char *list)
{
    for (Text rest = text_of(list); rest.size;)
        if (text_equal(text_word(&rest), word))
            return true;
    return false;
}

bool has_track(const Trace *trace, TrackKind kind)
{
    for (TrackId track = 0; track < trace->tracks.count; track++)
        if (trace->tracks.at[track].kind == kind)
            return true;
    return false;
}

StringId known_key(Builder *builder, const char *key)
{
    const StringId id = builder_find_string(builder, text_of(key));
    return id == NO_ID ? 0 : id;
}

static void add_names_that_start(Builder *builder, Meaning meaning, Text prefix)
{
    Trace *trace = builder->trace;
    for (meaning.name = 0; meaning.name < trace->name_locations.count; meaning.name++)
        if (names_slices(trace, meaning.name) &&
            trace->locations.at[trace->name_locations.at[meaning.name]].category ==
                meaning.category &&
            text_equal(text_head(builder_text(builder, meaning.name), prefix.size), prefix))
            column_push(&trace->meanings, meaning);
}

/* Only what can occur in the trace is kept, which leaves few meanings to search. */
static void apply_rule(Builder *builder, const Rule *rule)
{
    Meaning meaning = { NO_ID, NO_ID, rule->role };
    if (rule->category &&
        (meaning.category = builder_find_string(builder, text_of(rule->category))) == NO_ID)
        return;
    const Text name = text_of(rule->name ? rule->name : "");
    if (text_ends(name, "*"))
        add_names_that_start(builder, meaning, text_head(name, name.size - 1));
    else if (!rule->name ||
             names_slices(builder->trace, meaning.name = builder_find_string(builder, name)))
        column_push(&builder->trace->meanings, meaning);
}

static void find_source_keys(Builder *builder)
{
    static const char *const spellings[SOURCE_SPELLINGS][2] = {
        { ARG_SOURCE_FILE, ARG_SOURCE_LINE },
        { "args.filename", "args.line" },
        { "args.src_file", "args.src_line" },
        { "args.data.url", "args.data.lineNumber" },
    };
    KnownKeys *keys = &builder->trace->facts.keys;
    for (size_t i = 0; i < SOURCE_SPELLINGS; i++) {
        keys->sources[i].file = known_key(builder, spellings[i][0]);
        keys->sources[i].line = known_key(builder, spellings[i][1]);
    }
}

void conventions_apply(Builder *builder)
{
    for (const Rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        apply_rule(builder, rule);
    find_source_keys(builder);
    builder->trace->facts.keys.subject = known_key(builder, "args.detail");
    if (has_track(builder->trace, TRACK_PAINT))
        builder->trace->facts.paint_stages = builder_string(builder, TEXT(GECKO_PAINT_STAGES));
    conventions_of_android(builder);
    conventions_of_io(builder);
    conventions_of_metrics(builder);
}
