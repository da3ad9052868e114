/* Functions that are written in SQL, as CREATE PERFETTO FUNCTION defines them. */
#pragma once

#include <sqlite3.h>

#include "base/column.h"
#include "base/error.h"
#include "base/text.h"

/* Those of one connection. Zeroed, there are none. */
typedef struct {
    COLUMN(struct SqlRoutine *) all;
    unsigned depth; /* of the calls that are running */
} SqlRoutines;

/* `body` is a SELECT that names the parameters as $name; its first value is the result. */
bool sql_routine_define(SqlRoutines *routines, sqlite3 *connection, Text name,
                        const Text *parameters, size_t count, Text body, Error *error);

/* Whether one has taken any of these names, which blanks separate. */
bool sql_routines_define_any(const SqlRoutines *routines, const char *names);

/* The connection cannot close before this, and must run nothing after it. */
void sql_routines_free(SqlRoutines *routines);
