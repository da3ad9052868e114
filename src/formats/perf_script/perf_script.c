/* The text that `perf script` and simpleperf's report_sample.py print. */
#include "formats/common/recorders.h"
#include "formats/format.h"
#include "formats/perf/hybrid.h"
#include "formats/perf_script/script_layout.h"

typedef struct {
    Input *input;
    Builder *builder;
    ScriptLayout layout;
    Map threads;     /* by tid */
    Map known_lines; /* by the hash and size of a frame's line: its location */
    Map wholes;      /* by MetricId: the metric that it is a part of */
    bool in_sample, in_record;
    bool has_lone_frame; /* from its header; a call chain replaces it */
    Sample sample;
    Buffer held;     /* a line, while the stream looks past it */
    IdColumn frames; /* leaf first */
} ScriptReader;

static bool is_kernel(Text object)
{
    return text_starts(object, "[kernel.kallsyms") ||
           text_starts(text_base_name(object), "vmlinux");
}

/* Below the page of old system calls. */
static bool is_kernel_address(uint64_t address)
{
    return address >= UINT64_C(0xFF00000000000000) && address < UINT64_C(0xFFFFFFFFFF600000);
}

static LocationId locate(Builder *builder, const ScriptFrame *frame)
{
    Location location = { .name = builder_string(builder, frame->symbol) };
    if (text_is(frame->object, "inlined")) {
        location.flags = LOCATION_INLINED;
    } else if (is_kernel(frame->object)) {
        const StringId name = builder_string(builder, TEXT("[kernel]"));
        location.object = builder_object(builder, (Object){ .path = name, .name = name });
        location.flags = LOCATION_KERNEL;
    } else if (frame->object.size) {
        location.object =
            builder_object(builder, (Object){ .path = builder_string(builder, frame->object) });
    }
    if (frame->symbol.size && is_kernel_address(frame->address))
        location.flags |= LOCATION_KERNEL;
    return builder_location(builder, &location);
}

static bool add_frame(ScriptReader *reader, Text line)
{
    const uint64_t hash = text_hash(line);
    LocationId location = map_get(&reader->known_lines, hash, (uint32_t)line.size);
    if (location == NO_ID) {
        ScriptFrame frame;
        if (script_is_instruction(line) || !script_parse_frame(line, &frame))
            return false;
        location = locate(reader->builder, &frame);
        map_put(&reader->known_lines, hash, (uint32_t)line.size, location);
    }
    if (reader->has_lone_frame)
        reader->frames.count = 0;
    reader->has_lone_frame = false;
    column_push(&reader->frames, location);
    return true;
}

static ThreadId find_thread(ScriptReader *reader, const ScriptHeader *header)
{
    Builder *builder = reader->builder;
    const StringId comm = builder_string(builder, header->comm);
    const StringId instead_of_tid = header->tid == NO_NUMBER ? comm : 0;
    ThreadId thread = header->tid ? map_get(&reader->threads, (uint64_t)header->tid, instead_of_tid)
                                  : IDLE_THREAD;
    if (thread == NO_ID) {
        const ProcessId process = header->pid == NO_NUMBER
                                      ? NO_ID
                                      : builder_process(builder, reader->input->host, header->pid);
        thread = builder_new_thread(builder, process, header->tid);
        map_put(&reader->threads, (uint64_t)header->tid, instead_of_tid, thread);
    }
    Thread *named = &builder->trace->threads.at[thread];
    named->name = comm;
    if (named->process != NO_ID) {
        Process *process = &builder->trace->processes.at[named->process];
        if (!process->name || process->pid == header->tid)
            process->name = comm;
    }
    return thread;
}

static void add_sample(ScriptReader *reader)
{
    const IdColumn *frames = &reader->frames;
    const Location *locations = reader->builder->trace->locations.at;
    if (frames->count && locations[frames->at[0]].flags & LOCATION_KERNEL)
        reader->sample.state = SAMPLE_KERNEL;
    reader->sample.stack = builder_stack_path(reader->builder, frames->at, frames->count);
    builder_sample(reader->builder, &reader->sample);
    reader->sample.metric = map_get(&reader->wholes, reader->sample.metric, 0);
    if (reader->sample.metric != NO_ID)
        builder_sample(reader->builder, &reader->sample);
}

static void end_sample(ScriptReader *reader)
{
    if (reader->in_sample)
        add_sample(reader);
    reader->frames.count = 0;
    reader->in_sample = reader->in_record = reader->has_lone_frame = false;
}

static MetricId find_metric(ScriptReader *reader, const ScriptHeader *header)
{
    const Text event = header->event;
    const bool has_period = header->period != NO_NUMBER;
    if (!event.size)
        return builder_metric(reader->builder, text_of(has_period ? "period" : "samples"),
                              UNIT_COUNT);
    const bool is_time = text_starts(event, "cpu-clock") || text_starts(event, "task-clock") ||
                         text_starts(event, "offcpu-time") ||
                         text_starts(event, "sched:sched_stat_");
    const StringId whole_name = hybrid_whole_name(reader->builder, event);
    const MetricId whole = whole_name ? hybrid_metric(reader->builder, whole_name) : NO_ID;
    const MetricId metric = builder_metric(reader->builder, event,
                                           is_time && has_period ? UNIT_NANOSECONDS : UNIT_COUNT);
    if (whole_name)
        map_put(&reader->wholes, metric, 0, whole);
    return metric;
}

