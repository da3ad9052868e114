/* Opens a connection and gives it the tables and functions. */
#include "sql/database.h"

#include "base/pages.h"
#include "sql/engine/functions.h"
#include "sql/engine/module.h"
#include "sql/front/front.h"
#include "sql/front/library.h"
#include "sql/front/listing_tables.h"
#include "sql/guard.h"
#include "sql/planner.h"

enum {
    STEPS_BETWEEN_CHECKS = 10000,
    SORT_MEMORY_KIB = 64 << 10, /* for each sort, before it uses temporary files */
    MOST_TABLE_KIB = 1 << 30,
};

struct SqlDatabase {
    sqlite3 *connection;
    SqlData data;
    COLUMN(SqlTable *) tables;
    SqlRoutines routines;
    SqlFront front;
};

static int must_stop(void *context)
{
    return sql_guard_has_refused() ||
           progress_cancelled(((const SqlDatabase *)context)->data.progress);
}

static sqlite3_stmt *plan_body(void *database, sqlite3_stmt *written)
{
    return sql_plan_statement(database, written);
}

static int configure(SqlDatabase *database)
{
    database->routines = (SqlRoutines){ database->connection, plan_body, .context = database };
    database->front.database = database;
    sqlite3_progress_handler(database->connection, STEPS_BETWEEN_CHECKS, must_stop, database);
#ifdef SQLITE_DBCONFIG_DQS_DML
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_DQS_DML, 1, NULL);
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_DQS_DDL, 1, NULL);
#endif
    /* With it, a statement can hand SQLite any number as a pointer. */
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
    /* The database is a temporary file, which is made only if its tables outgrow their share. */
    const size_t spare_kib = pages_spare() >> 10;
    char *pragmas =
        alloc_printf("PRAGMA cache_size = -%zu; PRAGMA cache_spill = -%zu; "
                     "PRAGMA main.secure_delete = off",
                     MIN(spare_kib / 16, SORT_MEMORY_KIB), MIN(spare_kib / 4, MOST_TABLE_KIB));
    const int status = sqlite3_exec(database->connection, pragmas, NULL, NULL, NULL);
    free(pragmas);
    return status;
}

static int add_tables(SqlDatabase *database)
{
    int status = sql_listing_tables_register(database->connection, &database->front.folders);
    for (size_t i = 0; status == SQLITE_OK && sql_schema_at(i); i++) {
        SqlTable *table = sql_table_new(sql_schema_at(i), &database->data);
        column_push(&database->tables, table);
        status = sql_module_register(database->connection, table);
    }
    return status;
}

SqlDatabase *sql_database_open(const SqlSource *source, Error *error)
{
    SqlDatabase *database = ALLOC(SqlDatabase, 1);
    database->data = (SqlData){ .source = *source, .trace = source->trace, .jobs = source->jobs };
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2("", &database->connection, flags, NULL) == SQLITE_OK &&
        configure(database) == SQLITE_OK && add_tables(database) == SQLITE_OK &&
        sql_planner_register(database->connection) == SQLITE_OK &&
        sql_functions_register(database->connection, &database->data) == SQLITE_OK)
        return database;
    fail(error, "cannot start SQLite: %s", sqlite3_errmsg(database->connection));
    sql_database_close(database);
    return NULL;
}

void sql_database_close(SqlDatabase *database)
{
    if (!database)
        return;
    sql_routines_rest(&database->routines);
    sqlite3_close(database->connection);
    sql_routines_free(&database->routines);
    sql_front_free(&database->front);
    for (size_t i = 0; i < database->tables.count; i++)
        sql_table_free(database->tables.at[i]);
    column_free(&database->tables);
    sql_data_free(&database->data);
    free(database);
}

bool sql_database_find_modules(SqlDatabase *database, const FlagValues *flags, Error *error)
{
    return sql_library_find_folders(flags, &database->front.folders, error);
}

void sql_database_select(SqlDatabase *database, const Selection *selection)
{
    if (selection_equal(&database->data.selection, selection))
        return;
    for (size_t i = 0; i < database->tables.count; i++)
        if (database->tables.at[i]->schema->follows_selection)
            sql_table_close(database->tables.at[i]);
    sql_data_forget_selection(&database->data);
    selection_free(&database->data.selection);
    database->data.selection = selection_copy(selection);
}

void sql_database_watch(SqlDatabase *database, const Progress *progress)
{
    database->data.progress = progress;
}

const Progress *sql_database_progress(const SqlDatabase *database)
{
    return database->data.progress;
}

sqlite3 *sql_database_connection(const SqlDatabase *database)
{
    return database->connection;
}

SqlRoutines *sql_database_routines(SqlDatabase *database)
{
    return &database->routines;
}

SqlFront *sql_database_front(SqlDatabase *database)
{
    return &database->front;
}

SqlData *sql_database_data(SqlDatabase *database)
{
    return &database->data;
}

SqlTable *sql_database_table(const SqlDatabase *database, const SqlSchema *schema)
{
    for (size_t i = 0; i < database->tables.count; i++)
        if (database->tables.at[i]->schema == schema)
            return database->tables.at[i];
    return NULL;
}
