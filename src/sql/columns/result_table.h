/* The table function through which a statement reads the result of a query. If the run gives up,
 * the same rows come from SQLite, with its errors. */
#pragma once

#include "sql/columns/run.h"

#define RESULT_TABLE "_planned"

/* See query_numbers_groups. SQLite need not sort to group by it. */
#define RESULT_GROUP "_group"

enum { MAX_OUTPUTS = 48 };

/* The queries of one statement, and the arena that they lie in. */
typedef struct Plans Plans;

int result_table_register(sqlite3 *connection);

Plans *plans_new(RunHost host);
Arena *plans_arena(Plans *plans);

/* Appends the call that gives the query's rows. */
void plans_add(Plans *plans, const Query *query, size_t node_count, Buffer *sql);

/* Appends the name of the column that has that output, with its affinity if it is a column. */
void result_table_add_column(const Query *query, size_t output, Buffer *sql);

/* Gives the plans to the statement that has their calls, which may be NULL, and frees them with it.
 */
void plans_hand_over(Plans *plans, sqlite3_stmt *statement);
