/* The queries that the user has run, kept between runs of the program. */
#pragma once

#include "base/buffer.h"

typedef struct {
    COLUMN(char *) entries; /* oldest first */
    size_t position;        /* that is being shown; the count while it is none */
    Buffer draft;           /* what was typed before going back */
    char *path;             /* NULL if the user has no home */
} SqlHistory;

/* A history that cannot be read is empty, and one that cannot be written lasts until it is freed.
 */
void sql_history_load(SqlHistory *history);
void sql_history_free(SqlHistory *history);

void sql_history_add(SqlHistory *history, Text sql);

/* Moves to the older or newer entry from `shown`, and gives it; false if there is none. */
bool sql_history_step(SqlHistory *history, bool older, Text shown, Text *entry);
