/* SQLite over the columns of a Trace, with trace_processor's tables. One thread at a time may use
 * a database. What its statements create lasts until it is closed. */
#pragma once

#include "analysis/selection/selection.h"
#include "sql/engine/routine.h"
#include "sql/engine/schema.h"

typedef struct SqlDatabase SqlDatabase;
typedef struct SqlFront SqlFront;

/* The trace and whatever else the source points to must outlive the result. NULL on failure. */
SqlDatabase *sql_database_open(const SqlSource *source, Error *error);
void sql_database_close(SqlDatabase *database);

/* Adds the user's modules to those that are built in; see sql/front/library.h. */
bool sql_database_find_modules(SqlDatabase *database, const FlagValues *flags, Error *error);

/* Sets what the selection_* tables show; at first, the whole trace. No script may be open. */
void sql_database_select(SqlDatabase *database, const Selection *selection);

/* From now on, cancelling `progress` makes the running statement fail. NULL ends that. */
void sql_database_watch(SqlDatabase *database, const Progress *progress);

const Progress *sql_database_progress(const SqlDatabase *database);
sqlite3 *sql_database_connection(const SqlDatabase *database);
SqlRoutines *sql_database_routines(SqlDatabase *database);
SqlFront *sql_database_front(SqlDatabase *database);
SqlData *sql_database_data(SqlDatabase *database);

/* The database's own table for one of the built-in schemas. */
SqlTable *sql_database_table(const SqlDatabase *database, const SqlSchema *schema);
