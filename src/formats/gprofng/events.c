/* The packets of events, decoded by the layouts in the log. */
#include "base/alloc.h"
#include "base/numbers.h"
#include "formats/gprofng/frames.h"
#include "formats/gprofng/packets.h"
#include "formats/gprofng/traces.h"

enum { LARGEST_TID = 1 << 22, PACKETS_AHEAD = 16 };

typedef struct {
    const PacketLayout *layout;
    Text packet;
    uint32_t stack; /* as frames_find gives it */
} Event;

typedef COLUMN(Event) Events;

typedef struct {
    Experiment *experiment;
    Builder *builder;
    Frames *frames;
    DataKind data;
    char apart[64]; /* what only committing uses, from what all cores read */

    Map threads; /* by LWPID */
    MetricId cpu_time, thread_time, sync_wait;
    HeapTrace heap;
    TracedCalls io_calls;
    const Event *event; /* the one being read */
    uint64_t timeless;
} EventReader;

static inline uint64_t event_field(const Event *event, PacketField which, bool big_endian)
{
    const size_t offset = event->layout->offsets[which], size = event->layout->sizes[which];
    Cursor value = cursor_on(text_from(event->packet, offset), big_endian);
    return size ? cursor_word(&value, size) : 0;
}

static bool has(const EventReader *reader, PacketField which)
{
    return reader->event->layout->sizes[which];
}

static inline uint64_t field(const EventReader *reader, PacketField which)
{
    return event_field(reader->event, which, reader->experiment->big_endian);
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

static inline TracedCall call_of(const EventReader *reader, Sample sample, PacketField type,
                                 PacketField size)
{
    return (TracedCall){
        .ended = sample.ts,
        .size = field(reader, size),
        .thread = sample.thread,
        .stack = sample.stack,
        .cpu = (int16_t)(sample.cpu == (int16_t)sample.cpu ? sample.cpu : NO_CPU),
        .type = (uint16_t)MIN(field(reader, type), UINT16_MAX),
    };
}

static void add_heap_call(EventReader *reader, Sample sample)
{
    TracedCall call = call_of(reader, sample, FIELD_HTYPE, FIELD_HSIZE);
    call.subject = field(reader, FIELD_HVADDR);
    call.earlier_subject = field(reader, FIELD_HOVADDR);
    heap_trace_add(&reader->heap, &call);
}

static void add_io_call(EventReader *reader, Sample sample)
{
    const size_t name_at =
        has(reader, FIELD_IOFNAME) ? reader->event->layout->offsets[FIELD_IOFNAME] : SIZE_MAX;
    Cursor name = cursor_on(text_from(reader->event->packet, name_at), false);
    column_push(&reader->io_calls, call_of(reader, sample, FIELD_IOTYPE, FIELD_IONBYTE));
    TracedCall *call = column_last(&reader->io_calls);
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

static void decode_events(void *context, Packets packets, void *result)
{
    const EventReader *reader = context;
    const bool big_endian = reader->experiment->big_endian;
    Events *events = result;
    events->count = 0;
    for (Packet packet; packets_next(&packets, &packet);) {
        const PacketLayout *layout = find_layout(reader, packet.type);
        if (layout)
            column_push(events, (Event){ layout, packet.whole, NO_ID });
    }
    for (size_t i = 0; i < events->count; i++) {
        const Event *later = &events->at[MIN(i + PACKETS_AHEAD, events->count - 1)];
        frames_prefetch_uid(reader->frames, event_field(later, FIELD_FRINFO, big_endian));
        events->at[i].stack =
            frames_find(reader->frames, event_field(&events->at[i], FIELD_FRINFO, big_endian));
    }
}

static void add_event(EventReader *reader)
{
    const int64_t ts = time_clamp((int64_t)field(reader, FIELD_TSTAMP));
    if (ts <= 0) {
        reader->timeless++;
        return;
    }
    const Sample sample = {
        .ts = ts,
        .thread = find_thread(reader, field(reader, FIELD_LWPID)),
        .stack = frames_stack(reader->frames, reader->event->stack, ts),
        .cpu = has(reader, FIELD_CPUID) ? (int32_t)field(reader, FIELD_CPUID) : NO_CPU,
    };
    switch (reader->data) {
    case DATA_CLOCK: add_clock(reader, sample); break;
    case DATA_COUNTERS: add_counter(reader, sample); break;
    case DATA_SYNC: add_wait(reader, sample); break;
    case DATA_HEAP: add_heap_call(reader, sample); break;
    default: add_io_call(reader, sample); break;
    }
}

static void commit_events(void *context, void *result)
{
    EventReader *reader = context;
    const Events *events = result;
    for (size_t i = 0; i < events->count; i++) {
        const Event *later = &events->at[MIN(i + PACKETS_AHEAD, events->count - 1)];
        frames_prefetch_stack(reader->frames, later->stack);
        reader->event = &events->at[i];
        add_event(reader);
    }
}

static void events_free(void *events)
{
    column_free((Events *)events);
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
    EventReader reader = {
        experiment,
        experiment->builder,
        frames_read(experiment),
        .heap.heap = { experiment->builder, .jobs = experiment->input->jobs },
    };
    for (reader.data = 0; reader.data < DATA_KIND_COUNT; reader.data++) {
        if (!experiment->recorded[reader.data])
            continue;
        const char *file = experiment_data_files[reader.data];
        declare_metrics(&reader);
        reader.timeless = 0;
        packets_read(
            experiment, file,
            &(PacketReader){ &reader, sizeof(Events), decode_events, commit_events, events_free });
        experiment_warn(experiment, file, reader.timeless, "has events without a time");
        if (reader.data == DATA_HEAP)
            heap_trace_finish(&reader.heap);
        else if (reader.data == DATA_IO)
            traces_add_io(reader.builder, &reader.io_calls);
    }
    column_free(&reader.io_calls);
    frames_free(reader.frames);
    map_free(&reader.threads);
}
