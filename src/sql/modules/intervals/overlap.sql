-- Counts and unions of the intervals of one table.

INCLUDE PERFETTO MODULE intervals.intersect;

-- ts and value: how many intervals are open after each start or end. One of dur -1 never ends.
CREATE PERFETTO MACRO intervals_overlap_count(
  segments TableOrSubquery, ts_column ColumnName, dur_column ColumnName)
RETURNS TableOrSubquery AS (
  SELECT ts, value
  FROM _overlap_counts((SELECT _intervals(0, _rows.$ts_column, _rows.$dur_column)
                        FROM $segments AS _rows))
  LIMIT -1
);

-- ts, value and group_name: how many intervals of a group are open after each start or end.
CREATE PERFETTO MACRO intervals_overlap_count_by_group(
  segments TableOrSubquery, ts_column ColumnName, dur_column ColumnName, group_column ColumnName)
RETURNS TableOrSubquery AS (
  SELECT ts, value, p0 AS group_name
  FROM _overlap_counts((
    SELECT _intervals(0, _rows.$ts_column, _rows.$dur_column, _rows.$group_column)
    FROM $segments AS _rows))
  LIMIT -1
);

-- ts and dur of the union of intervals, with gaps of at most `gap` bridged.
CREATE PERFETTO MACRO interval_merge_overlapping(intervals TableOrSubquery, gap Expr)
RETURNS TableOrSubquery AS (
  SELECT ts, dur
  FROM _union((SELECT _intervals(0, _rows.ts, _rows.dur) FROM $intervals AS _rows), $gap)
  LIMIT -1
);

-- ts, dur and the partition columns of the union of intervals in each partition.
CREATE PERFETTO MACRO interval_merge_overlapping_partitioned(
  intervals TableOrSubquery, columns ColumnNameList)
RETURNS TableOrSubquery AS (
  SELECT ts, dur _partitions_out!($columns)
  FROM _union((SELECT _intervals(0, _rows.ts, _rows.dur _partitions_in!($columns))
               FROM $intervals AS _rows), 0) AS _sweep
  LIMIT -1
);
