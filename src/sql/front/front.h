/* Turns PerfettoSQL into SQLite's SQL, a statement at a time. It parses the statement, expands its
 * macros, and makes those tables and functions of included modules that it names. */
#pragma once

#include "sql/front/catalog.h"
#include "sql/front/query.h"

/* With `database` set, a zeroed one is ready. */
struct SqlFront {
    SqlDatabase *database;
    SqlCatalog catalog;
    PathList folders;            /* of the user's modules */
    size_t depth;                /* of the modules and definitions that are under way */
    const SqlDefinition *making; /* the innermost of the latter, or NULL */
};

/* `statement` lies in a text that the catalog keeps. One of SQLite's own is prepared, in a zeroed
 * `query` that the caller frees; any other is carried out. The place of a fault is in a kept text.
 */
bool sql_front_begin(SqlFront *front, Text statement, SqlQuery *query, SqlFault *fault);

void sql_front_free(SqlFront *front);
