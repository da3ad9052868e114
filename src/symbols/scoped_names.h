/* gcc gives no linkage name to a function that is local to its unit, such as a lambda or a template
 * made for one, and its plain name may be just "operator()". This adds the scopes around it. */
#pragma once

#include <elfutils/libdw.h>

#include "base/arena.h"
#include "base/map.h"

/* A zeroed value is empty. */
typedef struct {
    Map names_by_entry, lists_by_parent;
    COLUMN(const char *) names;
    COLUMN(Dwarf_Die) children; /* the lists, one after another */
    IdColumn list_ends;
    Arena strings;
} ScopedNames;

/* The name of a function or of an inlined call, which lasts until scoped_names_free; or NULL. */
const char *scoped_name(ScopedNames *names, Dwarf_Die *function);
void scoped_names_free(ScopedNames *names);
