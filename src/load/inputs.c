#include "load/inputs.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

/* Also ends a loop of symbolic links. */
enum { MAX_DIRECTORY_DEPTH = 4 };

static uint64_t stamp_of(const struct stat *status)
{
    const int64_t facts[] = { (int64_t)status->st_ino, status->st_size,
                              status->st_mtim.tv_sec,  status->st_mtim.tv_nsec,
                              status->st_ctim.tv_sec,  status->st_ctim.tv_nsec };
    return text_hash((Text){ (const char *)facts, sizeof facts }) | 1;
}

static void measure(InputPath *input, const char *path, unsigned levels)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return;
    if (S_ISREG(status.st_mode)) {
        input->size += (uint64_t)status.st_size;
        input->stamp = (input->stamp * 31 + stamp_of(&status)) | 1;
    } else if (S_ISDIR(status.st_mode) && levels) {
        PathList members = { 0 };
        Error ignored;
        file_list(path, &members, &ignored);
        for (size_t i = 0; i < members.count; i++)
            measure(input, members.at[i], levels - 1);
        path_list_free(&members);
    }
}

uint64_t input_stamp(const char *path, unsigned levels)
{
    InputPath input = { 0 };
    measure(&input, path, levels);
    return input.stamp;
}

/* Indexes that other tools leave beside traces, and our own files in the making. */
static bool is_companion(const char *path)
{
    static const char *const suffixes[] = { ".zindex", ".idx", DRAFT_SUFFIX, CACHE_SUFFIX };
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (text_ends(text_of(path), suffixes[i]))
            return true;
    return false;
}

static bool add_path(InputList *inputs, const char *path, unsigned depth, Error *error)
{
    const bool standard_input = strcmp(path, "-") == 0;
    if (!standard_input && !depth && access(path, F_OK) != 0)
        return fail(error, "%s", strerror(errno));
    const bool directory = !standard_input && file_is_directory(path);
    const Format *format = directory ? format_detect_directory(path) : NULL;
    if (!directory || format) {
        InputPath input = { alloc_string(path), format, .named = !depth };
        if (!standard_input)
            measure(&input, path, MAX_DIRECTORY_DEPTH);
        input.stamp |= !input.named; /* what is no file is skipped, which can be cached */
        column_push(inputs, input);
        return true;
    }

    PathList members = { 0 };
    if (depth == MAX_DIRECTORY_DEPTH || !file_list(path, &members, error)) {
        /* As a file, it will be reported when it cannot be read. */
        if (depth)
            column_push(inputs, (InputPath){ .path = alloc_string(path), .stamp = 1 });
        return depth;
    }
    for (size_t i = 0; i < members.count; i++)
        if (!is_companion(members.at[i]))
            add_path(inputs, members.at[i], depth + 1, error);
    path_list_free(&members);
    return true;
}

bool input_list_add(InputList *inputs, const char *path, Error *error)
{
    const size_t before = inputs->count;
    if (!add_path(inputs, path, 0, error))
        return fail(error, "%s: %s", path, error->message);
    return inputs->count > before || fail(error, "%s: the directory holds no files", path);
}

uint64_t inputs_size(const InputPath *inputs, size_t count)
{
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += inputs[i].size;
    return size;
}

void input_list_free(InputList *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        free(inputs->at[i].path);
    column_free(inputs);
}
