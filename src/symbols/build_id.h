/* The build ids of what runs on this machine, for a recorder to note. Each function appends the
 * id's bytes, or nothing if there is none. */
#pragma once

#include "base/buffer.h"
#include "symbols/options.h"

/* A file with another inode has replaced the one that is meant, and gives nothing. */
void build_id_of_file(const char *path, uint64_t inode, Buffer *id);
void build_id_of_kernel(Buffer *id);
void build_id_of_vdso(Buffer *id);

/* Where the recorder keeps its copy of the binary with this hexadecimal id, to be freed; NULL if
 * there is no cache. */
char *build_id_kept_path(const SymbolOptions *options, const char *digits);
