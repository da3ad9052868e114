/* perf.data, from Linux perf and from simpleperf: a file, a capture of a pipe, or a directory.
 *
 * The records are read twice. The first pass learns about events, threads and memory maps. The
 * second reads the samples, which by then depend on nothing that changes, on all cores. */
#include <inttypes.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"
#include "formats/common/recorders.h"
#include "formats/perf/notes.h"
#include "formats/perf/samples.h"
#include "formats/perf/stretches.h"

typedef struct {
    Input *input;
    COLUMN(Stream *) streams; /* those of a directory */
    PerfHeader header;
    PerfMachine machine;
    PerfPlan plan;
    uint64_t lost_as_told, lost_in_all;
} Recording;

static Match detect(Text head)
{
    return text_starts(head, PERF_MAGIC) || text_starts(head, PERF_MAGIC_BIG_ENDIAN) ? MATCH_SURE
                                                                                     : MATCH_NO;
}

static Stream *open_member(const char *directory, const char *name, Error *error)
{
    char *path = alloc_printf("%s/%s", directory, name);
    Stream *stream = stream_open_regular(path, NULL, error);
    free(path);
    return stream;
}

/* `perf record --threads` writes the header to `data`, and bare records to data.0, data.1... */
static bool detect_directory(const char *path)
{
    Error error;
    Stream *head = open_member(path, "data", &error);
    Stream *records = head ? open_member(path, "data.0", &error) : NULL;
    const bool matches = records && detect(stream_peek(head, FILE_HEADER_SIZE)) &&
                         !detect(stream_peek(records, FILE_HEADER_SIZE));
    if (records)
        stream_close(records);
    if (head)
        stream_close(head);
    return matches;
}

static Stream *add_member(Recording *recording, const char *name, Error *error)
{
    Stream *stream = open_member(recording->input->path, name, error);
    if (!stream)
        return NULL;
    column_push(&recording->streams, stream);
    return stream_make_seekable(stream, error) ? stream : NULL;
}

static bool add_directory_parts(Recording *recording, Error *error)
{
    PathList paths = { 0 };
    if (!file_list(recording->input->path, &paths, error))
        return false;
    for (size_t i = 0; i < paths.count; i++) {
        const Text name = text_base_name(text_of(paths.at[i]));
        if (!text_starts(name, "data."))
            continue;
        const Stream *stream = add_member(recording, name.at, error);
        if (stream)
            column_push(&recording->plan.parts, (PerfExtent){ stream, 0, stream_size(stream) });
        else
            builder_warn(recording->input->builder, WARNING_ERROR, 1,
                         "files of the recording could not be read (the first is %s: %s)", name.at,
                         error->message);
    }
    path_list_free(&paths);
    return true;
}

static bool open_parts(Recording *recording, Error *error)
{
    Input *input = recording->input;
    /* Copying a stream to make it seekable accounts for all of its progress. */
    if (!input->stream || stream_is_seekable(input->stream))
        recording->plan.progress = input->progress;
    Stream *stream = input->stream ? input->stream : add_member(recording, "data", error);
    if (!stream || !stream_make_seekable(stream, error) ||
        !perf_header_read(&recording->header, stream, error))
        return false;
    column_push(&recording->plan.parts, recording->header.data);
    if (input->stream && recording->header.is_directory)
        builder_warn(input->builder, WARNING_ERROR, 1,
                     "the samples of this recording are in the files beside it: "
                     "open the whole directory");
    return input->stream || add_directory_parts(recording, error);
}

static void plan_records(PerfPlan *plan, const PerfExtent *place, uint64_t number)
{
    PerfExtent *last = plan->batches.count ? &column_last(&plan->batches)->extent : NULL;
    if (last && last->stream == place->stream && last->offset + last->size == place->offset &&
        last->size + place->size <= PERF_BATCH_SIZE)
        last->size += place->size;
    else
        column_push(&plan->batches, (PerfBatch){ *place, number });
}

