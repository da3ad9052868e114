/* Finds a quicker way to run a statement than SQLite would. */
#pragma once

#include "sql/database.h"

/* A statement that does what `written` does, and needs nothing of it; or NULL if there is nothing
 * to gain. Its columns may have other names, but its parameters have the same. */
sqlite3_stmt *sql_plan_statement(SqlDatabase *database, sqlite3_stmt *written);

/* Adds what planned statements need to a new connection. */
int sql_planner_register(sqlite3 *connection);
