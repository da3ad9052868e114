/* The build ids of what runs on this machine, for a recorder to note. Each function appends the
 * id's bytes, or nothing if there is none. */
#pragma once

#include "base/buffer.h"
#include "symbols/options.h"

#define DEBUG_ROOT "/usr/lib/debug"

void build_id_of_file(int fd, Buffer *id);
void build_id_of_kernel(Buffer *id);
void build_id_of_vdso(Buffer *id);

/* Appends the name in the file's .gnu_debuglink, if it has one. */
void build_id_debug_link(int fd, Buffer *name);

/* Where a tree of debug files has the one with this hexadecimal id, to be freed. */
char *build_id_debug_path(const char *root, const char *digits);

/* Where the recorder keeps its copy of the binary with this id, or of its debug file, to be freed;
 * NULL if there is no cache. */
char *build_id_kept_path(const SymbolOptions *options, const char *digits, bool of_debug_file);
