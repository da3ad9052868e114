-- Counters as steps.

-- id, ts, dur, track_id, value, next_value and delta_value, from a table like `counter`. A value
-- lasts until its track's next row, and the last until the trace ends. Of a run of equal values
-- only the first two are rows, and the last if another value follows.
CREATE PERFETTO MACRO counter_leading_intervals(counter_table TableOrSubquery)
RETURNS TableOrSubquery AS (
  SELECT id, ts, dur, cast_int!(p0) AS track_id, value, next_value, delta_value
  FROM _steps((SELECT _readings(_rows.id, _rows.ts, _rows.value, _rows.track_id)
               FROM $counter_table AS _rows))
  LIMIT -1
);

-- The same, for the counters whose tracks meet a condition.
CREATE PERFETTO MACRO _steps_where(condition Expr) RETURNS TableOrSubquery AS
counter_leading_intervals!((
  SELECT c.id, c.ts, c.track_id, c.value
  FROM (SELECT id FROM counter_track WHERE $condition) t CROSS JOIN counter c ON c.track_id = t.id));
