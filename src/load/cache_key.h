/* Numbers that change whenever a cached result could. */
#pragma once

#include <time.h>

#include "load/inputs.h"
#include "load/load.h"

/* Which files these are, wherever they were named from: what a cache entry is called. */
uint64_t cache_key_of_names(const InputPath *inputs, size_t count);
uint64_t cache_key_of_cut(uint64_t key, const LoadCut *cut);

/* Their contents, the options that readers see, and this build. 0 if an input is a pipe. */
uint64_t cache_key_of_contents(const InputPath *inputs, size_t count, const LoadOptions *options);

/* The files that a trace names: further inputs, and those from which a reader may have unwound its
 * stacks or named its generated code, wherever they are found now. If one of those came after
 * `read_at`, the reader may not have seen it, and the key is one that never recurs. */
uint64_t cache_key_of_objects(const Trace *trace, const SymbolOptions *symbols,
                              struct timespec read_at);
