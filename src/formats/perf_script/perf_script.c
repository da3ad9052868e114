/* The text that `perf script` and simpleperf's report_sample.py print. */
#include "base/alloc.h"
#include "formats/format.h"
#include "formats/perf_script/script_line.h"
#include "formats/recorders.h"

enum { LINES_JUDGED = 40 };

static bool is_comment(Text line)
{
    return text_starts(line, "#");
}

/* A sample without a call chain has its one frame on the header line. */
static bool parse_lone_frame(const ScriptHeader *header, ScriptFrame *frame)
{
    return text_ends(header->rest, ")") && script_parse_frame(header->rest, frame);
}

static Match detect(Text head)
{
    size_t headers = 0, judged = 0;
    bool after_header = false;
    while (head.size && judged < LINES_JUDGED) {
        const Text line = text_trim(text_split(&head, '\n'));
        ScriptHeader header;
        ScriptFrame frame;
        if (!line.size || is_comment(line))
            continue;
        judged++;
        if (after_header && script_parse_frame(line, &frame) && text_ends(line, ")"))
            return MATCH_SURE;
        after_header = script_parse_header(line, &header);
        if (after_header && parse_lone_frame(&header, &frame))
            return MATCH_SURE;
        headers += after_header;
    }
    return 2 * headers >= judged && headers ? MATCH_WEAK : MATCH_NO;
}

typedef struct {
    Input *input;
    Builder *builder;
    Map threads;     /* by tid */
    Map known_lines; /* by the hash and size of a frame's line: its location */
    bool in_sample;
    Sample sample;
    IdColumn frames; /* leaf first */
} ScriptReader;

static bool is_kernel(Text object)
{
    return text_starts(object, "[kernel.kallsyms") ||
           text_starts(text_base_name(object), "vmlinux");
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
    return builder_location(builder, &location);
}

static bool add_frame(ScriptReader *reader, Text line)
{
    const uint64_t hash = text_hash(line);
    LocationId location = map_get(&reader->known_lines, hash, (uint32_t)line.size);
    if (location == NO_ID) {
        ScriptFrame frame;
        if (!script_parse_frame(line, &frame))
            return false;
        location = locate(reader->builder, &frame);
        map_put(&reader->known_lines, hash, (uint32_t)line.size, location);
    }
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

static void end_sample(ScriptReader *reader)
{
    if (!reader->in_sample)
        return;
    const IdColumn *frames = &reader->frames;
    const Location *locations = reader->builder->trace->locations.at;
    if (frames->count && locations[frames->at[0]].flags & LOCATION_KERNEL)
        reader->sample.state = SAMPLE_KERNEL;
    reader->sample.stack = builder_stack_path(reader->builder, frames->at, frames->count);
    builder_sample(reader->builder, &reader->sample);
    reader->frames.count = 0;
    reader->in_sample = false;
}

static void begin_sample(ScriptReader *reader, const ScriptHeader *header)
{
    end_sample(reader);
    const bool has_period = header->period != NO_NUMBER;
    const bool clock =
        text_starts(header->event, "cpu-clock") || text_starts(header->event, "task-clock");
    reader->sample = (Sample){
        .ts = header->ts,
        .weight = has_period ? header->period : 1,
        .metric =
            builder_metric(reader->builder, header->event.size ? header->event : TEXT("samples"),
                           clock && has_period ? UNIT_NANOSECONDS : UNIT_COUNT),
        .thread = find_thread(reader, header),
        .cpu = header->cpu >= 0 && header->cpu <= MAX_CPU ? (int32_t)header->cpu : NO_CPU,
    };
    reader->in_sample = true;
    ScriptFrame frame;
    if (parse_lone_frame(header, &frame))
        column_push(&reader->frames, locate(reader->builder, &frame));
}

/* `-F +srcline` puts "file.c:12" on a line of its own under each frame. */
static bool add_source_line(ScriptReader *reader, Text line)
{
    const bool inlined = text_ends(line, " (inlined)");
    line = text_head(line, line.size - (inlined ? strlen(" (inlined)") : 0));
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

/* A command such as "cc1" is also an address, so only a tab or an object proves a frame. */
static bool read_line(ScriptReader *reader, Text raw)
{
    const Text line = text_trim(raw);
    if (!line.size || is_comment(raw))
        return true;
    if (reader->in_sample && text_starts(raw, "\t") && add_frame(reader, line))
        return true;
    ScriptHeader header;
    if (script_parse_header(line, &header)) {
        begin_sample(reader, &header);
        return true;
    }
    return reader->in_sample && (add_frame(reader, line) || add_source_line(reader, line));
}

static bool read_script(Input *input, Error *error)
{
    ScriptReader reader = { .input = input, .builder = input->builder };
    const size_t before = input->builder->trace->samples.ts.count;
    Text line;
    for (size_t number = 1; stream_line(input->stream, &line); number++)
        if (!read_line(&reader, line))
            builder_warn(
                input->builder, WARNING_ERROR, 1,
                "lines that are neither a sample nor a frame were skipped (first: line %zu)",
                number);
    end_sample(&reader);
    recorder_state_remedies(input->builder, RECORDER_PERF_SCRIPT);
    builder_warn(input->builder, WARNING_ERROR, stream_ended_mid_line(input->stream),
                 "the file ends in the middle of a line; it may be cut off");
    map_free(&reader.threads);
    map_free(&reader.known_lines);
    column_free(&reader.frames);
    return input->builder->trace->samples.ts.count > before || fail(error, "no line is a sample");
}

const Format perf_script_format = { .name = "perf-script", .detect = detect, .read = read_script };
