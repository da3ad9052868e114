/* The packets of events, decoded by the layouts in the log. */
#include "base/alloc.h"
#include "base/numbers.h"
#include "formats/gprofng/frames.h"
#include "formats/gprofng/packets.h"
#include "formats/gprofng/traces.h"

enum { LARGEST_TID = 1 << 22, PACKETS_AHEAD = 8 };

typedef struct {
    Experiment *experiment;
    Builder *builder;
    Frames *frames;
    Map threads; /* by LWPID */
    MetricId cpu_time, thread_time, sync_wait;
    DataKind data;
    TracedCalls calls;

    /* The packet being read. */
    const PacketLayout *layout;
    Text packet;
    uint64_t timeless;
} EventReader;

static bool has(const EventReader *reader, PacketField which)
{
    return reader->layout->sizes[which];
}

static uint64_t field(const EventReader *reader, PacketField which)
{
    Cursor value = cursor_on(text_from(reader->packet, reader->layout->offsets[which]),
                             reader->experiment->big_endian);
    const uint8_t size = reader->layout->sizes[which];
    return size ? cursor_word(&value, size) : 0;
}

/* Old experiments have a pthread_t for a tid; those threads are numbered from 1. */
static ThreadId find_thread(EventReader *reader, uint64_t lwpid)
{
    ThreadId thread = map_get(&reader->threads, lwpid, 0);
    if (thread == NO_ID) {
        const int64_t tid =
            lwpid <= LARGEST_TID ? (int64_t)lwpid : (int64_t)reader->threads.used + 1;
        thread = builder_thread(reader->builder, reader->experiment->process, tid);
        map_put(&reader->threads, lwpid, 0, thread);
    }
    return thread;
}

static void add_ticks(EventReader *reader, Sample sample, uint64_t state, uint64_t ticks)
{
    const Experiment *experiment = reader->experiment;
    sample.state =
        experiment->has_microstates && state <= SAMPLE_STOPPED ? (SampleState)state : SAMPLE_USER;
    sample.weight = saturating_multiply((int64_t)(uint32_t)ticks, experiment->tick);
    if (sample.state <= SAMPLE_TRAP) {
        sample.metric = reader->cpu_time;
        builder_sample(reader->builder, &sample);
    }
    if (experiment->has_microstates) {
        sample.metric = reader->thread_time;
        builder_sample(reader->builder, &sample);
    }
}

static void add_clock(EventReader *reader, Sample sample)
{
    if (has(reader, FIELD_NTICK))
        add_ticks(reader, sample, field(reader, FIELD_MSTATE), field(reader, FIELD_NTICK));
    for (unsigned state = 0; !has(reader, FIELD_NTICK) && state <= SAMPLE_STOPPED; state++)
        if (field(reader, FIELD_FIRST_TICKS + state))
            add_ticks(reader, sample, state, field(reader, FIELD_FIRST_TICKS + state));
}

static void add_counter(EventReader *reader, Sample sample)
{
    const uint64_t error_flag = UINT64_C(1) << 63, tag = field(reader, FIELD_HWCTAG);
    for (size_t i = 0; i < reader->experiment->counters.count; i++) {
        const HardwareCounter *counter = &reader->experiment->counters.at[i];
        if (counter->tag != tag)
            continue;
        const uint64_t events =
            has(reader, FIELD_HWCINT) ? field(reader, FIELD_HWCINT) : counter->interval;
        sample.metric = builder_metric(reader->builder,
                                       builder_text(reader->builder, counter->name), UNIT_COUNT);
        sample.weight = (int64_t)(events & ~error_flag);
        builder_sample(reader->builder, &sample);
        return;
    }
    builder_warn(reader->builder, WARNING_ERROR, 1,
                 "events of counters that the log does not name were skipped");
}

static int64_t beginning(const EventReader *reader, PacketField which, int64_t end)
{
    const int64_t began = (int64_t)field(reader, which);
    return began > 0 && began < end ? began : end;
}

static void add_wait(EventReader *reader, Sample sample)
{
    const int64_t end = sample.ts;
    sample.ts = beginning(reader, FIELD_SRQST, end);
    sample.weight = end - sample.ts;
    sample.metric = reader->sync_wait;
    sample.state = SAMPLE_WAIT;
    builder_sample(reader->builder, &sample);
}

