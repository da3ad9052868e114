/* SQLite hands a table only the conditions on its bare columns, so `ts + dur > x` would be tested
 * on every row, and a join on overlapping times would be quadratic. This rewrites such sums as the
 * table's hidden column of the same value. */
#pragma once

#include <sqlite3.h>

/* A statement that gives the same rows as `original` and finds overlaps by index; or NULL if there
 * is nothing to gain. Its columns may have other names. */
sqlite3_stmt *sql_overlap_rewrite(sqlite3_stmt *original);
