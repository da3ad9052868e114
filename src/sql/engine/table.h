/* A declared table, open on a trace: reads its cells, and indexes a column when that pays. */
#pragma once

#include "base/numbers.h"
#include "sql/engine/reach.h"
#include "sql/engine/schema.h"

/* The key of NULL. */
#define SQL_NO_KEY NO_NUMBER

/* The rows with keys[k] are rows[first[k]] up to rows[first[k + 1]], ascending. */
typedef struct {
    IntColumn keys;
    IdColumn first;
    IdColumn rows;
    Reach reach;          /* over `rows` */
    IntColumn likenesses; /* of text, ascending; empty until alike.h needs them */
    IdColumn by_likeness; /* the position in `keys` for each of those */
} SqlIndex;

/* A column of an open table. */
typedef struct {
    const SqlColumn *column;
    const char *values; /* of the first row, if they are stored */
    SqlStorage direct;  /* its storage, if a row's value can be read there without a detour */
    double matches;     /* the rows that an equality test is expected to find; 0 if not yet known */
    bool was_tested;
    SqlIndex *index;
} SqlField;

struct SqlTable {
    const SqlSchema *schema;
    SqlData *data;
    COLUMN(SqlField) fields;
    bool is_open;
    unsigned cursors; /* while there are any, it must not be closed */
    uint32_t row_count;
    Reach reach; /* over all rows */
};

/* Lists the fields and reads nothing. */
SqlTable *sql_table_new(const SqlSchema *schema, SqlData *data);
void sql_table_free(SqlTable *table);

/* Everything below needs an open table. Closing it drops its indexes. */
void sql_table_open(SqlTable *table);
void sql_table_close(SqlTable *table);

/* The first field with that name, or NULL. */
SqlField *sql_table_field(const SqlTable *table, const char *name);

SqlValue sql_table_value(const SqlTable *table, const SqlField *field, uint32_t row);

/* Equal values have equal keys. An integer of an exact column is its own key, and a stored
 * string's is its id. */
int64_t sql_table_computed_key(const SqlTable *table, const SqlField *field, uint32_t row);
int64_t sql_table_text_key(const SqlTable *table, const SqlField *field, Text text);

static inline int64_t sql_real_key(double real)
{
    const int64_t key = round_to_int(real);
    return key == SQL_NO_KEY ? key + 1 : key;
}

static inline int64_t sql_stored_key(const SqlField *field, SqlStorage storage, uint32_t row)
{
    if (storage == STORED_ROW)
        return row;
    const void *at = field->values + row * field->column->stride;
    switch (storage) {
    case STORED_INT64: return *(const int64_t *)at;
    case STORED_INT32: return *(const int32_t *)at < 0 ? SQL_NO_KEY : *(const int32_t *)at;
    case STORED_INT16: return *(const int16_t *)at < 0 ? SQL_NO_KEY : *(const int16_t *)at;
    case STORED_UINT16: return *(const uint16_t *)at;
    case STORED_ID: return *(const uint32_t *)at == NO_ID ? SQL_NO_KEY : *(const uint32_t *)at;
    default: return *(const uint32_t *)at == 0 ? SQL_NO_KEY : *(const uint32_t *)at;
    }
}

static inline int64_t sql_table_key(const SqlTable *table, const SqlField *field, uint32_t row)
{
    /* Times and durations are by far the most read. */
    if (__builtin_expect(field->direct == STORED_INT64, 1))
        return sql_stored_key(field, STORED_INT64, row);
    return field->direct ? sql_stored_key(field, field->direct, row)
                         : sql_table_computed_key(table, field, row);
}

static inline bool sql_table_has_row(const SqlTable *table, uint32_t row)
{
    return !table->schema->keep || table->schema->keep(table->data, row);
}

static inline bool sql_field_is_sorted(const SqlField *field)
{
    return field->column->flags & SQL_SORTED || field->direct == STORED_ROW;
}

/* Candidate rows, ascending: `rows[at]` up to `rows[end]`, or `at` up to `end` without `rows`. */
typedef struct {
    const uint32_t *rows;
    uint32_t at, end;
    Reach *reach; /* over the same positions, perhaps not built yet; or NULL */
} SqlSpan;

static inline uint32_t sql_span_row(const SqlSpan *span, uint32_t position)
{
    return span->rows ? span->rows[position] : position;
}

/* It is built on the first call. */
SqlIndex *sql_table_index(SqlTable *table, SqlField *field);

/* The rows with that key, from the index. */
SqlSpan sql_table_find(SqlTable *table, SqlField *field, int64_t key);

/* The first position of the span at which a sorted field is at least `key`. */
uint32_t sql_table_lower_bound(const SqlTable *table, const SqlField *field, const SqlSpan *span,
                               int64_t key);

/* How many rows share a typical row's value: an estimate, at least 1. */
double sql_table_matches(const SqlTable *table, SqlField *field);
