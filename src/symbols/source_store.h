/* Finds source files, reads each once, and keeps them. Any thread may use it. */
#pragma once

#include <pthread.h>

#include "base/file.h"
#include "base/md5.h"
#include "symbols/symbols.h"

typedef struct SourceEntry SourceEntry;

typedef struct {
    const Trace *trace;
    const SymbolOptions *options;
    pthread_mutex_t lock;
    PathList moved_from, moved_to; /* the prefixes that the user has located */
    COLUMN(SourceEntry *) entries;
    Map current; /* (file, origin) to an entry */
} SourceStore;

/* The code that was built from a source file. All but `key` may be 0. */
typedef struct {
    uint32_t key;
    const char *binary;
    const char *build_id;
    struct timespec built_at;
    const Md5 *checksum; /* of the file as it was compiled */
} SourceOrigin;

void source_store_init(SourceStore *store, const Trace *trace, const SymbolOptions *options);
void source_store_free(SourceStore *store);

/* What source_store_get gave before for this file and SourceOrigin.key, or NULL. */
const SourceText *source_store_known(SourceStore *store, FileId file, uint32_t key);

/* As symbols_source and symbols_locate_source. `path` is that of the file as it was compiled. */
const SourceText *source_store_get(SourceStore *store, FileId file, Text path,
                                   const SourceOrigin *origin);
bool source_store_locate(SourceStore *store, Text path, const char *moved, Error *error);
