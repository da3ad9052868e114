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
    size_t work; /* see catalog_affords */
} Catalog;

void catalog_free(Catalog *catalog);

/* Counts the reading of some text. Queries that each name the one before twice would take
 * exponential time, so past a limit this is false, and the rest is left to SQLite. */
bool catalog_affords(Catalog *catalog, Text text);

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

/* A subquery that puts `sql` in parentheses after `select`, with the WITH tables that it may name.
 * Empty if that cannot be afforded. */
Text catalog_detach(Catalog *catalog, const With *with, const char *select, Text sql);

/* Whether a subquery, with those tables, needs no row around it. */
bool catalog_stands_alone(const Catalog *catalog, Text subquery);
