/* A share file while it is filled: rows go in one at a time, and the first failure ends all work.
 */
#pragma once

#include <sqlite3.h>

#include "base/alloc.h"
#include "export/export.h"
#include "sql/value.h"

typedef struct {
    const Export *export;
    const Trace *trace;
    Symbols *symbols;
    sqlite3 *connection;
    sqlite3_stmt *insert;
    const char *table; /* that `insert` fills */
    bool failed;
    Error *error;
} ShareWriter;

/* A value for each column. Rows of one table should come together. */
void share_insert_row(ShareWriter *writer, const char *table, const SqlValue *values, size_t count);
#define share_insert(writer, table, ...)                               \
    share_insert_row(writer, table, (const SqlValue[]){ __VA_ARGS__ }, \
                     COUNT_OF(((const SqlValue[]){ __VA_ARGS__ })))

/* An integer, which is NULL if it equals `none`. */
static inline SqlValue share_number(int64_t number, int64_t none)
{
    return number == none ? sql_null() : sql_integer(number);
}

static inline SqlValue share_string(const ShareWriter *writer, StringId id)
{
    return sql_known_text(trace_text(writer->trace, id));
}

/* share_samples.c: the samples, their resolved stacks, and the source of what they ran. */
void share_write_samples(ShareWriter *writer);
