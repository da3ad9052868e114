/* trace_processor's SPAN_JOIN, SPAN_LEFT_JOIN and SPAN_OUTER_JOIN: the stretches of time that the
 * rows of two tables have in common. The result is an ordinary table, filled at once. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"
#include "base/text.h"

/* Names are as they were written in SQL. */
typedef struct {
    Text table;
    Text partition;  /* the column in which rows must agree; empty if the table has none */
    bool keeps_rest; /* its time that the other table does not cover is kept too */
} SpanSide;

bool sql_span_join(sqlite3 *connection, Text name, const SpanSide sides[2], Error *error);
