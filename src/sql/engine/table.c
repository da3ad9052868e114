/* Cells, keys and indexes of an open table. */
#include "sql/engine/table.h"

#include "base/sort.h"

enum { ESTIMATE_SAMPLES = 512 };

SqlTable *sql_table_new(const SqlSchema *schema, SqlData *data)
{
    SqlTable *table = ALLOC(SqlTable, 1);
    table->schema = schema;
    table->data = data;
    for (size_t i = 0; sql_schema_column(schema, i); i++)
        column_push(&table->fields, (SqlField){ .column = sql_schema_column(schema, i) });
    return table;
}

void sql_table_free(SqlTable *table)
{
    sql_table_close(table);
    column_free(&table->fields);
    free(table);
}

static const Column *source_column(const SqlTable *table, size_t offset)
{
    return (const Column *)(const void *)((const char *)table->data->trace + offset);
}

void sql_table_open(SqlTable *table)
{
    const SqlSchema *schema = table->schema;
    if (table->is_open && !table->cursors && schema->is_stale && schema->is_stale(table->data))
        sql_table_close(table);
    if (table->is_open)
        return;
    table->is_open = true;
    table->row_count = (uint32_t)(schema->open ? schema->open(table->data, schema)
                                               : source_column(table, schema->source)->count);
    for (size_t i = 0; i < table->fields.count; i++) {
        SqlField *field = &table->fields.at[i];
        const SqlColumn *column = field->column;
        if (column->stride && source_column(table, column->source)->count)
            field->values = (const char *)source_column(table, column->source)->at + column->field;
        if (!column->via && (field->values || column->storage == STORED_ROW))
            field->direct = column->storage;
    }
}

void sql_table_close(SqlTable *table)
{
    for (size_t i = 0; i < table->fields.count; i++) {
        SqlField *field = &table->fields.at[i];
        if (field->index) {
            column_free(&field->index->keys);
            column_free(&field->index->first);
            column_free(&field->index->rows);
            column_free(&field->index->likenesses);
            column_free(&field->index->by_likeness);
            reach_free(&field->index->reach);
            free(field->index);
        }
        *field = (SqlField){ .column = field->column };
    }
    reach_free(&table->reach);
    table->is_open = false;
}

SqlField *sql_table_field(const SqlTable *table, const char *name)
{
    for (size_t i = 0; i < table->fields.count; i++)
        if (strcmp(table->fields.at[i].column->name, name) == 0)
            return &table->fields.at[i];
    return NULL;
}

SqlValue sql_table_value(const SqlTable *table, const SqlField *field, uint32_t row)
{
    const SqlColumn *column = field->column;
    if (column->storage) {
        const int64_t key = sql_table_key(table, field, row);
        if (key == SQL_NO_KEY)
            return sql_null();
        return column->storage == STORED_STRING
                   ? sql_text(trace_text(table->data->trace, (StringId)key))
                   : sql_integer(key);
    }
    if (column->via)
        row = column->via(table->data, row);
    if (row == NO_ID || !column->compute)
        return sql_null();
    return column->compute(&(SqlCell){ table->data, table->data->trace, column, row });
}

int64_t sql_table_text_key(const SqlTable *table, const SqlField *field, Text text)
{
    if (field->column->storage != STORED_STRING)
        return (int64_t)(text_hash(text) >> 1);
    const StringId id = sql_data_find_string(table->data, text);
    return id == NO_ID ? SQL_NO_KEY : id;
}

int64_t sql_table_computed_key(const SqlTable *table, const SqlField *field, uint32_t row)
{
    const SqlColumn *column = field->column;
    if (column->storage) {
        if (column->via)
            row = column->via(table->data, row);
        const bool stored = row != NO_ID && (field->values || column->storage == STORED_ROW);
        return stored ? sql_stored_key(field, column->storage, row) : SQL_NO_KEY;
    }
    const SqlValue value = sql_table_value(table, field, row);
    switch (value.type) {
    case SQL_INTEGER:
        return sql_column_is_exact(column) ? value.integer : sql_real_key((double)value.integer);
    case SQL_REAL: return sql_real_key(value.real);
    case SQL_TEXT: return sql_table_text_key(table, field, value.text);
    default: return SQL_NO_KEY;
    }
}

static SqlIndex *build_index(const SqlTable *table, const SqlField *field)
{
    IntColumn keys = { 0 };
    IdColumn rows = { 0 };
    for (uint32_t row = 0; row < table->row_count; row++) {
        const int64_t key =
            sql_table_has_row(table, row) ? sql_table_key(table, field, row) : SQL_NO_KEY;
        if (key != SQL_NO_KEY) {
            column_push(&keys, key);
            column_push(&rows, row);
        }
    }
    SqlIndex *index = ALLOC(SqlIndex, 1);
    index->rows = sort_order(keys.at, keys.count, table->data->jobs);
    for (uint32_t i = 0; i < keys.count; i++) {
        const int64_t key = keys.at[index->rows.at[i]];
        if (i == 0 || key != *column_last(&index->keys)) {
            column_push(&index->keys, key);
            column_push(&index->first, i);
        }
        index->rows.at[i] = rows.at[index->rows.at[i]];
    }
    column_push(&index->first, (uint32_t)keys.count);
    column_free(&keys);
    column_free(&rows);
    return index;
}

SqlIndex *sql_table_index(SqlTable *table, SqlField *field)
{
    if (!field->index)
        field->index = build_index(table, field);
    return field->index;
}

SqlSpan sql_table_find(SqlTable *table, SqlField *field, int64_t key)
{
    SqlIndex *index = sql_table_index(table, field);
    const size_t at = sort_lower_bound(index->keys.at, 0, index->keys.count, key);
    if (at == index->keys.count || index->keys.at[at] != key)
        return (SqlSpan){ 0 };
    index->reach.positions = (uint32_t)index->rows.count;
    return (SqlSpan){ index->rows.at, index->first.at[at], index->first.at[at + 1], &index->reach };
}

uint32_t sql_table_lower_bound(const SqlTable *table, const SqlField *field, const SqlSpan *span,
                               int64_t key)
{
    uint32_t low = span->at, high = span->end;
    if (field->direct == STORED_ROW && !span->rows)
        return key < low ? low : key > high ? high : (uint32_t)key;
    BISECT(low, high, sql_table_key(table, field, sql_span_row(span, low)) < key);
    return low;
}

/* From the chance that two rows, out of some that are spread over the table, are equal. */
double sql_table_matches(const SqlTable *table, SqlField *field)
{
    if (field->matches > 0)
        return field->matches;
    const uint32_t samples = MIN(table->row_count, (uint32_t)ESTIMATE_SAMPLES);
    Map counts = { 0 };
    double pairs = 0;
    for (uint32_t i = 0; i < samples; i++) {
        const uint32_t row = (uint32_t)((uint64_t)i * table->row_count / samples);
        const int64_t key =
            sql_table_has_row(table, row) ? sql_table_key(table, field, row) : SQL_NO_KEY;
        if (key == SQL_NO_KEY)
            continue;
        const uint32_t earlier = map_get(&counts, (uint64_t)key, 0);
        map_put(&counts, (uint64_t)key, 0, earlier == NO_ID ? 1 : earlier + 1);
        pairs += earlier == NO_ID ? 0 : earlier;
    }
    map_free(&counts);
    field->matches = 1 + (pairs > 0 ? 2 * pairs / samples / samples * table->row_count : 0);
    return field->matches;
}
