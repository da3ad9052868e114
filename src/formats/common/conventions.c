#include "formats/common/conventions.h"

#include "base/alloc.h"

#define GECKO_PAINT_STAGES \
    "Vsync Refresh Scripts Styles Reflow DisplayList Rasterize Composite LayerTransaction"

/* Of Go, V8, ART, HotSpot, Gecko and CPython. */
#define COLLECTOR_FUNCTIONS                                                                       \
    "runtime.gcBgMarkWorker runtime.gcDrain runtime.gcAssistAlloc runtime.gcStart "               \
    "runtime.gcMark runtime.bgsweep runtime.sweepone runtime.scanobject "                         \
    "v8::internal::Heap::CollectGarbage v8::internal::Scavenger "                                 \
    "v8::internal::ConcurrentMarking:: "                                                          \
    "art::gc::Heap::CollectGarbageInternal "                                                      \
    "GCTaskThread::run GangWorker::run ConcurrentGCThread::run G1Evacuate G1CM G1Full G1ParScan " \
    "VM_G1 VM_GenCollect VM_ParallelGC ScavengeRootsTask:: "                                      \
    "js::GCMarker:: js::gc::GCRuntime::collect nsCycleCollector::Collect "                        \
    "gc_collect_main"

/* How the names of Chrome's and Firefox's pools and web workers start. */
static const char *const background_threads[] = {
    "ThreadPool", "TaskScheduler", "CompositorTileWorker", "DedicatedWorker", "DOM Worker",
};

#define ANY NULL

/* The first that fits counts. A name may start or end with `*`, and then needs a category. */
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
    { "", "* GC", SLICE_GARBAGE_COLLECTION },
    { "", "GC: Wait For Completion*", SLICE_GARBAGE_COLLECTION },
    /* V8 and Chrome */
    { "(garbage collector)", ANY, SLICE_GARBAGE_COLLECTION },
    { "(idle)", ANY, SLICE_IDLE },
    { ANY, "MinorGC", SLICE_GARBAGE_COLLECTION },
    { ANY, "MajorGC", SLICE_GARBAGE_COLLECTION },
    { "v8", "V8.GC*", SLICE_GARBAGE_COLLECTION },
    { "disabled-by-default-devtools.timeline", "RunTask", SLICE_TASK },
    { "toplevel", "ThreadControllerImpl::RunTask", SLICE_TASK },
    { "toplevel", "MessageLoop::RunTask", SLICE_TASK },
    /* Node */
    { "node,node.environment", "RunTimers", SLICE_TASK },
    { "node,node.environment", "CheckImmediate", SLICE_TASK },
    { "node,node.async_hooks", "*_CALLBACK", SLICE_TASK },
    /* Gecko. The first two span an incremental collection, with all that ran between its steps. */
    { "GC / CC", "GCMajor", SLICE_WORK },
    { "GC / CC", "CC", SLICE_WORK },
    { "GC / CC", ANY, SLICE_GARBAGE_COLLECTION },
    { "Idle", ANY, SLICE_IDLE },
    { "Other", "Runnable", SLICE_TASK },
    { "Other", "LongTask", SLICE_TASK },
    /* Java Flight Recorder */
    { "jdk.GCPhasePause", ANY, SLICE_GARBAGE_COLLECTION },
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
    { "Kernel", "nccl*", SLICE_COLLECTIVE },
    { ANY, "MPI_Barrier", SLICE_COLLECTIVE },
    { ANY, "MPI_Allreduce", SLICE_COLLECTIVE },
    { ANY, "MPI_Allgather", SLICE_COLLECTIVE },
    { ANY, "MPI_Allgatherv", SLICE_COLLECTIVE },
    { ANY, "MPI_Alltoall", SLICE_COLLECTIVE },
    { ANY, "MPI_Alltoallv", SLICE_COLLECTIVE },
};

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

static bool fits(Text name, const char *pattern)
{
    const size_t fixed = strlen(pattern) - 1;
    return *pattern == '*' ? text_ends(name, pattern + 1)
                           : text_equal(text_head(name, fixed), (Text){ pattern, fixed });
}

static void add_names_that_fit(Builder *builder, Meaning meaning, const char *pattern)
{
    Trace *trace = builder->trace;
    for (meaning.name = 0; meaning.name < trace->name_locations.count; meaning.name++)
        if (names_slices(trace, meaning.name) &&
            trace->locations.at[trace->name_locations.at[meaning.name]].category ==
                meaning.category &&
            fits(builder_text(builder, meaning.name), pattern))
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
    if (text_starts(name, "*") || text_ends(name, "*"))
        add_names_that_fit(builder, meaning, rule->name);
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

static void find_background_threads(Builder *builder)
{
    for (ThreadId id = 0; id < builder->trace->threads.count; id++) {
        Thread *thread = &builder->trace->threads.at[id];
        for (size_t i = 0; i < COUNT_OF(background_threads); i++)
            if (text_starts(builder_text(builder, thread->name), background_threads[i]))
                thread->role = THREAD_BACKGROUND;
    }
}

void conventions_apply(Builder *builder)
{
    for (const Rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        apply_rule(builder, rule);
    find_source_keys(builder);
    builder->trace->facts.keys.subject = known_key(builder, "args.detail");
    find_background_threads(builder);
    if (builder->trace->samples.ts.count)
        builder->trace->facts.collector_functions =
            builder_string(builder, TEXT(COLLECTOR_FUNCTIONS));
    if (has_track(builder->trace, TRACK_PAINT))
        builder->trace->facts.paint_stages = builder_string(builder, TEXT(GECKO_PAINT_STAGES));
    conventions_of_android(builder);
    conventions_of_io(builder);
    conventions_of_metrics(builder);
}

void conventions_adopt(Builder *builder)
{
    conventions_of_gpu_sums(builder);
    builder->derive = conventions_of_gpus;
    builder->interpret = conventions_apply;
}
