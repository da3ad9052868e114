-- How ready Android was to kill each process.

INCLUDE PERFETTO MODULE counters.intervals;
INCLUDE PERFETTO MODULE intervals.intersect;

-- The class of an oom_score_adj, from system to cached.
CREATE PERFETTO FUNCTION android_oom_adj_score_to_bucket_name(oom_score LONG) RETURNS STRING AS
SELECT CASE
  WHEN $oom_score < 0 THEN 'system'
  WHEN $oom_score < 100 THEN 'foreground'
  WHEN $oom_score < 200 THEN 'bfgs'
  WHEN $oom_score = 200 THEN 'foreground_service'
  WHEN $oom_score < 250 THEN 'job'
  WHEN $oom_score < 900 THEN 'background'
  WHEN $oom_score NOT NULL THEN 'cached'
END;

-- Each process's score, as steps.
CREATE PERFETTO TABLE _oom_score(id LONG, ts TIMESTAMP, dur DURATION, score LONG, upid LONG) AS
SELECT s.id, ts, dur, cast_int!(value) AS score, upid
FROM _steps_where!(name = 'oom_score_adj') s JOIN process_counter_track t ON t.id = s.track_id;

-- Each process's oom_score_adj as steps, with the system's last update of scores before each.
CREATE PERFETTO TABLE android_oom_adj_intervals(
  ts TIMESTAMP, dur DURATION, score LONG, bucket STRING, upid LONG, process_name STRING,
  oom_adj_id LONG, oom_adj_ts TIMESTAMP, oom_adj_dur DURATION, oom_adj_track_id LONG,
  oom_adj_thread_name STRING, oom_adj_reason STRING, oom_adj_trigger STRING
) AS
WITH in_force AS (
  SELECT id, ts + 1 AS ts, lead(ts, 1, trace_end()) OVER (ORDER BY id) - ts AS dur
  FROM thread_slice
  WHERE name GLOB 'updateOomAdj_*' AND process_name = 'system_server'
), cause AS (
  SELECT id_0 AS id, max(id_1) AS update_id
  FROM _interval_intersect!(((SELECT id, ts, 0 AS dur FROM _oom_score), in_force), ())
  GROUP BY id_0
)
SELECT s.ts, s.dur, score, android_oom_adj_score_to_bucket_name(score) AS bucket, s.upid,
  p.name AS process_name, u.id AS oom_adj_id, u.ts AS oom_adj_ts, u.dur AS oom_adj_dur,
  u.track_id AS oom_adj_track_id, u.thread_name AS oom_adj_thread_name,
  str_split(u.name, '_', 1) AS oom_adj_reason, around.name AS oom_adj_trigger
FROM _oom_score s
LEFT JOIN cause USING (id)
LEFT JOIN process p ON p.upid = s.upid
LEFT JOIN thread_slice u ON u.id = update_id
LEFT JOIN slice around ON around.id = u.parent_id;
