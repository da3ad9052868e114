/* The rows of a query. All are found before the first is read, so that a run which gives up has
 * shown nothing. */
#pragma once

#include "sql/columns/run.h"

typedef struct {
    Run run;
    const Query *query;
    size_t count;
    IdColumn rows[MAX_SOURCES];   /* of each source; NO_ID is none */
    COLUMN(ScalarColumn) scalars; /* by node, for the outputs that are no columns */
    IdColumn groups;              /* by row, for SHAPE_SORTED: the first of its group */
} Result;

/* `run` has been opened. False if it gave up, or was cancelled. */
bool result_find(Result *result, const Query *query);
void result_free(Result *result);

static inline size_t result_group(const Result *result, size_t row)
{
    return result->groups.count ? result->groups.at[row] : row;
}

/* Text lasts until the next call. */
SqlValue result_value(const Result *result, const Node *output, size_t row);
