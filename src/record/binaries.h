/* The files whose code the recorded processes have mapped. Each is held open from the moment that
 * it is seen: its path may be that of a container, and may soon be deleted. Any thread may use it.
 */
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"
#include "record/changes.h"

/* The texts end with NUL, and last as long as the Binaries. */
typedef struct {
    Text path;     /* as the process knows it */
    Text build_id; /* its bytes; may be empty */
    Text place;    /* where this process can open it; empty if it was not found */
    int fd;        /* or -1 */
    int debug_fd;  /* of a debug file that only its container has; or -1 */
    uint64_t inode;
    int64_t modified; /* as it was when the file was found */
} MappedFile;

static inline int64_t modification_time(const struct stat *status)
{
    return status->st_mtim.tv_sec * INT64_C(1000000000) + status->st_mtim.tv_nsec;
}

typedef struct Binaries Binaries;

Binaries *binaries_new(void);
void binaries_free(Binaries *binaries);

/* Says where a file is that no path of a map leads to. Call it before any is noted; `place` must
 * outlive the Binaries' use. */
void binaries_offer(Binaries *binaries, const char *place);

/* The map's file, which is sought if it is not yet held. */
MappedFile binaries_note(Binaries *binaries, const MapRecord *map);

/* Holds a regular file that is not mapped, and gives it no path. It closes `handle`, which may have
 * been opened with O_PATH. */
MappedFile binaries_adopt(Binaries *binaries, int handle);

/* For HeldFiles, with a Binaries. */
int binaries_descriptor(void *binaries, const char *path, const char *build_id, uint64_t inode,
                        bool of_debug_file);

/* False past the last one. */
bool binaries_get(Binaries *binaries, size_t index, MappedFile *file);
