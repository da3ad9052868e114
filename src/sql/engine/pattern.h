/* LIKE or GLOB on stored strings. SQLite gives each verdict, so that its pragmas and limits apply,
 * and is asked only once for each distinct string. */
#pragma once

#include <sqlite3.h>

#include "model/trace.h"

/* A zeroed pattern is ready for sql_pattern_set. */
typedef struct {
    const Trace *trace;
    sqlite3_stmt *test;
    bool is_glob;
    char *text;          /* NULL if the pattern is of another type */
    ByteColumn verdicts; /* by StringId: 0 if not tried, else 1 + whether it matches */
    char *failure;       /* SQLite's message, once a test has failed; nothing matches after that */
    int status;          /* and its code */
} SqlPattern;

void sql_pattern_set(SqlPattern *pattern, sqlite3 *connection, const Trace *trace, bool is_glob,
                     sqlite3_value *value);
void sql_pattern_free(SqlPattern *pattern);

/* Asks SQLite. */
bool sql_pattern_try(SqlPattern *pattern, StringId string);

static inline bool sql_pattern_matches(SqlPattern *pattern, StringId string)
{
    uint8_t *verdict = &pattern->verdicts.at[string];
    if (!*verdict)
        *verdict = 1 + sql_pattern_try(pattern, string);
    return *verdict == 2;
}
