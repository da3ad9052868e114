/* Hands expanded SQL to SQLite, and places SQLite's errors in the user's text. */
#pragma once

#include "sql/database.h"
#include "sql/front/expansion.h"
#include "sql/front/statement.h"

/* A zeroed one has no rows. */
typedef struct {
    SqlDatabase *database;
    SqlExpansion sql;
    sqlite3_stmt *written; /* it names the columns */
    sqlite3_stmt *running; /* the same, or the planner's form of it */
} SqlQuery;

/* For a query of which the first two fields are set. The first does not plan it. */
bool sql_query_check(SqlQuery *query, SqlFault *fault);
bool sql_query_prepare(SqlQuery *query, SqlFault *fault);

typedef enum { STEP_ROW, STEP_DONE, STEP_FAILED } SqlStep;

SqlStep sql_query_step(SqlQuery *query, SqlFault *fault);
void sql_query_free(SqlQuery *query);