static TracedCall *add_call(EventReader *reader, Sample sample, PacketField type, PacketField size)
{
    const TracedCall call = {
        .ended = sample.ts,
        .size = field(reader, size),
        .thread = sample.thread,
        .stack = sample.stack,
        .cpu = (int16_t)(sample.cpu == (int16_t)sample.cpu ? sample.cpu : NO_CPU),
        .type = (uint16_t)MIN(field(reader, type), UINT16_MAX),
    };
    column_push(&reader->calls, call);
    return column_last(&reader->calls);
}

static void add_heap_call(EventReader *reader, Sample sample)
{
    TracedCall *call = add_call(reader, sample, FIELD_HTYPE, FIELD_HSIZE);
    call->subject = field(reader, FIELD_HVADDR);
    call->earlier_subject = field(reader, FIELD_HOVADDR);
}

static void add_io_call(EventReader *reader, Sample sample)
{
    const size_t name_at =
        has(reader, FIELD_IOFNAME) ? reader->layout->offsets[FIELD_IOFNAME] : SIZE_MAX;
    Cursor name = cursor_on(text_from(reader->packet, name_at), false);
    TracedCall *call = add_call(reader, sample, FIELD_IOTYPE, FIELD_IONBYTE);
    call->subject = field(reader, FIELD_IOFD);
    call->earlier_subject = field(reader, FIELD_IOOFD);
    call->began = beginning(reader, FIELD_IORQST, sample.ts);
    call->file = builder_string(reader->builder, cursor_string(&name));
}

static const PacketLayout *find_layout(const EventReader *reader, uint16_t type)
{
    for (size_t i = 0; i < reader->experiment->layouts.count; i++) {
        const PacketLayout *layout = &reader->experiment->layouts.at[i];
        if (layout->type == type && layout->data == reader->data)
            return layout;
    }
    return NULL;
}

static void read_packet(void *context, uint16_t type, Text packet, Text following)
{
    static void (*const add[DATA_KIND_COUNT])(
        EventReader *, Sample) = { add_clock, add_counter, add_wait, add_heap_call, add_io_call };
    EventReader *reader = context;
    reader->layout = find_layout(reader, type);
    if (!reader->layout)
        return;
    /* Most packets of a file have one size, so this is probably the start of a later one. */
    reader->packet = text_from(following, PACKETS_AHEAD * packet.size);
    frames_prefetch(reader->frames, field(reader, FIELD_FRINFO));

    reader->packet = packet;
    const int64_t ts = time_clamp((int64_t)field(reader, FIELD_TSTAMP));
    if (ts <= 0) {
        reader->timeless++;
        return;
    }
    const Sample sample = {
        .ts = ts,
        .thread = find_thread(reader, field(reader, FIELD_LWPID)),
        .stack = frames_stack(reader->frames, field(reader, FIELD_FRINFO), ts),
        .cpu = has(reader, FIELD_CPUID) ? (int32_t)field(reader, FIELD_CPUID) : NO_CPU,
    };
    add[reader->data](reader, sample);
}

static void declare_metrics(EventReader *reader)
{
    Builder *builder = reader->builder;
    const Experiment *experiment = reader->experiment;
    if (reader->data == DATA_SYNC)
        reader->sync_wait = builder_metric(builder, TEXT("sync-wait"), UNIT_NANOSECONDS);
    if (reader->data != DATA_CLOCK)
        return;
    reader->cpu_time = builder_metric(builder, TEXT("cpu-time"), UNIT_NANOSECONDS);
    builder->trace->metrics.at[reader->cpu_time].interval = MAX(experiment->tick, 0);
    if (experiment->has_microstates) {
        reader->thread_time = builder_metric(builder, TEXT("thread-time"), UNIT_NANOSECONDS);
        builder->trace->metrics.at[reader->thread_time].interval = MAX(experiment->tick, 0);
        builder->trace->metrics.at[reader->cpu_time].flags |= METRIC_DERIVED;
    }
}

void experiment_read_events(Experiment *experiment)
{
    EventReader reader = { experiment, experiment->builder, .frames = frames_read(experiment) };
    for (reader.data = 0; reader.data < DATA_KIND_COUNT; reader.data++) {
        if (!experiment->recorded[reader.data])
            continue;
        const char *file = experiment_data_files[reader.data];
        declare_metrics(&reader);
        reader.timeless = 0;
        packets_read(experiment, file, read_packet, &reader);
        experiment_warn(experiment, file, reader.timeless, "has events without a time");
        if (reader.data == DATA_HEAP)
            traces_add_heap(reader.builder, &reader.calls);
        else if (reader.data == DATA_IO)
            traces_add_io(reader.builder, &reader.calls);
        column_free(&reader.calls);
    }
    frames_free(reader.frames);
    map_free(&reader.threads);
}
