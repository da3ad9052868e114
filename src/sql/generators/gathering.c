#include "sql/generators/gathering.h"

#include "base/alloc.h"
#include "base/sort.h"
#include "sql/engine/functions.h"
#include "sql/engine/module.h"

enum { ID, TS, THIRD, FIRST_PARTITION };

void gathering_release(void *pointer)
{
    Gathering *gathering = pointer;
    if (gathering->holders--)
        return;
    column_free(&gathering->rows);
    column_free(&gathering->values);
    map_free(&gathering->known);
    arena_free(&gathering->arena);
    free(gathering);
}

static SqlValue value_of(sqlite3_value *value)
{
    switch (sqlite3_value_type(value)) {
    case SQLITE_NULL: return sql_null();
    case SQLITE_INTEGER: return sql_integer(sqlite3_value_int64(value));
    case SQLITE_FLOAT: return sql_real(sqlite3_value_double(value));
    case SQLITE_TEXT: return sql_text(sql_text_in(value));
    default: return (SqlValue){ SQL_BLOB, .text = sql_text_in(value) };
    }
}

static bool is_number(const SqlValue *value)
{
    return value->type == SQL_INTEGER || value->type == SQL_REAL;
}

static long double number_of(const SqlValue *value)
{
    return value->type == SQL_REAL ? (long double)value->real : (long double)value->integer;
}

static int compare_values(const SqlValue *a, const SqlValue *b, size_t count)
{
    int order = 0;
    for (; !order && count--; a++, b++) {
        if (is_number(a) && is_number(b))
            order = (number_of(a) > number_of(b)) - (number_of(a) < number_of(b));
        else if (a->type != b->type || a->type == SQL_NULL)
            order = (int)a->type - (int)b->type;
        else if (!(order = memcmp(a->text.at, b->text.at, MIN(a->text.size, b->text.size))))
            order = (a->text.size > b->text.size) - (a->text.size < b->text.size);
    }
    return order;
}

/* A real that equals an integer has the same. */
static uint64_t hash_of(const SqlValue *value)
{
    if (value->type == SQL_REAL && (double)round_to_int(value->real) == value->real)
        return (uint64_t)round_to_int(value->real);
    if (is_number(value))
        return (uint64_t)value->integer;
    return value->type == SQL_NULL ? 0 : text_hash(value->text);
}

static const SqlValue *values_of(const Gathering *gathering, uint32_t partition)
{
    return gathering->width ? &gathering->values.at[partition * gathering->width] : NULL;
}

static uint32_t intern_partition(Gathering *gathering, sqlite3_value **given)
{
    SqlValue values[MAX_PARTITION_COLUMNS];
    const size_t width = gathering->width;
    uint64_t hash = 0;
    for (size_t i = 0; i < width; i++) {
        values[i] = value_of(given[i]);
        hash = hash * 0x9E3779B97F4A7C15 + hash_of(&values[i]);
    }
    for (uint32_t earlier = 0;; earlier++) {
        const uint32_t id =
            map_intern(&gathering->known, hash, earlier, gathering->partition_count);
        if (id == gathering->partition_count)
            break;
        if (!compare_values(values, values_of(gathering, id), width))
            return id;
    }
    for (size_t i = 0; i < width; i++) {
        if (values[i].type == SQL_TEXT || values[i].type == SQL_BLOB)
            values[i].text = arena_keep(&gathering->arena, values[i].text);
        column_push(&gathering->values, values[i]);
    }
    return (uint32_t)gathering->partition_count++;
}

/* The new row, which lacks its third value; or NULL. */
static GatheredRow *gather(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (count < FIRST_PARTITION || count > FIRST_PARTITION + MAX_PARTITION_COLUMNS) {
        sqlite3_result_error(context, "intervals can have at most 16 partition columns", -1);
        return NULL;
    }
    const int id_type = sqlite3_value_numeric_type(values[ID]);
    if (id_type != SQLITE_INTEGER && id_type != SQLITE_NULL) {
        sqlite3_result_error(context, "the id of an interval must be an integer", -1);
        return NULL;
    }
    Gathering **slot = (Gathering **)sqlite3_aggregate_context(context, sizeof(Gathering *));
    if (!slot)
        sqlite3_result_error_nomem(context);
    if (!slot || sql_any_is_null(2, values + TS))
        return NULL;
    Gathering *gathering = *slot = *slot ? *slot : ALLOC(Gathering, 1);
    gathering->width = (size_t)count - FIRST_PARTITION;
    const GatheredRow row = { id_type == SQLITE_NULL ? NO_NUMBER : sqlite3_value_int64(values[ID]),
                              sqlite3_value_int64(values[TS]),
                              .partition = intern_partition(gathering, values + FIRST_PARTITION) };
    column_push(&gathering->rows, row);
    return column_last(&gathering->rows);
}

