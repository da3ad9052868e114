/* The copies of load objects in an experiment's archives/ directory, which all descendants share.
 * Old experiments hold only a table of each object's functions there. */
#pragma once

#include "formats/gprofng/experiment.h"

Archives *archives_open(Builder *builder, const char *founder);
void archives_close(Archives *archives);

/* The object that was mapped from `path`. */
ObjectId archives_object(Archives *archives, Text path);

/* The mangled name of the function at an offset in the file, if the archive has a table; else 0. */
StringId archives_function(const Archives *archives, ObjectId object, uint64_t offset);
