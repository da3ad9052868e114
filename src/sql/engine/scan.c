/* Turns conditions into bounds on keys, finds the fewest candidate rows, and tests them in batches.
 */
#include "sql/engine/scan.h"

#include <math.h>

#include "sql/engine/module.h"
#include "sql/parse/alike.h"

/* Fewer candidates than this are tested sooner than looked up. */
enum { FEW_ROWS = 16 };

void sql_scan_reset(SqlScan *scan, bool backward)
{
    scan->bounds.count = 0;
    scan->list.count = 0;
    scan->matched = NULL;
    scan->is_empty = scan->is_listed = false;
    scan->backward = backward;
}

void sql_scan_free(SqlScan *scan)
{
    column_free(&scan->bounds);
    column_free(&scan->list);
    column_free(&scan->keys);
    sql_pattern_free(&scan->pattern);
}

/* ---- Conditions ---- */

/* Reading a value as another type changes it, and the statement may use it again. */
static sqlite3_value *copy_value(sqlite3_value *value)
{
    sqlite3_value *copy = sqlite3_value_dup(value);
    if (!copy)
        exhausted("out of memory");
    return copy;
}

/* Where a value lies among the integers: the least that is not below it, and the greatest that is
 * not above it. A value beyond all integers lacks one of them. */
typedef struct {
    int64_t ceiling, floor;
    bool has_ceiling, has_floor;
} Rounding;

static Rounding round_to_integers(sqlite3_value *value, bool has_affinity)
{
    if (sqlite3_value_type(value) == SQLITE_INTEGER) {
        const int64_t integer = sqlite3_value_int64(value);
        return (Rounding){ integer, integer, true, true };
    }
    /* Text is above all numbers, unless affinity makes it one. */
    sqlite3_value *copy = copy_value(value);
    const int type = has_affinity ? sqlite3_value_numeric_type(copy) : sqlite3_value_type(copy);
    const double real = type == SQLITE_FLOAT ? sqlite3_value_double(copy) : INFINITY;
    const Rounding rounding = type == SQLITE_INTEGER
                                  ? round_to_integers(copy, has_affinity)
                                  : (Rounding){ round_to_int(ceil(real)), round_to_int(floor(real)),
                                                real < 0x1p63, real >= -0x1p63 };
    sqlite3_value_free(copy);
    return rounding;
}

static bool narrow_integers(SqlBound *bound, int op, Rounding rounding)
{
    switch (op) {
    case SQLITE_INDEX_CONSTRAINT_GT:
        if (rounding.has_floor && rounding.floor < INT64_MAX)
            bound->low = MAX(bound->low, rounding.floor + 1);
        return rounding.floor < INT64_MAX;
    case SQLITE_INDEX_CONSTRAINT_GE:
        bound->low = MAX(bound->low, rounding.ceiling);
        return rounding.has_ceiling;
    case SQLITE_INDEX_CONSTRAINT_LT:
        if (rounding.has_ceiling && rounding.ceiling > INT64_MIN)
            bound->high = MIN(bound->high, rounding.ceiling - 1);
        return rounding.ceiling > INT64_MIN;
    case SQLITE_INDEX_CONSTRAINT_LE:
        bound->high = MIN(bound->high, rounding.floor);
        return rounding.has_floor;
    default:
        bound->low = MAX(bound->low, rounding.ceiling);
        bound->high = MIN(bound->high, rounding.floor);
        return rounding.has_ceiling && rounding.has_floor;
    }
}

/* The key that a column which is not exact has where it equals `value`. */
static int64_t equal_key(const SqlTable *table, const SqlField *field, sqlite3_value *value)
{
    if (field->column->type == SQL_TEXT)
        return sql_table_text_key(table, field, sql_text_in(value));
    return sql_real_key(sqlite3_value_double(value));
}

/* False if no row can be left. */
static bool narrow(const SqlTable *table, SqlBound *bound, int op, sqlite3_value *value)
{
    if (sqlite3_value_type(value) == SQLITE_NULL)
        return false;
    Rounding rounding = { .has_ceiling = true, .has_floor = true };
    const SqlColumn *column = bound->field->column;
    if (sql_column_is_exact(column))
        rounding = round_to_integers(value, !(column->flags & SQL_NO_AFFINITY));
    else
        rounding.ceiling = rounding.floor = equal_key(table, bound->field, value);
    return narrow_integers(bound, op, rounding) && bound->low <= bound->high;
}

static SqlBound any_value(SqlField *field)
{
    return (SqlBound){ field, SQL_NO_KEY + 1, INT64_MAX };
}

