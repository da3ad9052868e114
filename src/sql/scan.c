/* Turns conditions into bounds on keys, finds the fewest candidate rows, and tests them in batches.
 */
#include "sql/scan.h"

#include <math.h>

/* Fewer candidates than this are tested sooner than looked up. */
enum { FEW_ROWS = 16 };

void sql_scan_reset(SqlScan *scan, bool backward)
{
    scan->bounds.count = 0;
    scan->list.count = 0;
    scan->has_pattern = scan->is_empty = scan->is_listed = false;
    scan->backward = backward;
}

void sql_scan_free(SqlScan *scan)
{
    column_free(&scan->bounds);
    column_free(&scan->list);
    column_free(&scan->pattern.verdicts);
    free(scan->pattern.pattern);
}

/* ---- Conditions ---- */

/* Where a value lies among the integers: the least that is not below it, and the greatest that is
 * not above it. A value beyond all integers lacks one of them. */
typedef struct {
    int64_t ceiling, floor;
    bool has_ceiling, has_floor;
} Place;

static Place place_among_integers(sqlite3_value *value)
{
    if (sqlite3_value_type(value) == SQLITE_INTEGER) {
        const int64_t integer = sqlite3_value_int64(value);
        return (Place){ integer, integer, true, true };
    }
    /* Text that looks like a number is compared as one; other text is above all numbers. */
    sqlite3_value *copy = sqlite3_value_dup(value);
    if (!copy)
        exhausted("out of memory");
    const int type = sqlite3_value_numeric_type(copy);
    const double real = type == SQLITE_FLOAT ? sqlite3_value_double(copy) : INFINITY;
    const Place place = type == SQLITE_INTEGER
                            ? place_among_integers(copy)
                            : (Place){ round_to_int(ceil(real)), round_to_int(floor(real)),
                                       real < 0x1p63, real >= -0x1p63 };
    sqlite3_value_free(copy);
    return place;
}

static bool narrow_integers(SqlBound *bound, int op, Place place)
{
    switch (op) {
    case SQLITE_INDEX_CONSTRAINT_GT:
        if (place.has_floor && place.floor < INT64_MAX)
            bound->low = MAX(bound->low, place.floor + 1);
        return place.floor < INT64_MAX;
    case SQLITE_INDEX_CONSTRAINT_GE:
        bound->low = MAX(bound->low, place.ceiling);
        return place.has_ceiling;
    case SQLITE_INDEX_CONSTRAINT_LT:
        if (place.has_ceiling && place.ceiling > INT64_MIN)
            bound->high = MIN(bound->high, place.ceiling - 1);
        return place.ceiling > INT64_MIN;
    case SQLITE_INDEX_CONSTRAINT_LE:
        bound->high = MIN(bound->high, place.floor);
        return place.has_floor;
    default:
        bound->low = MAX(bound->low, place.ceiling);
        bound->high = MIN(bound->high, place.floor);
        return place.has_ceiling && place.has_floor;
    }
}

/* The key that a text or real column has where it equals `value`. */
static int64_t equal_key(const SqlTable *table, const SqlField *field, sqlite3_value *value)
{
    /* Reading a value as another type changes it, and the statement may use it again. */
    const bool is_text = field->column->type == SQL_TEXT;
    const bool converts = !is_text || sqlite3_value_type(value) != SQLITE_TEXT;
    sqlite3_value *own = converts ? sqlite3_value_dup(value) : value;
    if (!own)
        exhausted("out of memory");
    int64_t key;
    if (is_text) {
        const char *text = (const char *)sqlite3_value_text(own);
        key = sql_table_text_key(table, field,
                                 (Text){ text ? text : "", (size_t)sqlite3_value_bytes(own) });
    } else {
        key = sql_real_key(sqlite3_value_double(own));
    }
    if (converts)
        sqlite3_value_free(own);
    return key;
}

/* False if no row can be left. */
static bool narrow(const SqlTable *table, SqlBound *bound, int op, sqlite3_value *value)
{
    if (sqlite3_value_type(value) == SQLITE_NULL)
        return false;
    Place place = { .has_ceiling = true, .has_floor = true };
    if (bound->field->column->type == SQL_INTEGER)
        place = place_among_integers(value);
    else
        place.ceiling = place.floor = equal_key(table, bound->field, value);
    return narrow_integers(bound, op, place) && bound->low <= bound->high;
}

static SqlBound any_value(SqlField *field)
{
    return (SqlBound){ field, SQL_NO_KEY + 1, INT64_MAX };
}

static void require_pattern(SqlScan *scan, const SqlField *field, bool is_glob, const char *text)
{
    SqlPattern *pattern = &scan->pattern;
    if (!pattern->pattern || pattern->is_glob != is_glob || strcmp(pattern->pattern, text) != 0) {
        free(pattern->pattern);
        pattern->pattern = alloc_string(text);
        column_free(&pattern->verdicts);
        column_resize(&pattern->verdicts, trace_string_count(scan->table->data->trace));
    }
    pattern->field = field;
    pattern->is_glob = is_glob;
    scan->has_pattern = true;
}

void sql_scan_require(SqlScan *scan, SqlField *field, int op, sqlite3_value *value)
{
    if (op == SQLITE_INDEX_CONSTRAINT_LIKE || op == SQLITE_INDEX_CONSTRAINT_GLOB) {
        const char *text = (const char *)sqlite3_value_text(value);
        scan->is_empty |= !text;
        if (text)
            require_pattern(scan, field, op == SQLITE_INDEX_CONSTRAINT_GLOB, text);
        return;
    }
    size_t i = 0;
    while (i < scan->bounds.count && scan->bounds.at[i].field != field)
        i++;
    if (i == scan->bounds.count)
        column_push(&scan->bounds, any_value(field));
    scan->is_empty |= !narrow(scan->table, &scan->bounds.at[i], op, value);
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
    SqlBound bound = any_value(field);
    if (!narrow(scan->table, &bound, SQLITE_INDEX_CONSTRAINT_EQ, value))
        return;
    SqlSpan span = all_rows(scan->table);
    if (sql_field_is_sorted(field))
        clip_span(scan->table, &span, &bound);
    else
        span = sql_table_find(scan->table, field, bound.low);
    for (uint32_t at = span.at; at < span.end; at++)
        column_push(&scan->list, sql_span_row(&span, at));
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

static size_t keep_matching(const SqlTable *table, SqlPattern *pattern, uint32_t *rows,
                            size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const int64_t key = sql_table_key(table, pattern->field, rows[i]);
        if (key == SQL_NO_KEY)
            continue;
        uint8_t *verdict = &pattern->verdicts.at[key];
        if (!*verdict) {
            const char *text = trace_string(table->data->trace, (StringId)key);
            const int differs = pattern->is_glob ? sqlite3_strglob(pattern->pattern, text)
                                                 : sqlite3_strlike(pattern->pattern, text, 0);
            *verdict = differs ? 1 : 2;
        }
        rows[kept] = rows[i];
        kept += *verdict - 1u;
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
        if (scan->has_pattern)
            count = keep_matching(scan->table, &scan->pattern, rows, count);
    }
    return count;
}
