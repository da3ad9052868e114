#include "record/keep.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "load/cache_space.h"
#include "symbols/build_id.h"

/* For one recording, whose end it delays. */
#define MOST_BYTES ((uint64_t)512 << 20)

typedef struct {
    MappedFile mapped;
    struct stat status;
} Candidate;

/* These seldom change, and can be installed again. */
static bool belongs_to_system(Text path)
{
    return (text_starts(path, "/usr/") && !text_starts(path, "/usr/local/")) ||
           text_starts(path, "/lib/") || text_starts(path, "/lib64/") ||
           text_starts(path, "/bin/") || text_starts(path, "/sbin/");
}

/* A container has a /usr of its own. */
static bool is_installed(const Candidate *file)
{
    struct stat here;
    return belongs_to_system(file->mapped.path) && stat(file->mapped.path.at, &here) == 0 &&
           here.st_ino == file->status.st_ino && here.st_dev == file->status.st_dev;
}

static int newest_first(const void *left, const void *right)
{
    const time_t a = ((const Candidate *)left)->status.st_mtime;
    const time_t b = ((const Candidate *)right)->status.st_mtime;
    return (a < b) - (a > b);
}

/* NULL if the file has no build id, or was overwritten by one with another. */
static char *place_of_copy(const Candidate *file, const SymbolOptions *options)
{
    Buffer id = { 0 }, digits = { 0 };
    build_id_of_file(file->mapped.place.at, file->status.st_ino, &id);
    buffer_add_hex(&digits, file->mapped.build_id);
    char *path = id.count && text_equal(buffer_text(&id), file->mapped.build_id)
                     ? build_id_kept_path(options, buffer_string(&digits))
                     : NULL;
    buffer_free(&id);
    buffer_free(&digits);
    return path;
}

static void copy_file(const Candidate *file, const char *place)
{
    Draft draft;
    Error ignored;
    if (draft_open(&draft, place, S_IRUSR | S_IWUSR, &ignored)) {
        off_t done = 0;
        while (done < file->status.st_size &&
               sendfile(fileno(draft.file), file->mapped.fd, &done, MOST_BYTES) > 0)
            continue;
        if (done == file->status.st_size)
            draft_commit(&draft, &ignored);
        else
            draft_discard(&draft);
    }
}

/* Stripping keeps the build id, so a copy is replaced only by a larger file. */
static void keep(const Candidate *file, const LoadOptions *options)
{
    static const struct timespec used_now[] = { { .tv_nsec = UTIME_NOW },
                                                { .tv_nsec = UTIME_OMIT } };
    const char *directory = options->symbols.cache_directory;
    char *place = place_of_copy(file, &options->symbols);
    struct stat copy;
    Error ignored;
    if (place && stat(place, &copy) == 0 && copy.st_size >= file->status.st_size)
        utimensat(AT_FDCWD, place, used_now, 0);
    else if (place && file_make_directories(directory, &ignored) &&
             cache_make_space(directory, place, (uint64_t)file->status.st_size,
                              options->cache_limit, &ignored))
        copy_file(file, place);
    free(place);
}

void keep_binaries(Binaries *binaries, const LoadOptions *options)
{
    COLUMN(Candidate) files = { 0 };
    Candidate file;
    for (size_t i = 0; !options->no_cache && binaries_get(binaries, i, &file.mapped); i++)
        if (fstat(file.mapped.fd, &file.status) == 0 && !is_installed(&file))
            column_push(&files, file);
    if (files.count)
        qsort(files.at, files.count, sizeof *files.at, newest_first);
    uint64_t room = MOST_BYTES;
    for (size_t i = 0; i < files.count; i++) {
        if ((uint64_t)files.at[i].status.st_size <= room) {
            room -= (uint64_t)files.at[i].status.st_size;
            keep(&files.at[i], options);
        }
    }
    column_free(&files);
}
