/* Calls and ranges on threads, and work on the streams of devices. They get the categories and
 * arguments that PyTorch's profiler gives them, so the same conventions hold for both. */
#include "base/alloc.h"
#include "formats/nsys/reader.h"

/* Every scan begins with these cells. */
enum { START, END, OWNER, FIRST_OF_REST };

typedef struct {
    NsysReader *reader;
    StringId category;                                      /* of the table that is being read */
    StringId device, stream, correlation, bytes, signature; /* keys of arguments */
    Map launches;                                           /* by (correlation, process) */
    Map streams;                                            /* by (device and stream, process) */
    ByteColumn args;
    Buffer name;
} Slicer;

static StringId string(const Slicer *slicer, const char *text)
{
    return builder_string(slicer->reader->builder, text_of(text));
}

static int64_t integer(const Slicer *slicer, int column)
{
    return db_integer(&slicer->reader->file, column, NO_NUMBER);
}

static void put_integer(Slicer *slicer, StringId key, int column)
{
    if (integer(slicer, column) != NO_NUMBER)
        args_put_number(&slicer->args, key, ARG_INT, integer(slicer, column));
}

/* Takes the arguments that were put. NO_ID if it is skipped. */
static SliceId add_slice(Slicer *slicer, TrackId track, StringId name, StringId category,
                         bool is_instant)
{
    NsysReader *reader = slicer->reader;
    const int64_t start = nsys_time(reader, START), end = nsys_time(reader, END);
    if (start == NO_NUMBER || track == NO_ID) {
        slicer->args.count = 0;
        reader->skipped++;
        return NO_ID;
    }
    const SliceEvent event = { start, track, name, category,
                               builder_args(reader->builder, &slicer->args) };
    return builder_slice(reader->builder, &event,
                         is_instant         ? 0
                         : end == NO_NUMBER ? UNFINISHED
                                            : MAX(end - start, 0));
}

/* ---- On threads ---- */

static TrackId thread_track(const Slicer *slicer)
{
    const ThreadId thread = nsys_thread(slicer->reader, OWNER);
    return thread == NO_ID ? NO_ID : builder_thread_track(slicer->reader->builder, thread);
}

static void read_call(void *context)
{
    enum { NAME = FIRST_OF_REST };
    Slicer *slicer = context;
    add_slice(slicer, thread_track(slicer), nsys_string(slicer->reader, NAME), slicer->category,
              false);
}

/* "cudaMalloc_v3020" names the release that brought it, but "cuMemAlloc_v2" is a function. */
static Text without_release(Text name)
{
    enum { FEWEST_DIGITS = 4 };
    size_t size = name.size;
    while (size && name.at[size - 1] >= '0' && name.at[size - 1] <= '9')
        size--;
    const bool has_release =
        name.size - size >= FEWEST_DIGITS && text_ends(text_head(name, size), "_v");
    return has_release ? text_head(name, size - strlen("_v")) : name;
}

static void read_cuda_call(void *context)
{
    enum { NAME = FIRST_OF_REST, CLASS, CORRELATION };
    enum { DRIVER = 1, REPEATED_FOR_BACKTRACE = 67 };
    Slicer *slicer = context;
    NsysReader *reader = slicer->reader;
    if (integer(slicer, CLASS) == REPEATED_FOR_BACKTRACE)
        return;
    put_integer(slicer, slicer->correlation, CORRELATION);
    const SliceId slice = add_slice(
        slicer, thread_track(slicer),
        builder_string(reader->builder, without_release(nsys_text(reader, NAME))),
        integer(slicer, CLASS) == DRIVER ? string(slicer, "cuda_driver") : slicer->category, false);
    if (slice != NO_ID && integer(slicer, CORRELATION) != NO_NUMBER)
        map_put(&slicer->launches, (uint64_t)integer(slicer, CORRELATION),
                nsys_process(reader, OWNER), slice);
}

