/* One pass over the rows of a table that meet some conditions, in either direction. */
#pragma once

#include <sqlite3.h>

#include "sql/engine/pattern.h"
#include "sql/engine/table.h"

/* The field's key must lie between `low` and `high`, both included, and so cannot be NULL. */
typedef struct {
    SqlField *field;
    int64_t low, high;
} SqlBound;

enum { SQL_BATCH = 256 };

/* A zeroed scan with a `table` and a `connection` is ready for sql_scan_reset. */
typedef struct {
    SqlTable *table;
    sqlite3 *connection;
    COLUMN(SqlBound) bounds;
    SqlPattern pattern;
    const SqlField *matched; /* by `pattern`, or NULL */
    bool is_empty;
    bool backward;
    bool is_listed; /* the candidates are `list` */
    IdColumn list;
    IntColumn keys; /* scratch */
    SqlSpan span;
    int64_t earliest_end; /* for span.reach */
} SqlScan;

/* Drops all conditions. */
void sql_scan_reset(SqlScan *scan, bool backward);
void sql_scan_free(SqlScan *scan);

/* Adds a condition; `op` is a SQLITE_INDEX_CONSTRAINT. It is exact for exact columns and for
 * patterns. For other columns it must be an equality, and may let other rows through. */
void sql_scan_require(SqlScan *scan, SqlField *field, int op, sqlite3_value *value);

/* The same for equality of a text column under any collation. */
void sql_scan_require_alike(SqlScan *scan, SqlField *field, sqlite3_value *value);

/* Adds the rows at which the field equals `value` to `list`, as exactly as those two. */
void sql_scan_list_equal(SqlScan *scan, SqlField *field, sqlite3_value *value);

/* Makes the candidates those that a table function has for `value`, which `field` then equals.
 * Gives that as an integer. */
int64_t sql_scan_select(SqlScan *scan, SqlField *field, sqlite3_value *value);

/* Chooses the candidates, after the last condition. */
void sql_scan_start(SqlScan *scan);

/* Gives the next rows, at most SQL_BATCH of them, and none only at the end. */
size_t sql_scan_next(SqlScan *scan, uint32_t *rows);
