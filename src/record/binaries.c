/* Finds a mapped file by its path or through /proc, and checks that it is the right one. */
#include "record/binaries.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/map.h"
#include "base/string_pool.h"
#include "symbols/build_id.h"

/* Later files are known only by their paths, so that descriptors are left for other work.
 */
static size_t most_held(void)
{
    return (size_t)MIN(sysconf(_SC_OPEN_MAX) / 4, 4096);
}

struct Binaries {
    pthread_mutex_t lock;
    StringPool *strings;
    Map by_name;
    COLUMN(MappedFile) files;
    const char *offered;
};

Binaries *binaries_new(void)
{
    Binaries *binaries = ALLOC(Binaries, 1);
    binaries->strings = string_pool_new();
    pthread_mutex_init(&binaries->lock, NULL);
    return binaries;
}

void binaries_free(Binaries *binaries)
{
    for (size_t i = 0; i < binaries->files.count; i++)
        if (binaries->files.at[i].fd >= 0)
            close(binaries->files.at[i].fd);
    column_free(&binaries->files);
    map_free(&binaries->by_name);
    string_pool_free(binaries->strings);
    pthread_mutex_destroy(&binaries->lock);
    free(binaries);
}

void binaries_offer(Binaries *binaries, const char *place)
{
    binaries->offered = place;
}

static Text lasting(Binaries *binaries, Text text)
{
    return string_pool_text(binaries->strings, string_pool_intern(binaries->strings, text));
}

/* Frees `path`. */
static bool try_to_hold(Binaries *binaries, MappedFile *file, const MapRecord *map, char *path)
{
    const int fd = file_open_regular(path);
    free(path);
    if (fd < 0)
        return false;
    struct stat status = { 0 };
    fstat(fd, &status);
    char *place = alloc_printf("/proc/self/fd/%d", fd);
    Buffer id = { 0 };
    build_id_of_file(place, status.st_ino, &id);
    const bool matches = map->build_id.size ? text_equal(buffer_text(&id), map->build_id)
                                            : status.st_ino == map->inode;
    if (matches)
        *file = (MappedFile){ file->path, lasting(binaries, buffer_text(&id)),
                              lasting(binaries, text_of(place)), fd };
    else
        close(fd);
    buffer_free(&id);
    free(place);
    return matches;
}

/* Only root may follow the links in map_files. */
static void seek(Binaries *binaries, MappedFile *file, const MapRecord *map)
{
    if (binaries->offered && text_starts(map->path, "/memfd:") &&
        try_to_hold(binaries, file, map, alloc_string(binaries->offered)))
        return;
    if (!try_to_hold(binaries, file, map, alloc_string(map->path.at)) &&
        !try_to_hold(binaries, file, map,
                     alloc_printf("/proc/%d/root%s", map->pid, map->path.at)) &&
        !try_to_hold(binaries, file, map, alloc_printf("/proc/%d/exe", map->pid)))
        try_to_hold(binaries, file, map,
                    alloc_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, map->pid, map->start,
                                 map->start + map->size));
}

MappedFile binaries_note(Binaries *binaries, const MapRecord *map)
{
    const StringId path = string_pool_intern(binaries->strings, map->path);
    const StringId id = string_pool_intern(binaries->strings, map->build_id);
    const uint64_t version = id ? ~(uint64_t)id : map->inode;
    pthread_mutex_lock(&binaries->lock);
    const uint32_t index = map_intern(&binaries->by_name, version, path, binaries->files.count);
    if (index == binaries->files.count)
        column_push(&binaries->files,
                    (MappedFile){ string_pool_text(binaries->strings, path),
                                  string_pool_text(binaries->strings, id), TEXT(""), -1 });
    MappedFile *file = &binaries->files.at[index];
    if (file->fd < 0 && version && index < most_held())
        seek(binaries, file, map);
    const MappedFile result = *file;
    pthread_mutex_unlock(&binaries->lock);
    return result;
}

bool binaries_get(Binaries *binaries, size_t index, MappedFile *file)
{
    pthread_mutex_lock(&binaries->lock);
    const bool exists = index < binaries->files.count;
    if (exists)
        *file = binaries->files.at[index];
    pthread_mutex_unlock(&binaries->lock);
    return exists;
}
