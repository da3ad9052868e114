/* The rows of a result, kept so that they can be aligned and scrolled. */
#pragma once

#include "base/arena.h"
#include "sql/script.h"

typedef struct {
    Text name;
    Text origin_table, origin_column; /* see SqlOrigin; empty if there is none */
    size_t width;                     /* of the widest value or the name, in terminal cells */
    bool is_numeric;                  /* no value so far is text */
} SqlResultColumn;

typedef struct {
    COLUMN(SqlResultColumn) columns;
    COLUMN(SqlValue) values;
    size_t count;
    size_t bytes; /* of the strings in values */
    Arena strings;
    Buffer scratch;
} SqlRows;

/* No rows yet, under the columns of the script's current result. */
SqlRows sql_rows_for(const SqlScript *script);
void sql_rows_free(SqlRows *rows);

/* Copies the script's current row. */
void sql_rows_add(SqlRows *rows, const SqlScript *script);

/* Copies all of `more`, which has the same columns. */
void sql_rows_append(SqlRows *rows, const SqlRows *more);

static inline SqlValue sql_rows_value(const SqlRows *rows, size_t row, size_t column)
{
    return rows->values.at[row * rows->columns.count + column];
}