/* The kernel tells of a full buffer only once there is room again. So since 6.1, perf ends the file
 * with each event's whole count, in a record that has no time. */
static void count_lost_samples(Recording *recording, const PerfRecord *record)
{
    Cursor body = record->body;
    const PerfOrigin origin = perf_events_origin(&recording->header.events, &body);
    const uint64_t count = record->misc & MISC_LOST_BY_FILTER ? 0 : cursor_u64(&body);
    if (origin.time)
        builder_warn(recording->input->builder, WARNING_LOSS, count,
                     "samples were lost in the kernel");
    else
        recording->lost_in_all += count;
}

static void count_omissions(Recording *recording, const PerfRecord *record)
{
    Builder *builder = recording->input->builder;
    Cursor body = record->body;
    switch (record->type) {
    case RECORD_LOST:
        cursor_skip(&body, sizeof(uint64_t));
        recording->lost_as_told += cursor_u64(&body);
        break;
    case RECORD_LOST_SAMPLES: count_lost_samples(recording, record); break;
    case RECORD_THROTTLE:
        builder_warn(builder, WARNING_LOSS, 1,
                     "times the kernel paused sampling because it was too frequent: "
                     "record at a lower frequency");
        break;
    case RECORD_AUXTRACE:
        builder_warn(builder, WARNING_LOSS, cursor_u64(&body),
                     "bytes of hardware trace are not decoded: "
                     "`perf inject --itrace=i100us` turns them into samples");
        break;
    default: break;
    }
}

/* Our recorder takes stacks at context switches, whatever the rate. */
static const char *fewer_samples(const PerfHeader *header)
{
    const PerfEvents *events = &header->events;
    for (size_t i = 1; header->is_tracepane && i < events->list.count; i++) {
        const PerfEvent *event = &events->list.at[i];
        if (event->type == EVENT_SOFTWARE && event->config == SOFTWARE_CONTEXT_SWITCHES &&
            event->period == 1)
            return "--waits times, a lower rate";
    }
    if (events->list.count && !(events->list.at[0].options & ATTR_FREQUENCY))
        return "a higher -c";
    return header->is_simpleperf ? "a lower -f" : "a lower -F";
}

static void report_damage(Recording *recording, const PerfRecords *records)
{
    Builder *builder = recording->input->builder;
    builder_warn(builder, WARNING_LOSS, MAX(recording->lost_as_told, recording->lost_in_all),
                 "records were lost because the recorder fell behind: "
                 "record with %s or a larger -m",
                 fewer_samples(&recording->header));
    if (records->codec_error.message[0])
        builder_warn(builder, WARNING_ERROR, 1, "compressed records are missing: %s",
                     records->codec_error.message);
    if (!recording->header.is_incomplete || records->unread > UINT16_MAX)
        builder_warn(builder, WARNING_ERROR, records->unread,
                     "bytes are not whole records, from offset %" PRIu64
                     " on: the file is damaged or cut off, or has text at its end",
                     records->unread_from);
}

static void survey_record(Recording *recording, const PerfRecord *record, uint64_t number)
{
    PerfPlan *plan = &recording->plan;
    if (record->type == RECORD_SAMPLE) {
        plan->sample_count++;
    } else if (perf_record_is_switch(record)) {
        plan->has_switches = true;
    } else if (record->type == RECORD_CALLCHAIN_DEFERRED) {
        deferred_chains_add(&plan->deferred, &recording->header.events, record->body);
    } else if (perf_record_is_note(record)) {
        runtime_stacks_add(&plan->runtimes, recording->input->builder, record->body);
    } else {
        perf_header_record(&recording->header, record);
        perf_machine_hold(&recording->machine, record, number);
        count_omissions(recording, record);
    }
}

