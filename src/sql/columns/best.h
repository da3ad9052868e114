/* ORDER BY with LIMIT. */
#pragma once

#include "sql/columns/run.h"

/* Appends rows of the root, ascending, among which are the first `limit` in the query's order. Of
 * rows that tie, the earlier comes first. */
void best_find(Run *run, const Query *query, IdColumn *rows);
