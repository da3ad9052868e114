/* Where modules come from. `a.b` is the file a/b.sql: in the first of the user's folders that has
 * it, or else among those of sql/modules, which the build embeds. */
#pragma once

#include "analysis/selection/flag.h"
#include "base/file.h"

typedef struct {
    const char *name;
    const unsigned char *bytes;
    size_t size;
} SqlBuiltInModule;

/* The last has no name. */
extern const SqlBuiltInModule sql_built_in_modules[];

#define SQL_PRELUDE "prelude"

#define SQL_MODULES_FLAG                                                     \
    {                                                                        \
        "modules", 0, "DIR", "a folder of SQL modules, where a/b.sql is a.b" \
    }

/* Appends the folders of --modules, and then the one beside the config file. Fails if one of the
 * former is no folder. `flags` may be NULL. */
bool sql_library_find_folders(const FlagValues *flags, PathList *folders, Error *error);

/* The pattern is `*`, `a.*`, or a name. */
bool sql_module_matches(Text pattern, Text name);

/* Appends the names that match, sorted and each once. */
void sql_library_list(const PathList *folders, Text pattern, PathList *names);

/* The user's file for that module, to be freed; or NULL. */
char *sql_library_path(const PathList *folders, Text name);

/* Empty if there is none. */
Text sql_library_built_in(Text name);

bool sql_library_read(const char *path, Buffer *text, Error *error);

/* As sql_library_list, but if none matches it fails with the name that is most like the pattern. */
bool sql_library_match(const PathList *folders, Text pattern, PathList *names, Error *error);
