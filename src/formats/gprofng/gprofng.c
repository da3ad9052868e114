/* Experiments of gprofng and Oracle's Performance Analyzer: a directory with those of its
 * descendant processes inside, or a group file that lists such directories. */
#include "base/alloc.h"
#include "formats/gprofng/archives.h"

#define GROUP_HEADER "#analyzer experiment group"

char *experiment_path(const Experiment *experiment, const char *file)
{
    return alloc_printf("%s/%s", experiment->directory, file);
}

void experiment_warn(const Experiment *experiment, const char *file, uint64_t count,
                     const char *fault)
{
    const Text descendant = text_base_name(text_of(experiment->directory));
    char *message = experiment->is_founder
                        ? alloc_printf("%s %s", file, fault)
                        : alloc_printf("%.*s/%s %s", TEXT_ARG(descendant), file, fault);
    builder_warn_text(experiment->builder, WARNING_ERROR, count, text_of(message));
    free(message);
}

static bool holds(const char *directory, const char *file)
{
    char *path = alloc_printf("%s/%s", directory, file);
    struct stat status;
    const bool exists = file_stat(path, &status);
    free(path);
    return exists;
}

/* One that has lost its log is still taken, so that the error can say so. */
static bool detect_directory(const char *path)
{
    return holds(path, "log.xml") || holds(path, "data.frameinfo");
}

static Match detect_group(Text head)
{
    return text_starts(text_trim(head), GROUP_HEADER) ? MATCH_SURE : MATCH_NO;
}

static bool read_image(Experiment experiment, Error *error)
{
    const bool read = experiment_read_log(&experiment, error);
    if (read)
        experiment_read_events(&experiment);
    column_free(&experiment.layouts);
    column_free(&experiment.counters);
    return read;
}

static void warn_of_unusable(Builder *builder, const char *directory, const Error *error)
{
    char *message = alloc_printf("%s: %s", directory, error->message);
    builder_warn_text(builder, WARNING_ERROR, 1, text_of(message));
    free(message);
}

static bool read_experiment(Input *input, const char *directory, HostId host, Error *error)
{
    Experiment experiment = { input,     input->builder,
                              directory, archives_open(input->builder, directory),
                              host,      .is_founder = true };
    PathList members = { 0 };
    const bool read = read_image(experiment, error) && file_list(directory, &members, error);
    experiment.is_founder = false;
    for (size_t i = 0; i < members.count; i++) {
        const Text name = text_base_name(text_of(members.at[i]));
        experiment.directory = members.at[i];
        Error why;
        if (text_starts(name, "_") && text_ends(name, ".er") && !read_image(experiment, &why))
            warn_of_unusable(input->builder, members.at[i], &why);
    }
    path_list_free(&members);
    archives_close(experiment.archives);
    return read;
}

static bool read_member(Input *input, Text listed)
{
    Builder *builder = input->builder;
    const Text folder = text_starts(listed, "/") ? TEXT("") : text_directory(text_of(input->path));
    char *path = alloc_printf("%.*s%.*s", TEXT_ARG(folder), TEXT_ARG(listed));
    builder_indirect_input(builder, path, input->format);
    Error why;
    const bool read = read_experiment(input, path, builder_new_host(builder, 0), &why);
    if (!read)
        warn_of_unusable(builder, path, &why);
    free(path);
    return read;
}

static bool read_gprofng(Input *input, Error *error)
{
    if (!input->stream)
        return read_experiment(input, input->path, input->host, error);
    bool any = false;
    for (Text line; stream_line(input->stream, &line);) {
        line = text_trim(line);
        if (line.size && !text_starts(line, "#"))
            any |= read_member(input, line);
    }
    return any || fail(error, "none of the experiments in this group can be read");
}

const Format gprofng_format = { .name = "gprofng",
                                .detect = detect_group,
                                .detect_directory = detect_directory,
                                .read = read_gprofng };
