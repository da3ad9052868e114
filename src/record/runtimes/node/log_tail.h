/* Reads a file that a process is writing, with the part that still lies in its stdio buffer. V8
 * never flushes its dump, and the last thing in it is the code that has just become hot. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"

/* Start with the first two fields. */
typedef struct {
    pid_t pid;
    int fd;
    uint64_t streams; /* the address of glibc's list of them, or 0 */
    uint64_t stream;  /* of the one that writes the file, once it is found */
    uint64_t offset;  /* of the next byte */
} LogTail;

/* The value of `streams` if that file is mapped at `start` from `offset` on; or 0. */
uint64_t log_tail_find_streams(const char *path, uint64_t start, uint64_t offset);

/* Appends some of the next bytes. False if there are none for now. */
bool log_tail_read(LogTail *tail, Buffer *bytes);
