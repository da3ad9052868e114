#include "record/runtimes/node/log_tail.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "record/runtimes/page_copies.h"
#include "symbols/exports.h"

enum { CHUNK = 1 << 16, MOST_STREAMS = 64 };

/* The start of glibc's FILE, which is part of its ABI. */
typedef struct {
    uint64_t flags, reading[3];
    uint64_t written, written_end, limit, buffer, buffer_end;
    uint64_t backup[4];
    uint64_t next;
    int32_t fd;
} RemoteStream;

uint64_t log_tail_find_streams(const char *path, uint64_t start, uint64_t offset)
{
    static const char *const names[] = { "_IO_list_all" };
    ElfFile *file;
    Error ignored;
    if (elf_file_open(path, &file, &ignored) != ELF_OPENED)
        return 0;
    Export list;
    uint64_t linked = 0;
    exports_find(file, names, 1, &list);
    const bool found = list.address && file->header.e_ident[EI_CLASS] == ELFCLASS64 &&
                       elf_file_address(file, offset + COPIED_PAGE, &linked);
    elf_file_close(file);
    return found ? start + COPIED_PAGE - linked + list.address : 0;
}

static uint64_t find_stream(const LogTail *tail, const struct stat *file)
{
    RemoteStream stream;
    uint64_t address = remote_word(tail->pid, tail->streams);
    for (int i = 0; i < MOST_STREAMS && remote_read(tail->pid, address, &stream, sizeof stream);
         i++, address = stream.next) {
        char path[48];
        struct stat other;
        snprintf(path, sizeof path, "/proc/%d/fd/%d", tail->pid, stream.fd);
        if (stat(path, &other) == 0 && other.st_ino == file->st_ino && other.st_dev == file->st_dev)
            return address;
    }
    return 0;
}

/* The buffer continues the file, unless it is full: then it may just have been written. */
static size_t read_unflushed(LogTail *tail, char *to)
{
    struct stat before, after;
    if (!tail->streams || fstat(tail->fd, &before) < 0)
        return 0;
    tail->stream = tail->stream ? tail->stream : find_stream(tail, &before);
    tail->streams = tail->stream || !before.st_size ? tail->streams : 0;
    RemoteStream stream;
    if (!tail->stream || !remote_read(tail->pid, tail->stream, &stream, sizeof stream))
        return 0;
    const uint64_t known = tail->offset - (uint64_t)before.st_size;
    const uint64_t held = stream.written_end - stream.written;
    if (known >= held || stream.written_end >= stream.buffer_end)
        return 0;
    const size_t size = (size_t)MIN(held - known, CHUNK);
    const bool is_sound = remote_read(tail->pid, stream.written + known, to, size) &&
                          fstat(tail->fd, &after) == 0 && after.st_size == before.st_size;
    return is_sound ? size : 0;
}

bool log_tail_read(LogTail *tail, Buffer *bytes)
{
    char chunk[CHUNK];
    const ssize_t got = pread(tail->fd, chunk, sizeof chunk, (off_t)tail->offset);
    const size_t size = got > 0 ? (size_t)got : read_unflushed(tail, chunk);
    buffer_add(bytes, (Text){ chunk, size });
    tail->offset += size;
    return size;
}
