/* Opens the file behind a map of a running process, which may have another root than ours, and may
 * have lost its name or had it taken by a new file. */
#pragma once

#include "base/buffer.h"
#include "record/changes.h"

/* A descriptor of the very file that is mapped, whose build id is appended; or -1. */
int mapped_file_open(const MapRecord *map, Buffer *build_id);

/* A descriptor of the separate debug file of `fd` in the map's container; or -1, as for a process
 * that sees the same files as we do. */
int mapped_file_open_debug(const MapRecord *map, int fd, Text build_id);

/* Whether that path leads to the open file, for us. */
bool mapped_file_is_at(int fd, const char *path);