static void begin_sample(ScriptReader *reader, const ScriptHeader *header)
{
    end_sample(reader);
    reader->sample = (Sample){
        .ts = header->ts,
        .weight = header->period != NO_NUMBER ? header->period : 1,
        .metric = find_metric(reader, header),
        .thread = find_thread(reader, header),
        .cpu = header->cpu >= 0 && header->cpu <= MAX_CPU ? (int32_t)header->cpu : NO_CPU,
    };
    reader->in_sample = true;
    reader->has_lone_frame = header->frame.size && add_frame(reader, header->frame);
}

static void begin_record(ScriptReader *reader, Text record)
{
    end_sample(reader);
    reader->in_record = true;
    int64_t lost;
    if (text_is(text_word(&record), "PERF_RECORD_LOST") && text_is(text_word(&record), "lost") &&
        text_to_int(text_word(&record), &lost) && lost > 0)
        builder_warn(reader->builder, WARNING_LOSS, (uint64_t)lost,
                     "records were lost because the recorder fell behind: "
                     "record with a lower -F or a larger -m");
}

/* `-F +srcline` puts "file.c:12" on a line of its own under each frame. */
static bool add_source_line(ScriptReader *reader, Text line)
{
    const bool inlined = text_drop_suffix(&line, " (inlined)");
    const size_t colon = text_find_last(line, ':');
    int64_t number;
    if (!reader->frames.count)
        return false;
    if (colon == TEXT_NOT_FOUND || !text_to_int(text_from(line, colon + 1), &number))
        return text_ends(line, "]"); /* "libc.so.6[27249]": no line is known */
    Builder *builder = reader->builder;
    Location location = builder->trace->locations.at[*column_last(&reader->frames)];
    if (number > 0 && number <= UINT32_MAX) {
        location.file = builder_string(builder, text_head(line, colon));
        location.line = (uint32_t)number;
    }
    location.flags |= inlined ? LOCATION_INLINED : 0;
    *column_last(&reader->frames) = builder_location(builder, &location);
    return true;
}

static bool is_chain_next(const ScriptReader *reader)
{
    enum { ENOUGH = 64 };
    return script_is_chain_line(stream_peek(reader->input->stream, ENOUGH));
}

/* Where headers have too few columns to prove themselves, only a frame does. */
static bool read_bare_header(ScriptReader *reader, Text raw)
{
    buffer_cut(&reader->held, 0);
    buffer_add(&reader->held, raw);
    ScriptHeader header;
    script_parse_header(buffer_text(&reader->held), reader->layout.may_have_tid, &header);
    if (!header.frame.size && !is_chain_next(reader))
        return false;
    begin_sample(reader, &header);
    return true;
}

/* Below a header. */
static bool read_addition(ScriptReader *reader, Text raw)
{
    const bool is_indented = text_starts(raw, "\t");
    if (reader->in_record)
        return is_indented && !script_is_chain_line(raw);
    const Text line = text_trim(script_without_trailer(raw));
    return reader->in_sample && (!line.size || script_is_listing(raw) ||
                                 (text_starts(raw, "  ") && add_source_line(reader, line)));
}

/* A command such as "cc1" is also an address, so only a tab proves a frame. */
static bool read_line(ScriptReader *reader, Text raw)
{
    const Text line = text_trim(raw);
    const bool is_bare = reader->layout.is_bare;
    if (reader->in_sample && text_starts(raw, "\t") && add_frame(reader, line))
        return true;
    if (!line.size) {
        if (is_bare)
            read_bare_header(reader, line);
        return true;
    }
    ScriptHeader header;
    const bool is_proven = script_parse_header(raw, reader->layout.may_have_tid, &header);
    if (script_is_comment(raw, &header))
        return true;
    if (header.record.size)
        begin_record(reader, header.record);
    else if (is_proven || (is_bare && header.frame.size && !text_starts(raw, "\t")))
        begin_sample(reader, &header);
    else if (is_bare)
        return read_addition(reader, raw) || read_bare_header(reader, raw);
    else
        return read_addition(reader, raw) || text_starts(raw, "#") ||
               (reader->in_sample && (add_frame(reader, line) || add_source_line(reader, line)));
    return true;
}

static bool read_script(Input *input, Error *error)
{
    recorder_state_remedies(input->builder, RECORDER_PERF_SCRIPT);
    ScriptReader reader = {
        .input = input,
        .builder = input->builder,
        .layout = script_layout(stream_peek(input->stream, SCRIPT_HEAD_SIZE)),
    };
    const size_t before = input->builder->trace->samples.ts.count;
    Text line;
    bool ends_in_chain = false;
    for (size_t number = 1; stream_line(input->stream, &line); number++) {
        ends_in_chain = line.size > 1 && line.at[0] == '\t';
        if (!read_line(&reader, line))
            builder_warn(
                input->builder, WARNING_ERROR, 1,
                "lines that are neither a sample nor a frame were skipped (first: line %zu)",
                number);
    }
    ends_in_chain &= reader.in_sample && !stream_ended_mid_line(input->stream);
    end_sample(&reader);
    builder_warn(input->builder, WARNING_ERROR, stream_ended_mid_line(input->stream),
                 "the file ends in the middle of a line; it may be cut off");
    builder_warn(input->builder, WARNING_NOTE, ends_in_chain,
                 "no empty line ends the last call chain; the file may be cut off");
    map_free(&reader.threads);
    map_free(&reader.wholes);
    buffer_free(&reader.held);
    map_free(&reader.known_lines);
    column_free(&reader.frames);
    return input->builder->trace->samples.ts.count > before || fail(error, "no line is a sample");
}

const Format perf_script_format = { .name = "perf-script",
                                    .detect = script_detect,
                                    .read = read_script };
