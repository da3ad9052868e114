/* Copies recorded binaries into the cache, so that a recording still has its names and stacks after
 * they were rebuilt, as they are between two runs that are compared. */
#pragma once

#include "load/load.h"
#include "record/binaries.h"

/* Does what it can, and says nothing of the rest. */
void keep_binaries(Binaries *binaries, const LoadOptions *options);

/* Where it puts that file, to be freed; NULL if it leaves it out. */
char *keep_place(const MappedFile *file, const SymbolOptions *options);
