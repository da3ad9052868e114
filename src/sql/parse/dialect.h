/* The statements that trace_processor has and SQLite lacks. */
#pragma once

#include "sql/database.h"

typedef struct {
    SqlDatabase *database;
    bool is_replacing; /* something was dropped, for the current statement to create anew */
} SqlDialect;

/* Turns the statement at `sql` into one for SQLite by blanking words, so that offsets still hold.
 * What SQLite cannot be told (a function, a span join, the dropping in CREATE OR REPLACE) is done
 * here. On failure `*place` is the word at fault. */
bool sql_dialect_translate(SqlDialect *dialect, char *sql, const char **place, Error *error);

/* To be called after each statement. If that failed, what it was to replace comes back. */
void sql_dialect_conclude(SqlDialect *dialect, bool failed);
