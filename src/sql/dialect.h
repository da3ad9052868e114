/* The statements that trace_processor has and SQLite lacks. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"

/* Turns the statement at `sql` into one for SQLite by blanking words, so that offsets still hold.
 * What SQLite cannot be told (a function, a span join, the dropping in CREATE OR REPLACE) is done
 * here. On failure `*place` is the word at fault. */
bool sql_dialect_translate(sqlite3 *connection, char *sql, const char **place, Error *error);
