#include "export/destination.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "load/inputs.h"

enum {
    HEAD_SIZE = 1 << 20,
    OWNER_MODE = S_IRUSR | S_IWUSR,
    GROUP_MODE = S_IRGRP | S_IWGRP,
    OTHER_MODE = S_IROTH | S_IWOTH,
};

/* ---- The files and directories behind the inputs ---- */

/* Each is listed once, which also ends a loop of links. */
typedef struct {
    COLUMN(struct stat) files;
    Map listed;
} Inputs;

static bool is_listed(const Inputs *inputs, const struct stat *file)
{
    return map_get(&inputs->listed, file->st_ino, (uint32_t)file->st_dev) != NO_ID;
}

static void add_input(Inputs *inputs, const char *path, unsigned levels)
{
    struct stat file;
    if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &file) : stat(path, &file)) != 0 ||
        !(S_ISREG(file.st_mode) || S_ISDIR(file.st_mode) || S_ISFIFO(file.st_mode)) ||
        is_listed(inputs, &file))
        return;
    map_put(&inputs->listed, file.st_ino, (uint32_t)file.st_dev, 0);
    column_push(&inputs->files, file);
    PathList members = { 0 };
    Error ignored;
    if (S_ISDIR(file.st_mode) && levels)
        file_list(path, &members, &ignored);
    for (size_t i = 0; i < members.count; i++)
        add_input(inputs, members.at[i], levels - 1);
    path_list_free(&members);
}

/* A cached trace has the names by which its inputs were first opened, perhaps from elsewhere. Only
 * those of indirect inputs are known to hold still, as the cache checks them. */
static Inputs list_inputs(const ExportRequest *request)
{
    enum { LEVELS = MAX_DIRECTORY_DEPTH + 1 };
    Inputs inputs = { 0 };
    for (size_t i = 0; i < request->inputs.count; i++)
        add_input(&inputs, request->inputs.at[i], LEVELS);
    for (const Profile *profile = request->profile; profile; profile = profile->base) {
        const Trace *trace = profile->trace;
        for (size_t i = 0; i < trace->inputs.count; i++)
            if (trace->inputs.at[i].indirect)
                add_input(&inputs, trace_string(trace, trace->inputs.at[i].path), LEVELS);
    }
    return inputs;
}

static void inputs_free(Inputs *inputs)
{
    column_free(&inputs->files);
    map_free(&inputs->listed);
}

/* ---- The file to be written ---- */

bool destination_is_stream(const char *path)
{
    struct stat status;
    return strcmp(path, "-") == 0 ||
           (stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)));
}

/* Of the directory in which the file is, or will be, once links are followed. */
static bool stat_directory(const char *path, struct stat *status)
{
    char *real = file_real_path(path);
    char *directory = alloc_printf("%.*s.", TEXT_ARG(text_directory(text_of(real ? real : path))));
    const bool exists = stat(directory, status) == 0;
    free(directory);
    free(real);
    return exists;
}

bool destination_spares_inputs(const ExportRequest *request, const char *path, Error *error)
{
    Inputs inputs = list_inputs(request);
    struct stat file;
    bool spares = true;
    if (strcmp(path, "-") == 0) {
        if (fstat(STDOUT_FILENO, &file) == 0 && file.st_size && is_listed(&inputs, &file))
            spares = fail(error, "standard output is an input, which is never changed");
    } else if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && is_listed(&inputs, &file)) {
        spares = fail(error, "%s is an input, and is never replaced: choose another name", path);
    } else if (stat_directory(path, &file) && is_listed(&inputs, &file)) {
        spares = fail(error, "%s lies in a directory that is an input: write it elsewhere", path);
    }
    inputs_free(&inputs);
    return spares;
}

bool head_may_be(Text head, const char *format)
{
    const Format *detected = format_detect(head);
    return detected && strcmp(detected->name, format) == 0;
}

bool head_surely_is(Text head, const char *format)
{
    return head_may_be(head, format) && format_detect(head)->detect(head) == MATCH_SURE;
}

static bool is_of_kind(const char *path, bool (*recognises)(Text head))
{
    Error ignored;
    Stream *stream = stream_open_regular(path, NULL, &ignored);
    if (!stream)
        return false;
    const bool recognised = recognises(stream_peek(stream, HEAD_SIZE));
    stream_close(stream);
    return recognised;
}

static bool is_recording(Text head)
{
    return head_surely_is(head, "perf");
}

/* Root may write anything, so the mode is asked too. */
bool destination_is_replaceable(const Exporter *exporter, const char *path, Error *error)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    if (access(path, W_OK) != 0 || !(file.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
        return fail(error, "%s is read-only", path);
    return !file.st_size || is_of_kind(path, exporter ? exporter->recognises : is_recording) ||
           fail(error, "%s is another kind of file", path);
}

static gid_t future_group(const char *path)
{
    struct stat status;
    const bool is_given =
        stat(path, &status) == 0 || (stat_directory(path, &status) && status.st_mode & S_ISGID);
    return is_given ? status.st_gid : getegid();
}

/* A live recording has no file, and is private like any that is saved. */
unsigned destination_mode(const ExportRequest *request, const char *path)
{
    Inputs inputs = list_inputs(request);
    const gid_t group = future_group(path);
    unsigned mode = request->inputs.count ? OWNER_MODE | GROUP_MODE | OTHER_MODE : OWNER_MODE;
    for (size_t i = 0; i < inputs.files.count; i++) {
        const struct stat *input = &inputs.files.at[i];
        if (!(input->st_mode & S_IROTH))
            mode &= ~(unsigned)OTHER_MODE;
        if (!(input->st_mode & (input->st_gid == group ? S_IRGRP : S_IROTH)))
            mode &= ~(unsigned)GROUP_MODE;
    }
    inputs_free(&inputs);
    return mode;
}
