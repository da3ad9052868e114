/* Finds the event that a row of a query's result stands for. */
#pragma once

#include "sql/rows.h"
#include "ui/browser.h"

/* By the best clue that the row has: an id; a time; a slice's name, with its duration if that is
 * there; a track, thread or process. The kind is PLACE_NONE if it has none. */
Place sql_locate(const Trace *trace, const SqlRows *rows, size_t row);

/* The row's value in the first column that repeats that column of one of `tables`, which are globs
 * with blanks between them. A computed column goes by its own name, and only "*" matches it. */
SqlValue sql_row_clue(const SqlRows *rows, size_t row, const char *tables, const char *column);