static void read_range(void *context)
{
    enum { TYPE = FIRST_OF_REST, TEXT_ID, TEXT_ITSELF };
    enum { MARK = 34, PUSH_AND_POP = 59, START_AND_END = 60 };
    Slicer *slicer = context;
    NsysReader *reader = slicer->reader;
    const int64_t type = integer(slicer, TYPE);
    if (type != MARK && type != PUSH_AND_POP && type != START_AND_END)
        return;
    const StringId registered = nsys_string(reader, TEXT_ID);
    const StringId name = registered ? registered : db_string_id(&reader->file, TEXT_ITSELF);
    TrackId track = thread_track(slicer);
    if (type == START_AND_END && track != NO_ID) /* it may end on another thread */
        track = builder_process_track(reader->builder, nsys_process(reader, OWNER), TRACK_ASYNC,
                                      string(slicer, "NVTX"));
    add_slice(slicer, track, name, slicer->category, type == MARK);
}

/* ---- On streams ---- */

#define STREAM_COLUMNS "start, end, globalPid, deviceId, streamId, correlationId, "
enum { DEVICE = FIRST_OF_REST, STREAM, CORRELATION, FIRST_OF_WORK };

static TrackId stream_track(Slicer *slicer, ProcessId process)
{
    Builder *builder = slicer->reader->builder;
    const uint32_t device = (uint32_t)integer(slicer, DEVICE);
    const uint32_t stream = (uint32_t)integer(slicer, STREAM);
    const uint64_t key = (uint64_t)device << 32 | stream;
    if (map_get(&slicer->streams, key, process) == NO_ID) {
        Buffer name = { 0 };
        buffer_printf(&name, "stream %u", stream);
        const ThreadId thread = builder_new_thread(builder, process, NO_NUMBER);
        builder->trace->threads.at[thread].name = builder_string(builder, buffer_text(&name));
        map_put(&slicer->streams, key, process, builder_thread_track(builder, thread));
        buffer_free(&name);
    }
    return map_get(&slicer->streams, key, process);
}

static void add_work(Slicer *slicer, StringId name)
{
    NsysReader *reader = slicer->reader;
    const ProcessId process = nsys_process(reader, OWNER);
    put_integer(slicer, slicer->device, DEVICE);
    put_integer(slicer, slicer->stream, STREAM);
    put_integer(slicer, slicer->correlation, CORRELATION);
    const SliceId work = add_slice(slicer, process == NO_ID ? NO_ID : stream_track(slicer, process),
                                   name, slicer->category, false);
    const SliceId launch =
        map_get(&slicer->launches, (uint64_t)integer(slicer, CORRELATION), process);
    if (work != NO_ID && launch != NO_ID)
        builder_flow(reader->builder, (FlowEnd){ .id = launch, .binding = FLOW_AT_SLICE },
                     (FlowEnd){ .id = work, .binding = FLOW_AT_SLICE });
}

static void read_kernel(void *context)
{
    enum { NAME = FIRST_OF_WORK, SIGNATURE };
    Slicer *slicer = context;
    const StringId name = nsys_string(slicer->reader, NAME);
    const StringId signature = nsys_string(slicer->reader, SIGNATURE);
    if (signature)
        args_put_string(&slicer->args, slicer->signature, signature);
    add_work(slicer, name ? name : signature);
}

/* By default, a graph is traced as a whole, and its kernels are not. */
static void read_graph(void *context)
{
    enum { GRAPH = FIRST_OF_WORK };
    Slicer *slicer = context;
    buffer_cut(&slicer->name, 0);
    buffer_printf(&slicer->name, "CUDA graph (%u)", (uint32_t)integer(slicer, GRAPH));
    add_work(slicer, string(slicer, slicer->name.at));
}

static const char *word_for(const Slicer *slicer, int column, const char *const *words,
                            size_t count)
{
    const int64_t value = db_bounded(&slicer->reader->file, column, (int64_t)count - 1, 0);
    return words[value] ? words[value] : words[0];
}

