-- The time that intervals share. An interval is [ts, ts + dur); one of dur 0 meets those that hold
-- its time, and one of dur -1 lasts until the trace ends. _interval_intersect,
-- _interval_intersect_single and _interval_intersect_with_col_names are for everyone's use.

INCLUDE PERFETTO MODULE intervals.partitions;

-- A table's intervals, as the argument of a sweep.
CREATE PERFETTO MACRO _gathered(t TableOrSubquery, columns ColumnNameList) RETURNS Expr AS
(SELECT _intervals(_rows.id, _rows.ts, _rows.dur _partitions_in!($columns)) FROM $t AS _rows);

-- The second of two arguments.
CREATE PERFETTO MACRO _second(x Expr, y Expr) RETURNS Expr AS $y;

-- ts, dur, id_0, id_1, ... and the partition columns, for each choice of one row from every table
-- that share time and partition. The tables need id, ts and dur.
CREATE PERFETTO MACRO _interval_intersect(tables TableNameList, columns ColumnNameList)
RETURNS TableOrSubquery AS (
  SELECT ts, dur,
    __intrinsic_token_apply!(_second, $tables, (
      id_0, id_1, id_2, id_3, id_4, id_5, id_6, id_7,
      id_8, id_9, id_10, id_11, id_12, id_13, id_14, id_15))
    _partitions_out!($columns)
  FROM _intersection(__intrinsic_token_apply!(_gathered, $tables, (
    $columns, $columns, $columns, $columns, $columns, $columns, $columns, $columns,
    $columns, $columns, $columns, $columns, $columns, $columns, $columns, $columns,
    $columns)))  -- The 17th is refused, not left out.
    AS _sweep
  LIMIT -1
);

-- id, ts and dur of a table's intervals, cut to one stretch of time.
CREATE PERFETTO MACRO _interval_intersect_single(ts Expr, dur Expr, t TableOrSubquery)
RETURNS TableOrSubquery AS (
  SELECT id_0 AS id, ts, dur
  FROM _interval_intersect!(($t, (SELECT 0 AS id, $ts AS ts, $dur AS dur)), ())
);

-- As _interval_intersect, for two tables whose id, ts and dur have other names.
CREATE PERFETTO MACRO _interval_intersect_with_col_names(
  a TableOrSubquery, a_id ColumnName, a_ts ColumnName, a_dur ColumnName,
  b TableOrSubquery, b_id ColumnName, b_ts ColumnName, b_dur ColumnName, columns ColumnNameList)
RETURNS TableOrSubquery AS _interval_intersect!(
  ((SELECT _rows.$a_id AS id, _rows.$a_ts AS ts, _rows.$a_dur AS dur _partitions_in!($columns)
    FROM $a AS _rows),
   (SELECT _rows.$b_id AS id, _rows.$b_ts AS ts, _rows.$b_dur AS dur _partitions_in!($columns)
    FROM $b AS _rows)),
  $columns);

-- ts, dur, group_id, id and interval_ends_at_ts: a table cut at each of its starts and ends. Each
-- piece has a number, and a row for every interval that covers it or that ends where it begins.
CREATE PERFETTO MACRO interval_self_intersect(intervals TableOrSubquery)
RETURNS TableOrSubquery AS (SELECT * FROM _cuts(_gathered!($intervals, ())) LIMIT -1);
