#include "load/inputs.h"

#include <errno.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/archive/mount.h"
#include "load/copies.h"
#include "load/siblings.h"

enum { EXPERIMENT_DEPTH = 4 }; /* of a directory that is one input */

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
    if (!file_stat(path, &status))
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

/* Indexes that other tools leave beside traces, our own files in the making, and notes, which pass
 * for folded stacks if their lines end in numbers. */
static bool is_companion(const char *path)
{
    static const char *const suffixes[] = { ".zindex",    ".idx",        "/.DS_Store", ".md",
                                            "/README",    "/README.txt", "/VERSION",   "/__MACOSX",
                                            DRAFT_SUFFIX, CACHE_SUFFIX };
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (text_ends(text_of(path), suffixes[i]))
            return true;
    return false;
}

typedef struct {
    InputList *inputs;
    InputList copies;
    Map directories; /* those that were entered */
} Lister;

static void add_copy(Lister *lister, char *path)
{
    column_push(&lister->copies, (InputPath){ .path = path, .is_copy = true, .stamp = 1 });
}

/* The value that the same file got before; else it gets `value`. */
static uint32_t enter_file(Map *files, const char *path, uint32_t value)
{
    struct stat status;
    if (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) != 0 : !file_stat(path, &status))
        return value;
    return map_intern(files, status.st_ino, (uint32_t)(status.st_dev ^ status.st_dev >> 32), value);
}

static bool add_path(Lister *lister, const char *path, unsigned depth, Error *error)
{
    const bool standard_input = strcmp(path, "-") == 0;
    struct stat status;
    if (!standard_input && !depth && !file_stat(path, &status))
        return fail(error, "%s", strerror(errno));
    const bool directory = !standard_input && file_is_directory(path);
    const Format *format = directory ? format_detect_directory(path) : NULL;
    if (!directory || format) {
        InputPath input = { alloc_string(path), format, .named = !depth };
        if (!standard_input)
            measure(&input, path, EXPERIMENT_DEPTH);
        input.stamp |= !input.named; /* what is no file is skipped, which can be cached */
        column_push(lister->inputs, input);
        return true;
    }

    const uint32_t number = (uint32_t)lister->directories.used;
    if (enter_file(&lister->directories, path, number) != number) {
        add_copy(lister, alloc_string(path));
        return true;
    }
    if (depth > MAX_DIRECTORY_DEPTH)
        return fail(error, "directories nest more than %d deep", MAX_DIRECTORY_DEPTH);
    PathList members = { 0 };
    if (!file_list(path, &members, error)) {
        /* As a file, it will be reported when it cannot be read. */
        if (depth)
            column_push(lister->inputs, (InputPath){ .path = alloc_string(path), .stamp = 1 });
        return depth;
    }
    bool good = true;
    for (size_t i = 0; i < members.count && good; i++) {
        if (is_companion(members.at[i]))
            continue;
        if (is_copy_of_neighbour(members.at[i]))
            add_copy(lister, alloc_string(members.at[i]));
        else
            good = add_path(lister, members.at[i], depth + 1, error);
    }
    path_list_free(&members);
    return good;
}

static bool add_named(Lister *lister, const char *path, Error *error)
{
    const size_t before = lister->inputs->count + lister->copies.count;
    if (!add_path(lister, path, 0, error))
        return fail(error, "%s: %s", path, error->message);
    return lister->inputs->count + lister->copies.count > before ||
           fail(error, "%s: the directory holds no files", path);
}

/* A file keeps its first place, and its own name rather than that of a link. */
static void drop_repeats(Lister *lister)
{
    InputList *inputs = lister->inputs;
    Map files = { 0 };
    uint32_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++) {
        InputPath input = inputs->at[i];
        const uint32_t place = enter_file(&files, input.path, kept);
        if (place == kept) {
            inputs->at[kept++] = input;
            continue;
        }
        InputPath *first = &inputs->at[place];
        first->named |= input.named;
        if (file_is_link(first->path) && strcmp(input.path, "-") != 0) {
            add_copy(lister, first->path);
            first->path = input.path;
        } else {
            add_copy(lister, input.path);
        }
    }
    inputs->count = kept;
    map_free(&files);
}

static void finish(Lister *lister)
{
    drop_repeats(lister);
    inputs_join_siblings(lister->inputs);
    column_append(lister->inputs, lister->copies.at, lister->copies.count);
    column_free(&lister->copies);
    map_free(&lister->directories);
}

bool input_list_make(InputList *inputs, const char *const *paths, size_t count, Error *error)
{
    Lister lister = { .inputs = inputs };
    bool good = true;
    for (size_t i = 0; i < count && good; i++)
        good = add_named(&lister, paths[i], error);
    if (good && !inputs->count)
        good = fail(error, "%s: the directory holds no files", paths[0]);
    finish(&lister);
    return good;
}

bool input_list_members(InputList *inputs, const char *archive, Error *error)
{
    Lister lister = { .inputs = inputs };
    char *top = alloc_printf("%s/", archive);
    const bool good = add_path(&lister, top, 0, error);
    free(top);
    finish(&lister);
    if (inputs->count && inputs->at[0].named) /* as a whole, it is an experiment */
        inputs->at[0].path[strlen(archive)] = '\0';
    return good && (inputs->count || fail(error, "the archive holds no files"));
}

const char *input_name(const InputPath *path)
{
    return strcmp(path->path, "-") == 0 ? STANDARD_INPUT : path->path;
}

bool input_is_archive(const InputPath *path)
{
    if (path->directory_format) /* an archive that was opened, and is one experiment */
        return false;
    if (!path->stamp)
        return mount_is_adopted(input_name(path));
    Error ignored;
    Stream *stream = stream_open_regular(path->path, NULL, &ignored);
    const bool is_archive = stream && archive_begins(stream_peek(stream, ARCHIVE_HEAD));
    stream_close(stream);
    return is_archive;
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
    for (size_t i = 0; i < inputs->count; i++) {
        free(inputs->at[i].path);
        path_list_free(&inputs->at[i].siblings);
    }
    column_free(inputs);
}
