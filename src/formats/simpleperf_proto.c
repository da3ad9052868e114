/* The output of `simpleperf report-sample --protobuf`, which Android Studio saves as .trace.
 *
 * Files and threads are described after the samples that use them, so it is read twice. */
#include "base/alloc.h"
#include "base/arena.h"
#include "base/wire.h"
#include "formats/common/recorders.h"
#include "formats/format.h"
#include "formats/perf/waits.h"
#include "proto/simpleperf.pb-c.h"
#include "proto/unpack.h"

#define MAGIC "SIMPLEPERF"

enum { VERSION = 1, HEADER_SIZE = 12, RECORD_SAMPLE = 1, RECORD_SWITCH = 6 };

typedef struct {
    ObjectId object;
    uint16_t flags;
    size_t first_name, name_count;
} ReportFile;

typedef struct {
    MetricId metric;
    MoveKind move;
} ReportEvent;

typedef struct {
    Input *input;
    Builder *builder;
    Arena arena;
    Buffer bytes;
    COLUMN(ReportFile) files;
    Map file_index;
    IdColumn names;
    Map threads;
    COLUMN(ReportEvent) events;
    bool traces_waits;
    IdColumn locations;
    Waits waits;
} Report;

static Match detect(Text head)
{
    return text_starts(head, MAGIC) ? MATCH_SURE : MATCH_NO;
}

static Text text_in(ProtobufCBinaryData bytes)
{
    return (Text){ bytes.len ? (const char *)bytes.data : "", bytes.len };
}

/* ---- Descriptions ---- */

static void add_file(Report *report, const Simpleperf__File *file)
{
    Builder *builder = report->builder;
    const Text path = text_in(file->path);
    const bool is_kernel = text_starts(path, "[kernel");
    const Object object = {
        .kind = OBJECT_NAMED,
        .path = builder_string(builder, path),
        .name = is_kernel ? builder_string(builder, TEXT("[kernel]")) : 0,
    };
    const ReportFile entry = {
        .object = builder_object(builder, object),
        .flags = is_kernel || text_ends(path, ".ko") ? LOCATION_KERNEL : 0,
        .first_name = report->names.count,
        .name_count = file->n_symbols,
    };
    map_put(&report->file_index, file->id, 0, (uint32_t)report->files.count);
    column_push(&report->files, entry);
    for (size_t i = 0; i < file->n_symbols; i++)
        column_push(&report->names, builder_string(builder, text_in(file->symbols[i])));
}

static ThreadId thread_of(Report *report, uint32_t pid, uint32_t tid)
{
    ThreadId thread = tid ? map_get(&report->threads, tid, 0) : IDLE_THREAD;
    if (thread == NO_ID) {
        const ProcessId process = builder_process(report->builder, report->input->host, pid);
        thread = builder_thread(report->builder, process, tid);
        map_put(&report->threads, tid, 0, thread);
    }
    return thread;
}

static void add_thread(Report *report, const Simpleperf__Thread *described)
{
    Trace *trace = report->builder->trace;
    const ThreadId id = thread_of(report, described->pid, described->tid);
    if (id == IDLE_THREAD)
        return;
    Thread *thread = &trace->threads.at[id];
    thread->name = builder_string(report->builder, text_in(described->name));
    if (described->pid == described->tid)
        trace->processes.at[thread->process].name = thread->name;
}

static void add_event(Report *report, Text name)
{
    const bool is_clock = text_starts(name, "cpu-clock") || text_starts(name, "task-clock");
    const ReportEvent event = {
        .metric = builder_metric(report->builder, name, is_clock ? UNIT_NANOSECONDS : UNIT_COUNT),
        .move = text_starts(name, "sched:sched_switch") ? MOVE_STOP
                : is_clock                              ? MOVE_TICK
                                                        : MOVE_SAMPLE,
    };
    column_push(&report->events, event);
}

static void add_meta(Report *report, const Simpleperf__Meta *meta)
{
    for (size_t i = 0; i < meta->n_events; i++)
        add_event(report, text_in(meta->events[i]));
    builder_setting(report->builder, "app_package_name", text_in(meta->package_name));
    builder_setting(report->builder, "app_type", text_in(meta->app_type));
    builder_setting(report->builder, "android_sdk_version", text_in(meta->sdk));
    builder_setting(report->builder, "android_build_type", text_in(meta->build_type));
    report->traces_waits |= meta->trace_offcpu;
}

/* ---- Samples ---- */

static Location location_of(const Report *report, const Simpleperf__Frame *frame)
{
    Location location = { .address = frame->address, .flags = LOCATION_ADDRESS };
    const uint32_t index = map_get(&report->file_index, frame->file, 0);
    if (index == NO_ID)
        return location;
    const ReportFile *file = &report->files.at[index];
    location.object = file->object;
    location.flags |= file->flags;
    if (frame->symbol >= 0 && (size_t)frame->symbol < file->name_count)
        location.name = report->names.at[file->first_name + (size_t)frame->symbol];
    return location;
}

