/* Sums rows into a hash table, which is handed over and emptied whenever it is full. */
#include "sql/merge.h"

enum { MOST_ROWS = 1 << 16 };

void sql_merge_reset(SqlMerge *merge, uint64_t key_fields)
{
    map_free(&merge->groups);
    merge->key_fields = key_fields;
    merge->merged_of.count = merge->merged.count = merge->given = 0;
    column_push(&merge->merged_of, 0);
}

void sql_merge_free(SqlMerge *merge)
{
    map_free(&merge->groups);
    column_free(&merge->merged_of);
    column_free(&merge->merged);
}

static void split_groups(SqlMerge *merge, const SqlTable *table, const SqlField *field,
                         const uint32_t *rows, size_t count, uint32_t *groups)
{
    for (size_t i = 0; i < count; i++) {
        const uint64_t key = (uint64_t)sql_table_key(table, field, rows[i]);
        uint32_t group = map_get(&merge->groups, key, groups[i]);
        if (group == NO_ID) {
            group = (uint32_t)merge->merged_of.count;
            column_push(&merge->merged_of, 0);
            map_put(&merge->groups, key, groups[i], group);
        }
        groups[i] = group;
    }
}

/* A sum that would overflow starts another row, so that SQLite reports it as usual. */
static inline void add_row(SqlMerge *merge, uint32_t group, uint32_t row, int64_t dur)
{
    const uint32_t place = merge->merged_of.at[group];
    int64_t *parts = place ? merge->merged.at[place - 1].parts : NULL;
    int64_t sum;
    if (parts && !__builtin_add_overflow(parts[TOTAL_SUM], dur, &sum)) {
        parts[TOTAL_ROWS]++;
        parts[TOTAL_SUM] = sum;
        parts[TOTAL_MIN] = MIN(parts[TOTAL_MIN], dur);
        parts[TOTAL_MAX] = MAX(parts[TOTAL_MAX], dur);
        return;
    }
    const MergedRow first = {
        row, { [TOTAL_ROWS] = 1, [TOTAL_SUM] = dur, [TOTAL_MIN] = dur, [TOTAL_MAX] = dur }
    };
    column_push(&merge->merged, first);
    merge->merged_of.at[group] = (uint32_t)merge->merged.count;
}

static void fill(SqlMerge *merge, SqlScan *scan, uint32_t *rows)
{
    const SqlTable *table = scan->table;
    const SqlField duration = *sql_table_field(table, "dur");
    sql_merge_reset(merge, merge->key_fields);
    for (size_t count; merge->merged.count < MOST_ROWS && (count = sql_scan_next(scan, rows));) {
        uint32_t groups[SQL_BATCH] = { 0 };
        for (size_t field = 0; field < table->fields.count; field++)
            if (merge->key_fields >> field & 1)
                split_groups(merge, table, &table->fields.at[field], rows, count, groups);
        for (size_t i = 0; i < count; i++)
            add_row(merge, groups[i], rows[i], sql_stored_key(&duration, STORED_INT64, rows[i]));
    }
}

size_t sql_merge_next(SqlMerge *merge, SqlScan *scan, uint32_t *rows)
{
    if (merge->given == merge->merged.count)
        fill(merge, scan, rows);
    const size_t count = MIN(merge->merged.count - merge->given, (size_t)SQL_BATCH);
    merge->current = count ? &merge->merged.at[merge->given] : NULL;
    for (size_t i = 0; i < count; i++)
        rows[i] = merge->merged.at[merge->given++].row;
    return count;
}
