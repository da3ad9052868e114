/* Where modules come from. `a.b` is the file a/b.sql: in the first of the user's folders that has
 * it, or else among those of sql/modules, which the build embeds. */
#pragma once

#include "base/file.h"

typedef struct {
    const char *name;
    const unsigned char *bytes;
    size_t size;
} SqlBuiltInModule;

/* The last has no name. */
extern const SqlBuiltInModule sql_built_in_modules[];

#define SQL_PRELUDE "prelude"

/* Appends the names that match, sorted and each once. The pattern is `*`, `a.*`, or a name. */
void sql_library_list(const PathList *folders, Text pattern, PathList *names);

/* The user's file for that module, to be freed; or NULL. */
char *sql_library_path(const PathList *folders, Text name);

/* Empty if there is none. */
Text sql_library_built_in(Text name);

bool sql_library_read(const char *path, Buffer *text, Error *error);

/* The name that is most like `name`, to be freed; NULL if there are no modules. */
char *sql_library_nearest(const PathList *folders, Text name);
