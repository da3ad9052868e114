#include "load/cache_space.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "load/inputs.h"

#define DEFAULT_LIMIT (UINT64_C(20) << 30)

/* A draft that has not grown for this long belongs to a process that was killed. */
enum { ABANDONED_SECONDS = 600, STAT_BLOCK = 512 };

typedef struct {
    const char *path;
    struct timespec used;
    uint64_t size;
} Entry;

typedef COLUMN(Entry) Entries;

static int compare_use(const void *left, const void *right)
{
    const struct timespec *a = &((const Entry *)left)->used, *b = &((const Entry *)right)->used;
    if (a->tv_sec != b->tv_sec)
        return a->tv_sec < b->tv_sec ? -1 : 1;
    return (a->tv_nsec > b->tv_nsec) - (a->tv_nsec < b->tv_nsec);
}

/* Returns the bytes that the entries take. */
static uint64_t find_entries(const PathList *paths, Entries *entries)
{
    uint64_t total = 0;
    for (size_t i = 0; i < paths->count; i++) {
        const Text name = text_base_name(text_of(paths->at[i]));
        struct stat status;
        if (text_find(name, CACHE_SUFFIX) == TEXT_NOT_FOUND || lstat(paths->at[i], &status) != 0 ||
            !S_ISREG(status.st_mode) || status.st_uid != geteuid())
            continue;
        if (text_ends(name, DRAFT_SUFFIX) && time(NULL) - status.st_mtime > ABANDONED_SECONDS)
            unlink(paths->at[i]);
        if (!text_ends(name, CACHE_SUFFIX))
            continue;
        const Entry entry = { paths->at[i], status.st_atim,
                              (uint64_t)status.st_blocks * STAT_BLOCK };
        column_push(entries, entry);
        total += entry.size;
    }
    if (entries->count)
        qsort(entries->at, entries->count, sizeof *entries->at, compare_use);
    return total;
}

/* By default the cache takes no more than half of the space that it could have. */
static uint64_t default_limit(const char *directory, uint64_t taken)
{
    struct statvfs disk;
    if (statvfs(directory, &disk) != 0)
        return DEFAULT_LIMIT;
    return MIN(DEFAULT_LIMIT, ((uint64_t)disk.f_bavail * disk.f_frsize + taken) / 2);
}

bool cache_make_space(const char *directory, const char *path, uint64_t size, uint64_t limit,
                      Error *error)
{
    unlink(path);
    PathList paths = { 0 };
    Entries entries = { 0 };
    file_list(directory, &paths, error);
    uint64_t taken = find_entries(&paths, &entries);
    limit = limit ? limit : default_limit(directory, taken);
    for (size_t i = 0; size <= limit && taken + size > limit && i < entries.count; i++) {
        unlink(entries.at[i].path);
        taken -= entries.at[i].size;
    }
    column_free(&entries);
    path_list_free(&paths);
    return size <= limit ||
           fail(error,
                "the index takes %" PRIu64 " MiB, and the cache in %s may take %" PRIu64
                " MiB; use --cache-size or --cache-dir",
                (size >> 20) + 1, directory, limit >> 20);
}