static void read_copy(void *context)
{
    enum { BYTES = FIRST_OF_WORK, KIND };
    static const char *const names[] = {
        [0] = "Memcpy",       [1] = "Memcpy HtoD",  [2] = "Memcpy DtoH",  [3] = "Memcpy HtoA",
        [4] = "Memcpy AtoH",  [5] = "Memcpy AtoA",  [6] = "Memcpy AtoD",  [7] = "Memcpy DtoA",
        [8] = "Memcpy DtoD",  [9] = "Memcpy HtoH",  [10] = "Memcpy PtoP", [11] = "Memcpy HtoD",
        [12] = "Memcpy DtoH", [13] = "Memcpy DtoD",
    };
    Slicer *slicer = context;
    put_integer(slicer, slicer->bytes, BYTES);
    add_work(slicer, string(slicer, word_for(slicer, KIND, names, COUNT_OF(names))));
}

static void read_fill(void *context)
{
    enum { BYTES = FIRST_OF_WORK };
    Slicer *slicer = context;
    put_integer(slicer, slicer->bytes, BYTES);
    add_work(slicer, string(slicer, "Memset"));
}

/* ---- All tables ---- */

#define THREAD_COLUMNS "start, end, globalTid, "

/* Of two slices with the same times, the one that comes first here is the parent. Launches come
 * before their work. */
static const struct {
    const char *name, *category, *columns;
    void (*read)(void *context);
} TABLES[] = {
    { "NVTX_EVENTS", "nvtx", THREAD_COLUMNS "eventType, textId, text", read_range },
    { "MPI_COLLECTIVES_EVENTS", "mpi", THREAD_COLUMNS "textId", read_call },
    { "MPI_P2P_EVENTS", "mpi", THREAD_COLUMNS "textId", read_call },
    { "MPI_START_WAIT_EVENTS", "mpi", THREAD_COLUMNS "textId", read_call },
    { "MPI_OTHER_EVENTS", "mpi", THREAD_COLUMNS "textId", read_call },
    { "CUDNN_EVENTS", "cudnn", THREAD_COLUMNS "nameId", read_call },
    { "CUBLAS_EVENTS", "cublas", THREAD_COLUMNS "nameId", read_call },
    { "CUPTI_ACTIVITY_KIND_RUNTIME", "cuda_runtime",
      THREAD_COLUMNS "nameId, eventClass, correlationId", read_cuda_call },
    { "OSRT_API", "osrt", THREAD_COLUMNS "nameId", read_call },
    { "CUPTI_ACTIVITY_KIND_KERNEL", "kernel", STREAM_COLUMNS "shortName, demangledName",
      read_kernel },
    { "CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "kernel", STREAM_COLUMNS "graphId", read_graph },
    { "CUPTI_ACTIVITY_KIND_MEMCPY", "gpu_memcpy", STREAM_COLUMNS "bytes, copyKind", read_copy },
    { "CUPTI_ACTIVITY_KIND_MEMSET", "gpu_memset", STREAM_COLUMNS "bytes", read_fill },
};

void nsys_read_slices(NsysReader *reader)
{
    Slicer slicer = { .reader = reader };
    slicer.device = string(&slicer, "args.device");
    slicer.stream = string(&slicer, "args.stream");
    slicer.correlation = string(&slicer, "args.correlation");
    slicer.bytes = string(&slicer, "args.bytes");
    slicer.signature = string(&slicer, "args.signature");
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        slicer.category = string(&slicer, TABLES[i].category);
        nsys_scan(reader, TABLES[i].name, TABLES[i].columns, TABLES[i].read, &slicer);
    }
    map_free(&slicer.launches);
    map_free(&slicer.streams);
    column_free(&slicer.args);
    buffer_free(&slicer.name);
}
