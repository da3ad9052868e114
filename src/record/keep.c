/* A copy is named after its build id or, without one, after the file's identity and age. */
#include "record/keep.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "load/cache_space.h"
#include "record/mapped_file.h"
#include "symbols/build_id.h"

/* For one recording, whose end it delays. */
#define MOST_BYTES ((uint64_t)512 << 20)

typedef struct {
    int fd;
    char *place;
    struct stat status;
} Candidate;

typedef COLUMN(Candidate) Candidates;

/* These seldom change, and can be installed again. */
static bool belongs_to_system(Text path)
{
    return (text_starts(path, "/usr/") && !text_starts(path, "/usr/local/")) ||
           text_starts(path, "/lib/") || text_starts(path, "/lib64/") ||
           text_starts(path, "/bin/") || text_starts(path, "/sbin/");
}

static bool is_elf(int fd)
{
    char magic[SELFMAG];
    return pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static bool is_removed(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && !status.st_nlink;
}

/* A container has a /usr of its own. A jitdump is not rebuilt, but may be out of reach. One
 * that was removed is Node's, whose names are in the recording. */
static bool needs_copy(const MappedFile *file)
{
    if (file->fd < 0)
        return false;
    if (is_elf(file->fd))
        return !belongs_to_system(file->path) || !mapped_file_is_at(file->fd, file->path.at);
    return (!file->path.size || (text_ends(file->path, ".dump") && !is_removed(file->fd))) &&
           !mapped_file_is_at(file->fd, file->path.at);
}

/* NULL if the file was overwritten by one with another build id. */
static char *place_by_id(int fd, Text build_id, bool is_debug, const SymbolOptions *options)
{
    Buffer id = { 0 }, digits = { 0 };
    build_id_of_file(fd, &id);
    buffer_add_hex(&digits, build_id);
    char *path = text_equal(buffer_text(&id), build_id)
                     ? build_id_kept_path(options, buffer_string(&digits), is_debug)
                     : NULL;
    buffer_free(&id);
    buffer_free(&digits);
    return path;
}

/* Likewise if a binary was written to at all. The lists of generated code only grow. */
static char *place_by_identity(const MappedFile *file, const SymbolOptions *options)
{
    struct stat status = { 0 };
    fstat(file->fd, &status);
    if (is_elf(file->fd) && modification_time(&status) != file->modified)
        return NULL;
    char *name = alloc_printf("%" PRIx64 "-%" PRIx64 "-%" PRIx64, (uint64_t)status.st_dev,
                              (uint64_t)status.st_ino, (uint64_t)file->modified);
    char *path = build_id_kept_path(options, name, false);
    free(name);
    return path;
}

char *keep_place(const MappedFile *file, const SymbolOptions *options)
{
    if (!needs_copy(file))
        return NULL;
    return file->build_id.size ? place_by_id(file->fd, file->build_id, false, options)
                               : place_by_identity(file, options);
}

static int newest_first(const void *left, const void *right)
{
    const time_t a = ((const Candidate *)left)->status.st_mtime;
    const time_t b = ((const Candidate *)right)->status.st_mtime;
    return (a < b) - (a > b);
}

static void copy_file(const Candidate *file)
{
    Draft draft;
    Error ignored;
    if (draft_open(&draft, file->place, S_IRUSR | S_IWUSR, &ignored)) {
        off_t done = 0;
        while (done < file->status.st_size &&
               sendfile(fileno(draft.file), file->fd, &done, MOST_BYTES) > 0)
            continue;
        if (done >= file->status.st_size)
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
    struct stat copy;
    Error ignored;
    if (stat(file->place, &copy) == 0 && copy.st_size >= file->status.st_size)
        utimensat(AT_FDCWD, file->place, used_now, 0);
    else if (file_make_directories(directory, &ignored) &&
             cache_make_space(directory, file->place, (uint64_t)file->status.st_size,
                              options->cache_limit, &ignored))
        copy_file(file);
}

/* Takes over `place`, which may be NULL. */
static void consider(Candidates *files, int fd, char *place)
{
    Candidate file = { .fd = fd, .place = place };
    if (place && fstat(fd, &file.status) == 0)
        column_push(files, file);
    else
        free(place);
}

void keep_binaries(Binaries *binaries, const LoadOptions *options)
{
    Candidates files = { 0 };
    MappedFile file;
    for (size_t i = 0; !options->no_cache && binaries_get(binaries, i, &file); i++) {
        consider(&files, file.fd, keep_place(&file, &options->symbols));
        if (file.debug_fd >= 0)
            consider(&files, file.debug_fd,
                     place_by_id(file.debug_fd, file.build_id, true, &options->symbols));
    }
    if (files.count)
        qsort(files.at, files.count, sizeof *files.at, newest_first);
    uint64_t room = MOST_BYTES;
    for (size_t i = 0; i < files.count; i++) {
        if ((uint64_t)files.at[i].status.st_size <= room) {
            room -= (uint64_t)files.at[i].status.st_size;
            keep(&files.at[i], options);
        }
        free(files.at[i].place);
    }
    column_free(&files);
}
