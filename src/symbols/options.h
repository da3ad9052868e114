/* Where to look for binaries, symbols and source. A zeroed value means the usual places. */
#pragma once

#include "base/column.h"
#include "base/text.h"

/* The user's word that some code is, or is not, their own. */
typedef struct {
    char *pattern; /* a glob for a function, or for a load object, source file or folder */
    bool is_own;
} OriginRule;

typedef COLUMN(OriginRule) OriginRules;

void origin_rules_add(OriginRules *rules, Text pattern, bool is_own);
void origin_rules_free(OriginRules *rules);

/* The binaries that a recorder in this process holds open. The function gives -1 for any other. */
typedef struct {
    int (*descriptor)(void *context, const char *path, const char *build_id, uint64_t inode,
                      bool of_debug_file);
    void *context;
} HeldFiles;

typedef struct {
    COLUMN(const char *) roots; /* --symfs: trees of binaries, searched by path and build id */
    COLUMN(const char *) source_maps; /* --source-map: each is OLD=NEW */
    OriginRules origin_rules;         /* the last that matches wins */
    const char *kallsyms;
    char *cache_directory; /* where the recorder keeps copies of binaries; may be NULL */
    HeldFiles held;        /* may be zero */
} SymbolOptions;
