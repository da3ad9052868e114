#include "sql/planner.h"

#include "sql/parse/overlap.h"
#include "sql/parse/row_values.h"
#include "sql/parse/totals.h"

static sqlite3_stmt *newer(sqlite3_stmt *old, sqlite3_stmt *fresh)
{
    if (fresh)
        sqlite3_finalize(old);
    return fresh ? fresh : old;
}

sqlite3_stmt *sql_plan_statement(SqlDatabase *database, sqlite3_stmt *written)
{
    sqlite3_stmt *best = sql_row_values_rewrite(written);
    best = newer(best, sql_totals_rewrite(best ? best : written, sql_database_routines(database)));
    return newer(best, sql_overlap_rewrite(best ? best : written));
}

int sql_planner_register(sqlite3 *connection)
{
    (void)connection;
    return SQLITE_OK;
}
