#include "load/read.h"

#include "base/alloc.h"

enum { FIRST_HEAD = 64 << 10, LAST_HEAD = 64 << 20, HEAD_GROWTH = 4 };

static const Format *detect(Stream *stream, Error *error)
{
    for (size_t size = FIRST_HEAD; size <= LAST_HEAD; size *= HEAD_GROWTH) {
        const Text head = text_head(stream_peek(stream, size), size);
        if (!head.size) {
            fail(error, "%s", stream_damage(stream) ? stream_damage(stream) : "the file is empty");
            return NULL;
        }
        const Format *format = format_detect(head);
        if (format)
            return format;
        if (text_starts(head, "\177ELF")) {
            fail(error, "this is a program, not a profile; record one with `tracepane record`");
            return NULL;
        }
        if (head.size < size)
            break;
    }
    fail(error, "not a trace or profile of a known format; `man tracepane` lists them");
    return NULL;
}

static bool run_reader(const Format *format, Input *input, uint64_t size, Error *error)
{
    Builder *builder = input->builder;
    const size_t index = builder->trace->inputs.count;
    builder_input(builder, input->path, format->name, size);
    input->host = builder_new_host(builder, 0);
    input->format = format->name;
    const bool read = format->read(input, error);
    builder->trace->inputs.at[index].format = builder_string(builder, text_of(input->format));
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

bool read_input(Builder *builder, const InputPath *path, const LoadOptions *options, Error *error)
{
    const char *name = strcmp(path->path, "-") == 0 ? "standard input" : path->path;
    Input input = {
        .path = path->path,
        .builder = builder,
        .jobs = options->jobs,
        .progress = options->progress,
        .symbols = &options->symbols,
    };
    const Format *format = path->directory_format;
    if (!format) {
        input.stream = path->named ? stream_open(path->path, options->progress, error)
                                   : stream_open_regular(path->path, options->progress, error);
        format = input.stream ? detect(input.stream, error) : NULL;
    }
    const bool read = format && run_reader(format, &input, path->size, error);
    if (input.stream)
        note_damage(&input, name, read, error);
    stream_close(input.stream);
    return read || fail(error, "%s: %s", name, error->message);
}