static void gather_interval(sqlite3_context *context, int count, sqlite3_value **values)
{
    GatheredRow *row = gather(context, count, values);
    if (!row)
        return;
    const SqlData *data = sqlite3_user_data(context);
    const int64_t dur = sqlite3_value_int64(values[THIRD]);
    row->is_endless = dur < 0;
    row->end = dur < 0 ? MAX(row->ts, data->trace->facts.end) : saturating_add(row->ts, dur);
}

static void gather_reading(sqlite3_context *context, int count, sqlite3_value **values)
{
    GatheredRow *row = gather(context, count, values);
    if (row)
        row->value = sqlite3_value_double(values[THIRD]);
}

static int compare_partitions(const void *a, const void *b, void *gathering)
{
    return gathering_compare(gathering, *(const uint32_t *)a, gathering, *(const uint32_t *)b);
}

static void sort_by_partition(Gathering *gathering, unsigned jobs)
{
    IdColumn order = { 0 }, ranks = { 0 };
    for (uint32_t i = 0; i < gathering->partition_count; i++)
        column_push(&order, i);
    qsort_r(order.at, order.count, sizeof *order.at, compare_partitions, gathering);
    column_resize(&ranks, order.count);
    for (uint32_t i = 0; i < order.count; i++)
        ranks.at[order.at[i]] = i;
    GatheredRows *rows = &gathering->rows;
    for (size_t i = 0; i < rows->count; i++)
        rows->at[i].partition = ranks.at[rows->at[i].partition];
    SORT_BY(rows, i, rows->at[i].partition, jobs);

    __typeof__(gathering->values) sorted = { 0 };
    for (size_t i = 0; i < order.count; i++)
        column_append(&sorted, values_of(gathering, order.at[i]), gathering->width);
    column_free(&gathering->values);
    gathering->values = sorted;
    column_free(&order);
    column_free(&ranks);
}

static void finish(sqlite3_context *context, const char *aggregate)
{
    const unsigned jobs = ((const SqlData *)sqlite3_user_data(context))->jobs;
    Gathering **slot = (Gathering **)sqlite3_aggregate_context(context, 0);
    Gathering *gathering = slot && *slot ? *slot : ALLOC(Gathering, 1);
    SORT_BY(&gathering->rows, i, gathering->rows.at[i].ts, jobs);
    if (gathering->partition_count > 1)
        sort_by_partition(gathering, jobs);
    sqlite3_result_pointer(context, gathering, aggregate, gathering_release);
}

static void finish_intervals(sqlite3_context *context)
{
    finish(context, "_intervals");
}

static void finish_readings(sqlite3_context *context)
{
    finish(context, "_readings");
}

const SqlFunction sql_gathering_functions[] = {
    { "_intervals", -1, .run = gather_interval, .finish = finish_intervals },
    { "_readings", -1, .run = gather_reading, .finish = finish_readings },
    { 0 },
};

Gathering *gathering_in(Generation *generation, size_t argument, const char *aggregate)
{
    Gathering *gathering = sqlite3_value_pointer(generation->arguments[argument], aggregate);
    if (!gathering)
        fail(&generation->error, "the argument must be a result of %s", aggregate);
    return gathering;
}

int gathering_compare(const Gathering *a, uint32_t in_a, const Gathering *b, uint32_t in_b)
{
    return compare_values(values_of(a, in_a), values_of(b, in_b), MIN(a->width, b->width));
}

void gathering_generate(const Gathering *gathering, uint32_t partition, Generation *generation,
                        size_t first)
{
    generate_cells(generation, first, values_of(gathering, partition), gathering->width);
}

size_t gathered_partition_end(const GatheredRows *rows, size_t first)
{
    size_t end = first;
    BISECT(end, rows->count, rows->at[end].partition == rows->at[first].partition);
    return end;
}