static bool add_sample(Report *report, const Simpleperf__Sample *recorded)
{
    if (!report->events.count)
        add_event(report, TEXT("samples"));
    if (recorded->event >= report->events.count)
        return false;
    const ReportEvent *event = &report->events.at[recorded->event];
    bool in_kernel = false;
    report->locations.count = 0;
    for (size_t i = 0; i < recorded->n_frames; i++) {
        const Location location = location_of(report, recorded->frames[i]);
        in_kernel |= location.flags & LOCATION_KERNEL;
        column_push(&report->locations, builder_location(report->builder, &location));
    }
    const Sample sample = {
        .ts = (int64_t)MIN(recorded->time, (uint64_t)TIME_LIMIT),
        .weight = (int64_t)MIN(recorded->period, (uint64_t)TIME_LIMIT),
        .metric = event->metric,
        .thread = thread_of(report, (uint32_t)recorded->tid, (uint32_t)recorded->tid),
        .stack = builder_stack_path(report->builder, report->locations.at, recorded->n_frames),
        .cpu = NO_CPU,
        .state = in_kernel ? SAMPLE_KERNEL : SAMPLE_USER,
    };
    builder_sample(report->builder, &sample);
    if (report->traces_waits) {
        Move move = waits_move(sample.thread, NO_CPU, event->move);
        move.weight = sample.weight;
        move.stack = sample.stack;
        move.sample_state = (uint8_t)sample.state;
        waits_add(&report->waits, sample.ts, &move);
    }
    return true;
}

static void add_switch(Report *report, const Simpleperf__Switch *recorded)
{
    const Move move = waits_move(thread_of(report, recorded->tid, recorded->tid), NO_CPU,
                                 recorded->is_in ? MOVE_IN : MOVE_OUT);
    waits_add(&report->waits, (int64_t)MIN(recorded->time, (uint64_t)TIME_LIMIT), &move);
}

/* ---- Records ---- */

static bool apply(Report *report, Text bytes)
{
    arena_reset(&report->arena);
    const Simpleperf__Record *record =
        proto_unpack(&simpleperf__record__descriptor, bytes, &report->arena);
    if (!record)
        return false;
    if (record->file)
        add_file(report, record->file);
    if (record->thread)
        add_thread(report, record->thread);
    if (record->meta)
        add_meta(report, record->meta);
    if (record->loss)
        builder_warn(report->builder, WARNING_LOSS, record->loss->lost,
                     "samples were lost because the recorder fell behind: record with a lower -f");
    if (record->context_switch)
        add_switch(report, record->context_switch);
    return !record->sample || add_sample(report, record->sample);
}

static bool is_event(Text bytes)
{
    Cursor message = wire_message(bytes);
    WireField field;
    return wire_next(&message, &field) &&
           (field.number == RECORD_SAMPLE || field.number == RECORD_SWITCH);
}

/* Applies either the events or all other records. Returns whether the end mark was there. */
static bool read_records(Report *report, bool events)
{
    Cursor records = cursor_on(text_from(buffer_text(&report->bytes), HEADER_SIZE), false);
    while (!progress_cancelled(report->input->progress)) {
        const Text bytes = cursor_bytes(&records, cursor_u32(&records));
        if (!bytes.size)
            break;
        if (is_event(bytes) == events && !apply(report, bytes))
            builder_warn(report->builder, WARNING_ERROR, 1, "malformed records skipped");
    }
    return !records.failed && !cursor_left(&records);
}

static bool read_report(Input *input, Error *error)
{
    Cursor header =
        cursor_on(text_from(stream_peek(input->stream, HEADER_SIZE), strlen(MAGIC)), false);
    const unsigned version = cursor_u16(&header);
    if (version != VERSION)
        return fail(error, "this simpleperf report has version %u; only 1 is known", version);

    Report report = { .input = input, .builder = input->builder };
    const bool usable = stream_read_all(input->stream, SIZE_MAX, &report.bytes, error);
    if (usable) {
        builder_warn(input->builder, WARNING_ERROR, !read_records(&report, false),
                     "the report is damaged or cut off: the names at its end may be missing");
        read_records(&report, true);
        recorder_state_remedies(input->builder, RECORDER_SIMPLEPERF);
        waits_finish(&report.waits, input->builder, input->jobs);
    }
    arena_free(&report.arena);
    buffer_free(&report.bytes);
    column_free(&report.files);
    map_free(&report.file_index);
    column_free(&report.names);
    map_free(&report.threads);
    column_free(&report.events);
    column_free(&report.locations);
    return usable;
}

const Format simpleperf_proto_format = {
    .name = "simpleperf-protobuf",
    .detect = detect,
    .read = read_report,
};
