/* Merges the rows of a scan that agree in some columns, so that SQLite, which spends tens of
 * nanoseconds on a row and sorts them all for GROUP BY, sees one row for each. totals.h decides
 * when that gives the same answer. */
#pragma once

#include "sql/engine/scan.h"

typedef struct {
    uint32_t row; /* the first of them */
    int64_t parts[TOTAL_PART_COUNT];
} MergedRow;

/* A zeroed merge is ready for sql_merge_reset. */
typedef struct {
    uint64_t key_fields; /* a bit for each */
    Map groups;          /* (key, the group by the earlier fields) */
    IdColumn merged_of;  /* by group: its row in `merged`, plus 1 */
    COLUMN(MergedRow) merged;
    size_t given;             /* rows of `merged` */
    const MergedRow *current; /* those of the latest batch */
} SqlMerge;

/* With the bit of a table's least or greatest `dur` in `key_fields`, a row that sets a record of
 * that kind begins a merged row. SQLite then takes the columns beside a min() or max() from the
 * first of the rows that tie, as it does without merging. */
void sql_merge_reset(SqlMerge *merge, uint64_t key_fields);
void sql_merge_free(SqlMerge *merge);

/* As sql_scan_next, for a table that has `dur`. Rows that agree may still come as several. */
size_t sql_merge_next(SqlMerge *merge, SqlScan *scan, uint32_t *rows);
