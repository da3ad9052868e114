/* What all searches for the files of one recording share: the user's options, when and where it was
 * made, and an index of the --symfs trees by build id. Any thread may use it. */
#pragma once

#include <pthread.h>

#include "base/arena.h"
#include "base/file.h"
#include "symbols/options.h"

typedef struct {
    const char *build_id;
    const char *path;
} IndexedFile;

typedef struct {
    const SymbolOptions *options;
    int64_t recorded_at; /* Unix seconds, or 0 */
    bool recorded_here;  /* under the running kernel, as far as can be told without a build id */

    pthread_mutex_t lock;
    bool indexed;
    COLUMN(IndexedFile) index;
    Arena strings;
} Locator;

void locator_init(Locator *locator, const SymbolOptions *options, int64_t recorded_at,
                  bool recorded_here);
void locator_free(Locator *locator);

/* Appends the ELF files in the --symfs trees, and in their APKs, that have this build id. The first
 * call walks the trees. */
void locator_find(Locator *locator, Text build_id, PathList *paths);

/* The entry for a build id in perf's cache, to be freed: a directory, or in old caches the file. */
char *locator_perf_cache(Text build_id);
