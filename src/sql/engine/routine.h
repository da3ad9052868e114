/* Functions that are written in SQL, as CREATE PERFETTO FUNCTION defines them. */
#pragma once

#include <sqlite3.h>

#include "base/file.h"

/* It owns its strings and lists. */
typedef struct {
    char *name;
    PathList parameters;
    PathList columns; /* none if the result is the first value of the body */
    char *body;       /* a SELECT that names the parameters as $name */
    const char *place;
} SqlSignature;

/* The position of the parameter that `$name` stands for; or else their count. */
size_t sql_signature_find(const SqlSignature *signature, const char *used);
void sql_signature_free(SqlSignature *signature);

typedef struct SqlRoutine SqlRoutine;

/* Those of one connection. With the first three fields set, and the rest zeroed, there are none. */
typedef struct {
    sqlite3 *connection;
    sqlite3_stmt *(*plan)(void *context, sqlite3_stmt *written); /* a quicker form, or NULL */
    void *context;

    COLUMN(SqlRoutine *) all;
    COLUMN(SqlRoutine *) used;
    unsigned depth;        /* of the calls that are running */
    const char *failed_at; /* unless it is set already, a call that fails puts its `place` here */
} SqlRoutines;

/* Takes the signature. The routine hides any with the same name and number of parameters. */
bool sql_routine_define(SqlRoutines *routines, SqlSignature signature, Error *error);

/* Removes the last one, which must not have been called. */
void sql_routine_retract(SqlRoutines *routines);

/* Forgets the prepared bodies. It must come between statements, and before the connection closes.
 */
void sql_routines_rest(SqlRoutines *routines);

/* After the connection has closed. */
void sql_routines_free(SqlRoutines *routines);
