/* A file of columns as they lie in memory, to be mapped again by the same build of the program. */
#pragma once

#include "base/error.h"
#include "model/part.h"

typedef struct {
    uint64_t key;   /* what the contents were made from */
    uint64_t stamp; /* the same, for what only the contents name */
} ColumnFileLabel;

uint64_t column_file_size(const ColumnSlots *slots);

/* Replaces `path` whole, or leaves it as it was. Only the user can read the file. */
bool column_file_write(const char *path, ColumnFileLabel label, const TraceFacts *facts,
                       const ColumnSlots *slots, Error *error);

/* Points the empty columns of `slots` into the file, and gives `owner` the facts and the mapping.
 * False, with nothing changed, if the file is absent, damaged, another user's, or has another key.
 */
bool column_file_map(const char *path, ColumnFileLabel *label, Trace *owner,
                     const ColumnSlots *slots);
