/* Names the locks that are static variables of a binary, or lie in one. For one thread at a time.
 */
#pragma once

#include "base/buffer.h"
#include "symbols/options.h"

typedef struct Variables Variables;

/* `options` must outlive the result. */
Variables *variables_new(const SymbolOptions *options, int64_t recorded_at);
void variables_free(Variables *variables);

/* An address in a process, by a mapping that precedes it. */
typedef struct {
    const char *path, *build_id; /* as in BinaryName */
    uint64_t inode;
    uint64_t offset;   /* in the file, at which the mapping starts */
    uint64_t distance; /* from that start */
    bool is_code;      /* else it is the first mapping of the file */
} DataAddress;

/* Appends "table", or "shards[3].lock"; without DWARF, "shards+0xc0"; and nothing if no variable is
 * there. */
void variables_name_lock(Variables *variables, const DataAddress *lock, Buffer *text);
