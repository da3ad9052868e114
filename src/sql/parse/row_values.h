/* SQLite hands a table `(a, b) IN (SELECT ...)` as plain equalities, and then forgets the
 * subquery's collations and affinities. A table cannot tell those from a join's, so where text may
 * be compared, the condition is hidden from the planner. */
#pragma once

#include <sqlite3.h>

/* A statement in which SQLite tests such conditions on every row, or NULL if it has none. */
sqlite3_stmt *sql_row_values_rewrite(sqlite3_stmt *original);
