/* Tries each way that /proc offers, and checks by build id or inode what it finds. */
#include "record/mapped_file.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "symbols/build_id.h"

/* Frees `path`. */
static int open_matching(char *path, Text build_id, uint64_t inode, Buffer *found)
{
    const int fd = file_open_regular(path);
    free(path);
    if (fd < 0)
        return -1;
    struct stat status = { 0 };
    fstat(fd, &status);
    Buffer id = { 0 };
    build_id_of_file(fd, &id);
    const bool matches =
        build_id.size ? text_equal(buffer_text(&id), build_id) : status.st_ino == inode;
    if (!matches)
        close(fd);
    else if (found)
        buffer_add(found, buffer_text(&id));
    buffer_free(&id);
    return matches ? fd : -1;
}

/* Our own root comes last: inodes repeat from one file system to the next, and our file of that
 * build id may be stripped. Only root may follow the links in map_files. */
int mapped_file_open(const MapRecord *map, Buffer *build_id)
{
    char *const paths[] = {
        alloc_printf("/proc/%d/root%s", map->pid, map->path.at),
        alloc_printf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, map->pid, map->start,
                     map->start + map->size),
        alloc_printf("/proc/%d/exe", map->pid),
        alloc_string(map->path.at),
    };
    int fd = -1;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (fd < 0)
            fd = open_matching(paths[i], map->build_id, map->inode, build_id);
        else
            free(paths[i]);
    }
    return fd;
}

/* Frees `path`, which is that of the process. */
static int open_debug_file(const MapRecord *map, int code, Text build_id, char *path)
{
    int fd = open_matching(alloc_printf("/proc/%d/root%s", map->pid, path), build_id, 0, NULL);
    char *place = alloc_printf("/proc/self/fd/%d", code);
    if (fd >= 0 && (mapped_file_is_at(fd, path) || mapped_file_is_at(fd, place))) {
        close(fd);
        fd = -1;
    }
    free(place);
    free(path);
    return fd;
}

int mapped_file_open_debug(const MapRecord *map, int fd, Text build_id)
{
    static const char *const places[][2] = { { "", "" }, { "", ".debug/" }, { DEBUG_ROOT, "" } };
    if (!build_id.size)
        return -1;
    Buffer digits = { 0 }, link = { 0 };
    buffer_add_hex(&digits, build_id);
    build_id_debug_link(fd, &link);
    int debug = open_debug_file(map, fd, build_id, build_id_debug_path(DEBUG_ROOT, digits.at));
    const Text folder = text_directory(map->path);
    for (size_t i = 0; debug < 0 && link.count && i < COUNT_OF(places); i++)
        debug = open_debug_file(
            map, fd, build_id,
            alloc_printf("%s%.*s%s%s", places[i][0], TEXT_ARG(folder), places[i][1], link.at));
    buffer_free(&digits);
    buffer_free(&link);
    return debug;
}

bool mapped_file_is_at(int fd, const char *path)
{
    struct stat open, named;
    return fstat(fd, &open) == 0 && stat(path, &named) == 0 && open.st_ino == named.st_ino &&
           open.st_dev == named.st_dev;
}
