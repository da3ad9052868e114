/* From the paths that the user named to one Trace: directories, detection and the cache. */
#pragma once

#include "base/error.h"
#include "base/progress.h"
#include "model/trace.h"
#include "symbols/options.h"

/* Which events to keep while loading. */
typedef struct {
    bool active;
    int64_t from, to;     /* nanoseconds from the trace's start */
    IntColumn pids, tids; /* none means all */
} LoadCut;

typedef struct {
    unsigned jobs; /* at least 1 */
    bool no_cache;
    bool keeps_kernel_events;
    const char *cache_directory; /* NULL for the user's own */
    uint64_t cache_limit;        /* bytes; 0 for the default */
    LoadCut cut;
    SymbolOptions symbols;
    Progress *progress; /* may be NULL */

    /* If set, a long load first hands over ever larger beginnings of the trace, marked as partial.
     * The callee frees them. */
    void (*show_partial)(void *context, Trace *trace);
    void *partial_context;
} LoadOptions;

/* Reads files and directories ("-" is standard input) into one trace, which the caller frees. A bad
 * file in a directory is a warning. Gives NULL if a named path is of no use, or on cancellation.
 * If that took more than a moment, a process of its own writes the trace to the cache. */
Trace *load_trace(const char *const *paths, size_t count, const LoadOptions *options, Error *error);

/* Reads the inputs of a trace again, and keeps their kernel events. All ids but those of strings
 * and arguments are the same in both. The lists in the options of load_trace must still exist.
 * Fails if an input was a pipe, or has changed. */
Trace *load_with_kernel_events(const Trace *trace, Progress *progress, Error *error);

enum { MAX_SHARDS = 1000000 };

/* One of `count` equal shares of a list of files. */
typedef struct {
    unsigned index; /* from 0 */
    unsigned count;
} Shard;

typedef struct {
    char *cache_path; /* for the caller to free */
    size_t files;
    uint64_t bytes; /* in the cache */
    bool was_there;
} Indexed;

/* Puts the trace, or with `shard` one share of its files, in the cache, and waits for that. */
bool load_index(const char *const *paths, size_t count, const LoadOptions *options,
                const Shard *shard, Indexed *indexed, Error *error);
