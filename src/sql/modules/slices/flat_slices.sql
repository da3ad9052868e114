-- Threads without their nesting. _slice_flattened is for everyone's use.

-- The stretches in which each slice was the innermost of its thread's track. Instants cut nothing,
-- and a slice that had not ended lasts until the trace does.
CREATE PERFETTO TABLE _slice_flattened(
  slice_id JOINID(slice.id), ts TIMESTAMP, dur DURATION, depth LONG, name STRING,
  root_id JOINID(slice.id), track_id LONG, utid LONG, tid LONG, thread_name STRING, upid LONG,
  pid LONG, process_name STRING
) AS
WITH span AS MATERIALIZED (
  SELECT id, parent_id, ts, iif(dur < 0, trace_end(), ts + dur) AS end_ts,
    last_non_null(iif(parent_id IS NULL, id, NULL))
      OVER (PARTITION BY track_id ORDER BY ts, depth ROWS UNBOUNDED PRECEDING) AS root_id
  FROM thread_slice
  WHERE dur != 0
), pause AS (
  -- A slice is innermost between its children, and its own ends count as two of no length.
  SELECT parent_id AS id, root_id, ts, end_ts FROM span WHERE parent_id NOT NULL
  UNION ALL SELECT id, root_id, ts, ts FROM span
  UNION ALL SELECT id, root_id, end_ts, end_ts FROM span
), stretch AS (
  SELECT id, root_id, end_ts AS ts,
    lead(ts) OVER (PARTITION BY id ORDER BY ts, end_ts) - end_ts AS dur
  FROM pause
)
SELECT id AS slice_id, f.ts, f.dur, depth, name, root_id, track_id, utid, tid, thread_name, upid,
  pid, process_name
FROM stretch f CROSS JOIN thread_slice USING (id)
WHERE f.dur > 0
ORDER BY f.ts, id;
