/* From the paths that the user named to one Trace: directories, detection and the cache. */
#pragma once

#include "base/error.h"
#include "base/progress.h"
#include "model/trace.h"
#include "symbols/options.h"

typedef struct {
    unsigned jobs; /* at least 1 */
    bool no_cache;
    SymbolOptions symbols;
    Progress *progress; /* may be NULL */
} LoadOptions;

/* Reads files and directories ("-" is standard input) into one trace, which the caller frees. A bad
 * file in a directory is a warning. Gives NULL if a named path is of no use, or on cancellation. */
Trace *load_trace(const char *const *paths, size_t count, const LoadOptions *options, Error *error);
