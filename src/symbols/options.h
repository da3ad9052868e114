/* Where to look for binaries, symbols and source. A zeroed value means the usual places. */
#pragma once

#include "base/column.h"

typedef struct {
    COLUMN(const char *) roots; /* --symfs: trees of binaries, searched by path and build id */
    COLUMN(const char *) source_maps; /* --source-map: each is OLD=NEW */
    const char *kallsyms;
    char *cache_directory; /* where the recorder keeps copies of binaries; may be NULL */
} SymbolOptions;
