/* What the names in a statement mean: tables of WITH, views, the trace's tables, and functions. */
#pragma once

#include "sql/columns/query.h"
#include "sql/database.h"

/* The WITH clauses around a place, from the innermost. NULL is none. */
typedef struct With {
    const struct With *outer;
    const SqlSelect *select;
} With;

typedef struct {
    Text name;
    int arguments; /* negative if any number will do */
    bool is_built_in, is_scalar, is_deterministic;
} KnownFunction;

/* For one statement. A zeroed catalog with a database and an arena is ready. */
typedef struct {
    SqlDatabase *database;
    Arena *arena;
    sqlite3_stmt *lookup;
    COLUMN(KnownFunction) functions;
    size_t views; /* that were read */
} Catalog;

void catalog_free(Catalog *catalog);

#define ARENA_NEW(arena, type) ((type *)memset(arena_alloc(arena, sizeof(type)), 0, sizeof(type)))

/* At most one of `table` and `query` is set. */
typedef struct {
    SqlTable *table;
    const SqlNamedQuery *query;
    const With *with; /* around `query` */
    bool is_view;     /* whose query means the same in place of its name */
} Referent;

Referent catalog_find_table(Catalog *catalog, const With *with, Text name);

/* NULL if there is none. */
const KnownFunction *catalog_find_function(Catalog *catalog, const SqlExpr *call);

/* An expression that has the value of `subquery` anywhere; empty if that needs a row around it. */
Text catalog_detach(Catalog *catalog, const With *with, Text subquery);