/* Returns how many records it took, which is 0 at the end. */
static uint32_t survey_next(Recording *recording, Stretches *stretches, uint64_t number)
{
    PerfPlan *plan = &recording->plan;
    const Stretch *stretch = stretches_leap(stretches);
    if (stretch) {
        plan_records(plan, &stretch->extent, number);
        plan->sample_count += stretch->samples;
        plan->has_switches |= stretch->has_switches;
        return stretch->records;
    }
    PerfRecord record;
    if (!perf_records_next(stretches->records, &record))
        return 0;
    if (!stretches->records->repacked)
        plan_records(plan, &stretches->records->stored, number);
    survey_record(recording, &record, number);
    return 1;
}

static bool survey(Recording *recording, Error *error)
{
    PerfPlan *plan = &recording->plan;
    PerfRecords records = { .parts = &plan->parts, .big_endian = recording->header.big_endian };
    Stretches stretches = { &records, .jobs = recording->input->jobs };
    for (uint64_t number = 0, taken = 1, reported = 0;
         taken && !progress_cancelled(recording->input->progress); number += taken) {
        taken = survey_next(recording, &stretches, number);
        if (records.passed / 2 - reported >= PERF_BATCH_SIZE) {
            progress_advance(plan->progress, records.passed / 2 - reported);
            reported = records.passed / 2;
        }
    }
    stretches_free(&stretches);
    plan->repacked = records.repacked;
    report_damage(recording, &records);
    perf_records_free(&records);
    return !records.refused || fail(error, "%s", records.codec_error.message);
}

/* A file whose recorder was killed does not name its architecture, but its registers tell. */
static Arch arch_of_registers(const PerfEvents *events)
{
    for (size_t i = 0; i < events->list.count; i++) {
        switch (events->list.at[i].register_mask) {
        case REGISTER_MASK_X86_64: return ARCH_X86_64;
        case REGISTER_MASK_ARM64: return ARCH_ARM64;
        default: break;
        }
    }
    return ARCH_UNKNOWN;
}

static void state_facts(Recording *recording)
{
    Input *input = recording->input;
    PerfHeader *header = &recording->header;
    Trace *trace = input->builder->trace;
    if (header->arch == ARCH_UNKNOWN)
        header->arch = arch_of_registers(&header->events);
    if (trace->facts.arch == ARCH_UNKNOWN)
        trace->facts.arch = header->arch;
    trace->threads.at[IDLE_THREAD].name = builder_string(input->builder, TEXT("swapper"));
    if (input->host)
        trace->hosts.at[input->host] = header->host;
    if (header->is_simpleperf)
        input->format = "simpleperf";
    recorder_state_remedies(input->builder, header->is_simpleperf  ? RECORDER_SIMPLEPERF
                                            : header->is_tracepane ? RECORDER_TRACEPANE
                                                                   : RECORDER_PERF);

    struct stat status;
    if (file_stat(input->path, &status))
        trace->facts.recorded_at = MAX(trace->facts.recorded_at, status.st_mtime);
}

static bool read_recording(Recording *recording, Error *error)
{
    if (!open_parts(recording, error) || !survey(recording, error))
        return false;
    if (!recording->header.events.list.count)
        return fail(error, "this perf.data stream ends before it describes any event");
    perf_header_finish(&recording->header);
    state_facts(recording);
    perf_machine_replay(&recording->machine);
    perf_samples_read(recording->input, &recording->machine, &recording->plan);
    return true;
}

static bool read_perf(Input *input, Error *error)
{
    Recording recording = {
        .input = input,
        .header = { .builder = input->builder },
        .machine = { .header = &recording.header, .host = input->host },
    };
    const bool usable = read_recording(&recording, error);
    column_free(&recording.plan.parts);
    column_free(&recording.plan.batches);
    deferred_chains_free(&recording.plan.deferred);
    runtime_stacks_free(&recording.plan.runtimes);
    perf_machine_free(&recording.machine);
    perf_header_free(&recording.header);
    for (size_t i = 0; i < recording.streams.count; i++)
        stream_close(recording.streams.at[i]);
    column_free(&recording.streams);
    return usable;
}

const Format perf_format = {
    .name = "perf",
    .detect = detect,
    .detect_directory = detect_directory,
    .read = read_perf,
};
