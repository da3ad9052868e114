/* A copy of a statement's text, with changes that are made from left to right. */
#pragma once

#include <sqlite3.h>

#include "base/buffer.h"

typedef struct {
    sqlite3_stmt *original;
    const char *tail; /* in its text: what has not been copied yet */
    Buffer done;
} SqlEdit;

SqlEdit sql_edit_begin(sqlite3_stmt *original);

/* `part` lies in the original's text, at or after `tail`. An empty one makes this an insertion. */
void sql_edit_replace(SqlEdit *edit, Text part, const char *replacement);

/* Frees the edit and prepares its result. NULL if nothing changed, if that is not valid, or if it
 * would create a table or view whose columns have other names. */
sqlite3_stmt *sql_edit_finish(SqlEdit *edit);