static SqlBound *bound_on(SqlScan *scan, SqlField *field)
{
    for (size_t i = 0; i < scan->bounds.count; i++)
        if (scan->bounds.at[i].field == field)
            return &scan->bounds.at[i];
    column_push(&scan->bounds, any_value(field));
    return column_last(&scan->bounds);
}

static void find_alike_keys(SqlScan *scan, SqlField *field, sqlite3_value *value)
{
    scan->keys.count = 0;
    if (sqlite3_value_type(value) == SQLITE_NULL)
        return;
    sqlite3_value *copy = copy_value(value);
    sql_alike_keys(scan->table, field, sql_text_in(copy), &scan->keys);
    sqlite3_value_free(copy);
}

static void list_span(SqlScan *scan, SqlSpan span)
{
    for (uint32_t at = span.at; at < span.end; at++)
        column_push(&scan->list, sql_span_row(&span, at));
}

static void list_keys(SqlScan *scan, SqlField *field)
{
    for (size_t i = 0; i < scan->keys.count; i++)
        list_span(scan, sql_table_find(scan->table, field, scan->keys.at[i]));
}

void sql_scan_require_alike(SqlScan *scan, SqlField *field, sqlite3_value *value)
{
    find_alike_keys(scan, field, value);
    if (scan->keys.count == 1) {
        SqlBound *bound = bound_on(scan, field);
        const int64_t key = scan->keys.at[0];
        narrow_integers(bound, SQLITE_INDEX_CONSTRAINT_EQ, (Rounding){ key, key, true, true });
        scan->is_empty |= bound->low > bound->high;
    } else if (!scan->is_listed) {
        scan->is_listed = true;
        list_keys(scan, field);
    }
}

void sql_scan_require(SqlScan *scan, SqlField *field, int op, sqlite3_value *value)
{
    if (op == SQLITE_INDEX_CONSTRAINT_LIKE || op == SQLITE_INDEX_CONSTRAINT_GLOB) {
        scan->matched = field;
        sql_pattern_set(&scan->pattern, scan->connection, scan->table->data->trace,
                        op == SQLITE_INDEX_CONSTRAINT_GLOB, value);
    } else if (field->column->type == SQL_TEXT && sqlite3_value_type(value) != SQLITE_TEXT) {
        sql_scan_require_alike(scan, field, value);
    } else {
        scan->is_empty |= !narrow(scan->table, bound_on(scan, field), op, value);
    }
}

int64_t sql_scan_select(SqlScan *scan, SqlField *field, sqlite3_value *value)
{
    SqlBound bound = any_value(field);
    scan->is_listed = true;
    scan->list.count = 0;
    if (narrow(scan->table, &bound, SQLITE_INDEX_CONSTRAINT_EQ, value))
        scan->table->schema->select(scan->table, bound.low, &scan->list);
    return bound.low;
}

/* ---- Candidates ---- */

static SqlSpan all_rows(SqlTable *table)
{
    table->reach.positions = table->row_count;
    return (SqlSpan){ .end = table->row_count, .reach = &table->reach };
}

static void clip_span(const SqlTable *table, SqlSpan *span, const SqlBound *bound)
{
    span->at = sql_table_lower_bound(table, bound->field, span, bound->low);
    if (bound->high < INT64_MAX)
        span->end = sql_table_lower_bound(table, bound->field, span, bound->high + 1);
}

static SqlSpan clipped(const SqlScan *scan, SqlSpan span)
{
    for (size_t i = 0; i < scan->bounds.count; i++)
        if (sql_field_is_sorted(scan->bounds.at[i].field))
            clip_span(scan->table, &span, &scan->bounds.at[i]);
    return span;
}

void sql_scan_list_equal(SqlScan *scan, SqlField *field, sqlite3_value *value)
{
    if (field->column->type == SQL_TEXT) {
        find_alike_keys(scan, field, value);
        list_keys(scan, field);
        return;
    }
    SqlBound bound = any_value(field);
    if (!narrow(scan->table, &bound, SQLITE_INDEX_CONSTRAINT_EQ, value))
        return;
    SqlSpan span = all_rows(scan->table);
    if (sql_field_is_sorted(field))
        clip_span(scan->table, &span, &bound);
    else
        span = sql_table_find(scan->table, field, bound.low);
    list_span(scan, span);
}

static int compare_rows(const void *left, const void *right)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static SqlSpan listed_rows(IdColumn *list)
{
    if (list->count > 1)
        qsort(list->at, list->count, sizeof *list->at, compare_rows);
    uint32_t count = 0;
    for (size_t i = 0; i < list->count; i++)
        if (count == 0 || list->at[i] != list->at[count - 1])
            list->at[count++] = list->at[i];
    return (SqlSpan){ .rows = list->at, .end = count };
}

