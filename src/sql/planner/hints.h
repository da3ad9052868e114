/* Conditions that SQLite would hand to a table badly, where a SELECT is left to it. */
#pragma once

#include "sql/planner/catalog.h"

/* SQLite hands a table only the conditions on its bare columns, so a join on overlapping times
 * would be quadratic. For a comparison of `ts + dur` that rows of `core` must meet, this appends
 * AND and what follows from it for the table's hidden column of the same value. */
void hints_add_overlap(Catalog *catalog, const With *with, const SqlCore *core,
                       const SqlExpr *comparison, Buffer *sql);

/* SQLite hands a table `(a, b) IN (SELECT ...)` as plain equalities, and then forgets the
 * subquery's collations and affinities. So where text may be compared, that must be hidden. */
bool hints_must_hide(const SqlExpr *expr);
