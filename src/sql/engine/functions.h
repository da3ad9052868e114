/* The functions that trace_processor adds to SQLite. */
#pragma once

#include <sqlite3.h>

#include "sql/engine/data.h"

typedef struct {
    const char *name; /* one that begins with `_` serves the modules, and is not listed */
    int arguments;    /* -1 for any number */
    void (*run)(sqlite3_context *context, int count, sqlite3_value **values);
    void (*finish)(sqlite3_context *context); /* makes it an aggregate, of which `run` is a step */

    /* These make that a window function. */
    void (*peek)(sqlite3_context *context);
    void (*undo)(sqlite3_context *context, int count, sqlite3_value **values);

    const void *detail; /* its user data, in place of the SqlData */
} SqlFunction;

/* Lists that end with a function without a name. */
extern const SqlFunction sql_clock_functions[];
extern const SqlFunction sql_text_functions[];
extern const SqlFunction sql_gathering_functions[];
extern const SqlFunction sql_metric_functions[];

/* `data` must outlive the connection. */
int sql_functions_register(sqlite3 *connection, SqlData *data);

/* NULL beyond the last. */
const char *sql_function_name(size_t index);

static inline bool sql_any_is_null(int count, sqlite3_value **values)
{
    for (int i = 0; i < count; i++)
        if (sqlite3_value_type(values[i]) == SQLITE_NULL)
            return true;
    return false;
}
