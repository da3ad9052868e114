/* The functions that trace_processor adds to SQLite. */
#pragma once

#include <sqlite3.h>

#include "sql/engine/data.h"

/* `data` must outlive the connection. */
int sql_functions_register(sqlite3 *connection, SqlData *data);

/* NULL beyond the last. */
const char *sql_function_name(size_t index);
