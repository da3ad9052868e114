/* Java Flight Recorder files, as the JDK and async-profiler write them. */
#include "base/alloc.h"
#include "formats/format.h"
#include "formats/jfr/constants.h"

typedef enum {
    USE_SAMPLE,
    USE_ALLOCATION,
    USE_BUFFER, /* an allocation that counts only in a file with none of the former */
    USE_PAUSE,
    USE_COLLECTION,
    USE_HEAP,
    USE_LOSS,
    USE_JVM,
} Use;

typedef struct {
    const char *name;
    Use use;
    const char *metric;
    Unit unit;
    JfrFieldName weight; /* without one, an event counts once */
} EventKind;

/* The first that has samples gives the default metric. */
static const EventKind KINDS[] = {
    { "jdk.ExecutionSample", USE_SAMPLE, "samples", UNIT_COUNT, JFR_UNUSED },
    { "jdk.CPUTimeSample", USE_SAMPLE, "cpu-time", UNIT_NANOSECONDS, JFR_samplingPeriod },
    { "profiler.WallClockSample", USE_SAMPLE, "wall-samples", UNIT_COUNT, JFR_samples },
    { "jdk.NativeMethodSample", USE_SAMPLE, "native-samples", UNIT_COUNT, JFR_UNUSED },
    { "jdk.ObjectAllocationSample", USE_ALLOCATION, "alloc-bytes", UNIT_BYTES, JFR_weight },
    { "jdk.ObjectAllocationInNewTLAB", USE_BUFFER, "alloc-bytes", UNIT_BYTES, JFR_tlabSize },
    { "jdk.ObjectAllocationOutsideTLAB", USE_BUFFER, "alloc-bytes", UNIT_BYTES,
      JFR_allocationSize },
    { "jdk.JavaMonitorEnter", USE_SAMPLE, "sync-wait", UNIT_NANOSECONDS, JFR_duration },
    { "jdk.ThreadPark", USE_SAMPLE, "park-wait", UNIT_NANOSECONDS, JFR_duration },
    { "jdk.JavaMonitorWait", USE_SAMPLE, "monitor-wait", UNIT_NANOSECONDS, JFR_duration },
    { "jdk.ThreadSleep", USE_SAMPLE, "sleep", UNIT_NANOSECONDS, JFR_duration },
    { .name = "jdk.GCPhasePause", .use = USE_PAUSE },
    { .name = "jdk.GarbageCollection", .use = USE_COLLECTION },
    { .name = "jdk.GCHeapSummary", .use = USE_HEAP },
    { .name = "jdk.DataLoss", .use = USE_LOSS },
    { .name = "jdk.JVMInformation", .use = USE_JVM },
};

typedef struct {
    Input *input;
    Builder *builder;
    JfrChunk chunk;
    JfrConstants constants;
    COLUMN(const EventKind *) kinds; /* by type, in this chunk; NULL for those of no use */
    MetricId metrics[COUNT_OF(KINDS)];
    COLUMN(Sample) buffers;
    bool has_allocations;
    uint64_t truncated, unfinished;
    ByteColumn args;
} Flight;

static Match detect(Text head)
{
    return text_equal(text_head(head, JFR_MAGIC.size), JFR_MAGIC) ? MATCH_SURE : MATCH_NO;
}

static StringId string_of(const Flight *flight, const char *text)
{
    return builder_string(flight->builder, text_of(text));
}

/* ---- Events ---- */

static int64_t weight_of(const JfrChunk *chunk, const EventKind *kind, const JfrObject *event)
{
    const JfrValue value = event->of[kind->weight];
    if (kind->weight == JFR_UNUSED || (!value.field && kind->unit == UNIT_COUNT))
        return 1;
    return kind->unit == UNIT_NANOSECONDS ? jfr_duration(chunk, value)
                                          : MAX((int64_t)jfr_number(chunk, value), 0);
}

