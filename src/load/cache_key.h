/* Numbers that change whenever a cached result could. */
#pragma once

#include "load/inputs.h"
#include "load/load.h"

/* Which files these are, wherever they were named from: what a cache entry is called. */
uint64_t cache_key_of_names(const InputPath *inputs, size_t count);
uint64_t cache_key_of_cut(uint64_t key, const LoadCut *cut);

/* Their contents, the options that readers see, and this build. 0 if an input is a pipe. */
uint64_t cache_key_of_contents(const InputPath *inputs, size_t count, const LoadOptions *options);

/* The files that a trace names: further inputs, and binaries from which a reader may have unwound
 * its stacks. Function names and lines need no such care, since they are never cached. */
uint64_t cache_key_of_objects(const Trace *trace, const SymbolOptions *symbols);
