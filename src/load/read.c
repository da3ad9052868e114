#include "load/read.h"

#include "base/alloc.h"
#include "base/archive/mount.h"
#include "formats/common/conventions.h"

enum { FIRST_HEAD = 64 << 10, LAST_HEAD = 64 << 20, HEAD_GROWTH = 4, PIPE_PREVIEW = 16 << 20 };

/* A JSON object may have been saved below a prompt, a title or a program's own output. */
static const Format *detect_below_heading(Stream *stream, Text head)
{
    enum { MOST_LINES = 100 };
    Text rest = head;
    for (size_t line = 0; line < MOST_LINES && rest.size; line++) {
        text_split(&rest, '\n');
        if (!text_starts(rest, "{"))
            continue;
        const Format *format = format_detect(rest);
        if (format)
            stream_skip(stream, head.size - rest.size);
        return format;
    }
    return NULL;
}

static const Format *detect(Stream *stream, Error *error)
{
    for (size_t size = FIRST_HEAD; size <= LAST_HEAD; size *= HEAD_GROWTH) {
        const Text head = text_head(stream_peek(stream, size), size);
        if (!head.size) {
            fail(error, "%s", stream_damage(stream) ? stream_damage(stream) : "the file is empty");
            return NULL;
        }
        const char *advice = format_advice(head);
        if (advice) {
            fail(error, "%s", advice);
            return NULL;
        }
        const Format *format = format_detect(head);
        if (!format)
            format = detect_below_heading(stream, head);
        if (format)
            return format;
        if (head.size < size)
            break;
    }
    fail(error, "not a trace or profile of a known format; `man tracepane` lists them");
    return NULL;
}

static bool run_reader(const Format *format, Input *input, uint64_t size, Error *error)
{
    Builder *builder = input->builder;
    builder_input(builder, input->path, format->name, size);
    input->host = builder_new_host(builder, 0);
    input->format = format->name;
    bool read = format->read(input, error);
    if (input->stream && stream_refusal(input->stream))
        read = fail(error, "%s", stream_refusal(input->stream));
    builder->trace->inputs.at[0].format = builder_string(builder, text_of(input->format));
    builder->trace->inputs.at[0].metrics = builder_metric_names(builder);
    return read;
}

static void note_damage(const Input *input, const char *name, bool read, Error *error)
{
    const char *damage = stream_damage(input->stream);
    if (!damage)
        return;
    if (read) {
        char *message = alloc_printf("%s: %s; all that came before was read", name, damage);
        builder_warn_text(input->builder, WARNING_ERROR, 1, text_of(message));
        free(message);
    } else if (!strstr(error->message, damage)) {
        fail(error, "%s (%s)", error->message, damage);
    }
}

/* `stream` is NULL for a directory. */
static Builder *read_opened(const InputPath *path, Stream *stream, Sieve *sieve,
                            const LoadOptions *options, Error *error)
{
    const Format *format = stream ? detect(stream, error) : path->directory_format;
    if (!format)
        return NULL;
    Input input = {
        .path = path->path,
        .stream = stream,
        .siblings = path->siblings,
        .builder = builder_new(),
        .jobs = options->jobs,
        .progress = options->progress,
        .symbols = &options->symbols,
        .sieve = sieve,
        .keeps_kernel_events = options->keeps_kernel_events,
    };
    builder_warn(input.builder, WARNING_NOTE, stream && stream_position(stream),
                 "text above the JSON was skipped");
    const bool read = run_reader(format, &input, path->size, error);
    if (stream)
        note_damage(&input, input_name(path), read, error);
    if (!read)
        builder_free(input.builder);
    return read ? input.builder : NULL;
}

void read_show_partial(Builder *builder, const LoadOptions *options)
{
    if (!builder)
        return;
    conventions_adopt(builder);
    Trace *trace = builder_finish(builder, options->jobs);
    trace->facts.partial = true;
    trace->warnings.count = 0; /* they would only say that it is cut off */
    if (trace->samples.ts.count || trace->slices.ts.count || trace->sched.ts.count)
        options->show_partial(options->partial_context, trace);
    else
        trace_free(trace);
}

/* A pipe cannot be read twice, so its beginning is shown from the stream's buffer. */
static void show_start_of_pipe(const InputPath *path, Stream *stream, const LoadOptions *options)
{
    const Text start = stream_peek(stream, PIPE_PREVIEW);
    Error ignored;
    Stream *copy = start.size >= PIPE_PREVIEW ? stream_on_text(start, &ignored) : NULL;
    if (copy)
        read_show_partial(read_opened(path, copy, NULL, options, &ignored), options);
    stream_close(copy);
}

Builder *read_input(const InputPath *path, uint64_t limit, Sieve *sieve, const LoadOptions *options,
                    Error *error)
{
    Builder *builder = NULL;
    if (path->directory_format) {
        builder = read_opened(path, NULL, sieve, options, error);
    } else {
        Stream *stream = path->named ? stream_open(path->path, options->progress, error)
                                     : stream_open_regular(path->path, options->progress, error);
        if (stream && !path->stamp && archive_begins(stream_peek(stream, ARCHIVE_HEAD))) {
            mount_adopt(input_name(path), stream);
            return NULL;
        }
        if (stream) {
            stream_limit(stream, limit);
            if (!path->stamp && options->show_partial)
                show_start_of_pipe(path, stream, options);
            InputPath wanted = *path;
            if (limit < path->size)
                wanted.siblings.count = 0;
            builder = read_opened(&wanted, stream, sieve, options, error);
        }
        stream_close(stream);
    }
    if (!builder)
        fail(error, "%s: %s", input_name(path), error->message);
    return builder;
}

static bool has_extension(const char *path, const char *extensions)
{
    Text rest = text_base_name(text_of(path));
    for (text_split(&rest, '.'); rest.size;)
        if (text_is_among(text_split(&rest, '.'), extensions))
            return true;
    return false;
}

/* A recording that has lost its beginning is known only by its name. */
static bool is_named_as_recording(const char *path)
{
    return has_extension(path, "data pfw pftrace perfetto-trace trace systrace folded collapsed "
                               "cpuprofile pprof prof speedscope") ||
           text_ends(text_of(path), ".pb.gz");
}

/* JSON has many other uses, and goes to a reader whatever it holds. */
static bool has_foreign_contents(const char *path, Stream *stream)
{
    Error ignored;
    const Format *format = detect(stream, &ignored);
    const Text head = text_trim(stream_peek(stream, LAST_HEAD));
    if ((text_starts(head, "{") && text_ends(head, "}")) ||
        (text_starts(head, "[") && text_ends(head, "]")))
        return !format || format->detect(head) != MATCH_SURE;
    return !format && !has_extension(path, "json");
}

bool input_is_stray(const InputPath *path)
{
    struct stat status;
    Error ignored;
    Stream *stream = stream_open_regular(path->path, NULL, &ignored);
    if (!stream)
        return file_stat(path->path, &status) && !S_ISREG(status.st_mode) &&
               !S_ISDIR(status.st_mode);
    const bool is_stray = !is_named_as_recording(path->path) &&
                          has_foreign_contents(path->path, stream) && !stream_damage(stream);
    stream_close(stream);
    return is_stray;
}
