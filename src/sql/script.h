/* Runs SQL text, a statement and a row at a time. */
#pragma once

#include "sql/database.h"
#include "sql/value.h"

typedef struct SqlScript SqlScript;

enum { SQL_EXCERPT_REACH = 60 };

typedef struct {
    Error error;
    size_t offset; /* in the text: the place at fault, or else the start of the statement */
    bool cancelled;

    /* The place may lie in a module of the user's, which has a path, or in an earlier script. */
    bool is_elsewhere;
    char path[256];
    size_t line;
    char excerpt[2 * SQL_EXCERPT_REACH + 1]; /* of that line */
    size_t caret;                            /* an offset in the excerpt */
} SqlFailure;

/* The text is copied. A database has one script open at a time. */
SqlScript *sql_script_open(SqlDatabase *database, Text sql);
void sql_script_close(SqlScript *script);

/* Runs statements up to the next one that has columns, and stops before its first row. */
bool sql_script_next_result(SqlScript *script);
bool sql_script_next_row(SqlScript *script);

/* Whether no statement follows the current one. */
bool sql_script_is_at_last(const SqlScript *script);

/* Once a step gave false: why, or NULL if it simply came to the end. */
const SqlFailure *sql_script_failure(const SqlScript *script);

/* The names last until the next result, and text in values until the next row. */
size_t sql_script_column_count(const SqlScript *script);
const char *sql_script_column_name(const SqlScript *script, size_t column);
SqlValue sql_script_value(const SqlScript *script, size_t column);

/* The column of a table that a result's column repeats unchanged; both are NULL for any other. */
typedef struct {
    const char *table;
    const char *column;
} SqlOrigin;

SqlOrigin sql_script_origin(const SqlScript *script, size_t column);
