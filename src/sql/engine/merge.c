/* Sums rows into a hash table, which is handed over and emptied whenever it is full. */
#include "sql/engine/merge.h"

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
        const uint32_t group = map_intern(&merge->groups, key, groups[i], merge->merged_of.count);
        if (group == merge->merged_of.count)
            column_push(&merge->merged_of, 0);
        groups[i] = group;
    }
}

/* A sum that would overflow starts another row, so that SQLite reports it as usual. `records` has a
 * bit for each TotalPart whose records do so too. */
static inline void add_row(SqlMerge *merge, unsigned records, uint32_t group, uint32_t row,
                           int64_t dur)
{
    const uint32_t place = merge->merged_of.at[group];
    int64_t *parts = place ? merge->merged.at[place - 1].parts : NULL;
    int64_t sum, least = dur, most = dur;
    if (parts) {
        least = MIN(parts[TOTAL_MIN], dur);
        most = MAX(parts[TOTAL_MAX], dur);
        const bool is_record = records && ((records >> TOTAL_MIN & 1 && dur < parts[TOTAL_MIN]) ||
                                           (records >> TOTAL_MAX & 1 && dur > parts[TOTAL_MAX]));
        if (!is_record && !__builtin_add_overflow(parts[TOTAL_SUM], dur, &sum)) {
            parts[TOTAL_ROWS]++;
            parts[TOTAL_SUM] = sum;
            parts[TOTAL_MIN] = least;
            parts[TOTAL_MAX] = most;
            return;
        }
    }
    const MergedRow first = {
        row, { [TOTAL_ROWS] = 1, [TOTAL_SUM] = dur, [TOTAL_MIN] = least, [TOTAL_MAX] = most }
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
        unsigned records = 0;
        for (size_t i = 0; i < table->fields.count; i++) {
            const SqlField *field = &table->fields.at[i];
            if (!(merge->key_fields >> i & 1))
                continue;
            if (field->column->flags & SQL_MERGED)
                records |= 1u << field->column->field;
            else
                split_groups(merge, table, field, rows, count, groups);
        }
        for (size_t i = 0; i < count; i++)
            add_row(merge, records, groups[i], rows[i],
                    sql_stored_key(&duration, STORED_INT64, rows[i]));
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
