/* The build ids of what runs on this machine, for a recorder to note. Each function appends the
 * id's bytes, or nothing if there is none. */
#pragma once

#include "base/buffer.h"

/* A file with another inode has replaced the one that is meant, and gives nothing. */
void build_id_of_file(const char *path, uint64_t inode, Buffer *id);
void build_id_of_kernel(Buffer *id);
void build_id_of_vdso(Buffer *id);