/* One plain pass is cheaper than building an index, so a column gets one when it is tested again.
 */
static SqlSpan fewest_rows(SqlScan *scan)
{
    SqlSpan best = clipped(scan, all_rows(scan->table));
    for (size_t i = 0; i < scan->bounds.count && best.end - best.at > FEW_ROWS; i++) {
        const SqlBound *bound = &scan->bounds.at[i];
        if (bound->low != bound->high || sql_field_is_sorted(bound->field))
            continue;
        if (bound->field->was_tested) {
            const SqlSpan span =
                clipped(scan, sql_table_find(scan->table, bound->field, bound->low));
            if (span.end - span.at < best.end - best.at)
                best = span;
        }
        bound->field->was_tested = true;
    }
    return best;
}

typedef struct {
    const SqlScan *scan;
    const SqlField *field;
} EndSource;

static int64_t end_at(const void *context, uint32_t position)
{
    const EndSource *source = context;
    const uint32_t row = sql_span_row(&source->scan->span, position);
    const SqlTable *table = source->scan->table;
    return sql_table_has_row(table, row) ? sql_table_key(table, source->field, row) : SQL_NO_KEY;
}

/* Keeps span.reach only if some bound can use it. */
static void prepare_reach(SqlScan *scan)
{
    Reach *reach = scan->span.reach;
    scan->span.reach = NULL;
    if (!reach || scan->backward || scan->span.end - scan->span.at <= FEW_ROWS)
        return;
    for (size_t i = 0; i < scan->bounds.count; i++) {
        const SqlBound *bound = &scan->bounds.at[i];
        if (!(bound->field->column->flags & SQL_END) || bound->low == SQL_NO_KEY + 1)
            continue;
        if (!reach->tree.count)
            reach_build(reach, end_at, &(EndSource){ scan, bound->field });
        scan->span.reach = reach;
        scan->earliest_end = bound->low;
    }
}

void sql_scan_start(SqlScan *scan)
{
    if (scan->is_empty)
        scan->span = (SqlSpan){ 0 };
    else
        scan->span = scan->is_listed ? listed_rows(&scan->list) : fewest_rows(scan);
    prepare_reach(scan);
}

/* ---- Testing ---- */

static size_t take_candidates(SqlScan *scan, uint32_t *rows)
{
    SqlSpan *span = &scan->span;
    uint32_t most = SQL_BATCH;
    if (span->reach) {
        const uint32_t next = reach_next(span->reach, span->at, scan->earliest_end);
        span->at = MIN(next, span->end);
        most = REACH_BLOCK - span->at % REACH_BLOCK;
    }
    const uint32_t count = MIN(most, span->end - span->at);
    if (scan->backward) {
        for (uint32_t i = 0; i < count; i++)
            rows[i] = sql_span_row(span, --span->end);
        return count;
    }
    const SqlSpan from = *span;
    for (uint32_t i = 0; i < count; i++)
        rows[i] = sql_span_row(&from, from.at + i);
    span->at += count;
    return count;
}

static size_t keep_existing(const SqlTable *table, uint32_t *rows, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        rows[kept] = rows[i];
        kept += sql_table_has_row(table, rows[i]);
    }
    return kept;
}

static size_t keep_within(const SqlTable *table, SqlBound bound, uint32_t *rows, size_t count)
{
    const SqlField field = *bound.field;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t key = sql_table_key(table, &field, rows[i]);
        rows[kept] = rows[i];
        kept += (key >= bound.low) & (key <= bound.high);
    }
    return kept;
}

static size_t keep_matching(SqlScan *scan, uint32_t *rows, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t key = sql_table_key(scan->table, scan->matched, rows[i]);
        rows[kept] = rows[i];
        kept += key != SQL_NO_KEY && sql_pattern_matches(&scan->pattern, (StringId)key);
    }
    return kept;
}

size_t sql_scan_next(SqlScan *scan, uint32_t *rows)
{
    size_t count = 0;
    while (count == 0 && scan->span.at < scan->span.end) {
        count = take_candidates(scan, rows);
        if (scan->table->schema->keep)
            count = keep_existing(scan->table, rows, count);
        for (size_t i = 0; i < scan->bounds.count; i++)
            count = keep_within(scan->table, scan->bounds.at[i], rows, count);
        if (scan->matched)
            count = keep_matching(scan, rows, count);
    }
    return count;
}