static void add_sample(Flight *flight, const EventKind *kind, const JfrObject *event)
{
    MetricId *metric = &flight->metrics[kind - KINDS];
    if (*metric == NO_ID)
        *metric = builder_metric(flight->builder, text_of(kind->metric), kind->unit);
    const JfrValue sampled = event->of[JFR_sampledThread];
    bool is_truncated;
    Sample sample = {
        .ts = jfr_time(&flight->chunk, event->of[JFR_startTime]),
        .weight = weight_of(&flight->chunk, kind, event),
        .metric = *metric,
        .thread =
            jfr_thread(&flight->constants, sampled.field ? sampled : event->of[JFR_eventThread]),
        .stack = jfr_stack(&flight->constants, event->of[JFR_stackTrace], &is_truncated),
        .cpu = NO_CPU,
        .state = kind->weight == JFR_duration ? SAMPLE_WAIT : SAMPLE_USER,
    };
    if (sample_lasts(sample.state))
        sample.weight = MIN(sample.weight, TIME_LIMIT - sample.ts);
    flight->truncated += is_truncated;
    flight->has_allocations |= kind->use == USE_ALLOCATION;
    if (kind->use != USE_BUFFER)
        builder_sample(flight->builder, &sample);
    else if (!flight->has_allocations)
        column_push(&flight->buffers, sample);
}

/* A concurrent collection overlaps others, and stops nothing but in its pauses. */
static void add_collection(Flight *flight, const EventKind *kind, const JfrObject *event)
{
    Builder *builder = flight->builder;
    JfrConstants *constants = &flight->constants;
    const bool is_pause = kind->use == USE_PAUSE;
    const StringId cause = jfr_string(constants, event->of[JFR_cause]);
    if (cause)
        args_put_string(&flight->args, string_of(flight, "args.cause"), cause);
    const SliceEvent slice = {
        .ts = jfr_time(&flight->chunk, event->of[JFR_startTime]),
        .track = is_pause ? builder_thread_track(builder,
                                                 jfr_thread(constants, event->of[JFR_eventThread]))
                          : builder_process_track(builder, constants->process, TRACK_ASYNC,
                                                  string_of(flight, "Garbage collection")),
        .name = jfr_string(constants, event->of[JFR_name]),
        .category = string_of(flight, kind->name),
        .args = builder_args(builder, &flight->args),
    };
    const int64_t duration = jfr_duration(&flight->chunk, event->of[JFR_duration]);
    const SliceId id = builder_slice(builder, &slice, MIN(duration, TIME_LIMIT - slice.ts));
    builder_slice_role(builder, id, is_pause ? SLICE_WORK : SLICE_SUM);
}

static void add_heap(Flight *flight, const JfrObject *event)
{
    Builder *builder = flight->builder;
    const TrackId track = builder_process_track(builder, flight->constants.process, TRACK_COUNTER,
                                                string_of(flight, "Java heap"));
    builder->trace->tracks.at[track].unit = string_of(flight, "bytes");
    builder_counter(builder, track, jfr_time(&flight->chunk, event->of[JFR_startTime]),
                    (double)jfr_number(&flight->chunk, event->of[JFR_heapUsed]));
}

static void add_event(Flight *flight, const EventKind *kind, const JfrObject *event)
{
    if (kind->metric)
        add_sample(flight, kind, event);
    else if (kind->use == USE_PAUSE || kind->use == USE_COLLECTION)
        add_collection(flight, kind, event);
    else if (kind->use == USE_HEAP)
        add_heap(flight, event);
    else
        builder_warn(flight->builder, WARNING_LOSS,
                     (uint32_t)jfr_number(&flight->chunk, event->of[JFR_amount]),
                     "bytes of events were lost because the JVM fell behind: start it with a "
                     "larger -XX:FlightRecorderOptions:memorysize");
}

/* Its arguments and properties may hold secrets, and are left out. */
static void add_jvm(Flight *flight, const JfrObject *event)
{
    const uint32_t pid = (uint32_t)jfr_number(&flight->chunk, event->of[JFR_pid]);
    const StringId version = jfr_string(&flight->constants, event->of[JFR_jvmVersion]);
    if (flight->constants.process == NO_ID)
        builder_setting(flight->builder, "jvm", builder_text(flight->builder, version));
    if (pid)
        flight->constants.process = builder_process(flight->builder, flight->input->host, pid);
}

/* ---- Chunks ---- */

