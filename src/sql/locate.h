/* Finds what a row of a query's result stands for, by what the tables that it came from declare. */
#pragma once

#include "sql/engine/schema.h"
#include "sql/front/listing.h"
#include "sql/rows.h"

/* By the best clue that the row has: an id; a time; a slice's name, with its duration if that is
 * there; the number of a frame or of a start; a track, thread or process. The listing tells which
 * columns of modules are ids. The kind is PLACE_NONE if it has no clue. */
Place sql_locate(const Profile *profile, const SqlListing *listing, const SqlRows *rows,
                 size_t row);

typedef struct {
    Text function; /* empty if the row names none */
    SqlValue line; /* an integer, or NULL */
} SqlCode;

SqlCode sql_locate_code(const SqlRows *rows, size_t row);

/* For a row from the list of tables; else NULL. */
const SqlSchema *sql_locate_table(const SqlRows *rows, size_t row);

/* The integer in the first column of that name, through any alias; or NO_NUMBER. */
int64_t sql_row_number(const SqlRows *rows, size_t row, const char *column);
