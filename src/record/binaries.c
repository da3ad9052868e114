/* A list of open files, by path and by build id or inode. */
#include "record/binaries.h"

#include <pthread.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/map.h"
#include "base/string_pool.h"
#include "record/mapped_file.h"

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
    for (size_t i = 0; i < binaries->files.count; i++) {
        if (binaries->files.at[i].fd >= 0)
            close(binaries->files.at[i].fd);
        if (binaries->files.at[i].debug_fd >= 0)
            close(binaries->files.at[i].debug_fd);
    }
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

static void hold(Binaries *binaries, MappedFile *file, int fd)
{
    struct stat status = { 0 };
    fstat(fd, &status);
    char *place = alloc_printf("/proc/self/fd/%d", fd);
    file->place = lasting(binaries, text_of(place));
    file->fd = fd;
    file->modified = modification_time(&status);
    free(place);
}

static void seek(Binaries *binaries, MappedFile *file, const MapRecord *map)
{
    Buffer id = { 0 };
    MapRecord sought = *map;
    if (binaries->offered && text_starts(map->path, "/memfd:"))
        sought.path = text_of(binaries->offered);
    const int fd = mapped_file_open(&sought, &id);
    if (fd >= 0) {
        hold(binaries, file, fd);
        file->build_id = lasting(binaries, buffer_text(&id));
        file->debug_fd = mapped_file_open_debug(map, fd, file->build_id);
    }
    buffer_free(&id);
}

MappedFile binaries_note(Binaries *binaries, const MapRecord *map)
{
    const StringId path = string_pool_intern(binaries->strings, map->path);
    const StringId id = string_pool_intern(binaries->strings, map->build_id);
    const uint64_t version = id ? ~(uint64_t)id : map->inode;
    pthread_mutex_lock(&binaries->lock);
    const uint32_t index = map_intern(&binaries->by_name, version, path, binaries->files.count);
    if (index == binaries->files.count)
        column_push(&binaries->files, (MappedFile){ string_pool_text(binaries->strings, path),
                                                    string_pool_text(binaries->strings, id),
                                                    TEXT(""), -1, -1, .inode = map->inode });
    MappedFile *file = &binaries->files.at[index];
    if (file->fd < 0 && version && index < most_held())
        seek(binaries, file, map);
    const MappedFile result = *file;
    pthread_mutex_unlock(&binaries->lock);
    return result;
}

MappedFile binaries_adopt(Binaries *binaries, int handle)
{
    MappedFile file = { TEXT(""), TEXT(""), TEXT(""), .fd = -1, .debug_fd = -1 };
    char *path = alloc_printf("/proc/self/fd/%d", handle);
    const int fd = file_open_regular(path);
    free(path);
    close(handle);
    if (fd >= 0) {
        hold(binaries, &file, fd);
        pthread_mutex_lock(&binaries->lock);
        column_push(&binaries->files, file);
        pthread_mutex_unlock(&binaries->lock);
    }
    return file;
}

int binaries_descriptor(void *binaries, const char *path, const char *build_id, uint64_t inode,
                        bool of_debug_file)
{
    MappedFile file;
    Buffer digits = { 0 };
    int fd = -1;
    for (size_t i = 0; fd < 0 && binaries_get(binaries, i, &file); i++) {
        if (!text_is(file.path, path))
            continue;
        buffer_cut(&digits, 0);
        buffer_add_hex(&digits, file.build_id);
        if (*build_id ? text_starts(buffer_text(&digits), build_id) : file.inode == inode)
            fd = of_debug_file ? file.debug_fd : file.fd;
    }
    buffer_free(&digits);
    return fd;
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