static void find_kinds(Flight *flight)
{
    const JfrSchema *schema = &flight->chunk.schema;
    flight->kinds.count = 0;
    column_resize(&flight->kinds, schema->types.count);
    for (size_t type = 0; type < schema->types.count; type++)
        for (size_t i = 0; i < COUNT_OF(KINDS); i++)
            if (text_is(schema->types.at[type].name, KINDS[i].name))
                flight->kinds.at[type] = &KINDS[i];
}

/* Reads either what describes the JVM, or all else. */
static void read_events(Flight *flight, bool of_jvm)
{
    JfrChunk *chunk = &flight->chunk;
    Cursor records = jfr_records(chunk);
    for (JfrRecord record; jfr_next_record(&records, &record);) {
        const uint32_t type = map_get(&chunk->schema.by_id, record.type_id, 0);
        const EventKind *kind = type == NO_ID ? NULL : flight->kinds.at[type];
        JfrObject event;
        if (!kind || (kind->use == USE_JVM) != of_jvm)
            continue;
        if (!jfr_take_object(chunk, type, &record.body, &event))
            chunk->malformed++;
        else if (of_jvm)
            add_jvm(flight, &event);
        else
            add_event(flight, kind, &event);
    }
}

static void read_chunk(Flight *flight)
{
    ProcessId *process = &flight->constants.process;
    flight->unfinished += !flight->chunk.is_whole;
    jfr_constants_forget(&flight->constants);
    find_kinds(flight);
    read_events(flight, true);
    if (*process == NO_ID)
        *process = builder_new_process(flight->builder, flight->input->host, NO_NUMBER);
    flight->builder->trace->processes.at[*process].name = string_of(flight, "java");
    read_events(flight, false);
}

static void finish(Flight *flight)
{
    Builder *builder = flight->builder;
    for (size_t i = 0; i < flight->buffers.count && !flight->has_allocations; i++)
        builder_sample(builder, &flight->buffers.at[i]);
    for (size_t i = COUNT_OF(KINDS); i-- > 0;)
        if (flight->metrics[i] != NO_ID)
            builder->trace->facts.default_metric = flight->metrics[i];
    builder->trace->facts.has_time_base = true;
    builder_warn(builder, WARNING_ERROR, flight->unfinished,
                 "the recording is cut off, or its JVM was killed: its last events may lack their "
                 "stacks and threads");
    builder_warn(builder, WARNING_ERROR, stream_peek(flight->input->stream, 1).size > 0,
                 "the file is damaged or cut off after its last whole chunk");
    builder_warn(builder, WARNING_ERROR, flight->chunk.malformed, "malformed records skipped");
    builder_warn(builder, WARNING_NOTE, flight->truncated,
                 "stacks are truncated, and lack their outermost frames: start the JVM with "
                 "-XX:FlightRecorderOptions:stackdepth=1024");
}

static bool explain_failure(const Flight *flight, Error *error)
{
    const JfrChunk *chunk = &flight->chunk;
    if (chunk->bytes.count)
        return fail(error,
                    "this Flight Recorder file is %s, and lacks the metadata without which its "
                    "events cannot be read",
                    flight->unfinished ? "cut off" : "damaged");
    if (chunk->has_header && (chunk->major == 0 || chunk->major > 2))
        return fail(error, "this Flight Recorder file %s",
                    chunk->major ? "is of an unknown version; only 1 and 2 are read"
                                 : "is of Oracle's JDK 7 or 8, whose format is not read: record "
                                   "with OpenJDK 8u262 or later");
    return fail(error, "the header of this Flight Recorder file is damaged or cut off");
}

static bool read_flight(Input *input, Error *error)
{
    Flight flight = { .input = input, .builder = input->builder };
    flight.constants = (JfrConstants){ &flight.chunk, input->builder, .process = NO_ID };
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        flight.metrics[i] = NO_ID;
    while (jfr_chunk_read(&flight.chunk, input->stream))
        read_chunk(&flight);
    const bool is_usable = flight.chunk.schema.types.count || explain_failure(&flight, error);
    if (is_usable)
        finish(&flight);
    jfr_chunk_free(&flight.chunk);
    jfr_constants_free(&flight.constants);
    column_free(&flight.kinds);
    column_free(&flight.buffers);
    column_free(&flight.args);
    return is_usable;
}

const Format jfr_format = { .name = "jfr", .detect = detect, .read = read_flight };
