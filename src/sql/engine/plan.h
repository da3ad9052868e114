/* Tells SQLite which of a query's conditions and orderings a table takes over, and at what cost. */
#pragma once

#include <sqlite3.h>

#include "sql/engine/table.h"

/* The list of an `IN` as one value came with SQLite 3.38. */
#define SQL_HAS_LISTS (SQLITE_VERSION_NUMBER >= 3038000)

/* A plan is its `idxNum`, made of these flags, and its `idxStr`, which has two characters for each
 * value that the scan is given: the field's number plus PLAN_FIRST_FIELD, and the operator. */
enum { PLAN_BACKWARD = 1 };
enum { PLAN_FIRST_FIELD = 'A' };

/* Operators beside SQLITE_INDEX_CONSTRAINT_*. */
enum { PLAN_IN_LIST = '(', PLAN_COLLATED = '~', PLAN_ARGUMENT = '$' };

/* Answers xBestIndex for an open table. SQLITE_MISUSE means that a table function was called
 * without its argument. */
int sql_plan(SqlTable *table, sqlite3_index_info *info);
