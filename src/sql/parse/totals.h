/* Lets a table of events do the summing for a query that totals it, with or without GROUP BY: the
 * table merges rows that the query cannot tell apart (merge.h), and count(*) and the sum, avg, min
 * and max of `dur` are rewritten to combine the merged rows. */
#pragma once

#include "sql/engine/routine.h"

/* A statement that gives the same rows as `original` from merged ones; or NULL if it is anything
 * but a plain SELECT from one such table, or if a routine has taken the name of a function that
 * this relies on. Its columns may have other names. */
sqlite3_stmt *sql_totals_rewrite(sqlite3_stmt *original, const SqlRoutines *routines);
