-- How long apps took to show something, and to show everything.

INCLUDE PERFETTO MODULE android.frames.timeline;
INCLUDE PERFETTO MODULE android.startup.startups;

-- The time from each start until the app had drawn its first frame, and the first that ends after
-- it called reportFullyDrawn. What follows the package's next start belongs to that one.
CREATE PERFETTO TABLE android_startup_time_to_display(
  startup_id LONG, time_to_initial_display DURATION, time_to_full_display DURATION,
  ttid_frame_id LONG, ttfd_frame_id LONG, upid LONG
) AS
WITH start AS MATERIALIZED (
  SELECT startup_id, ts,
    lead(ts, 1, trace_end()) OVER (PARTITION BY package ORDER BY ts) AS next_ts,
    ifnull(upid, (SELECT max(p.upid) FROM process p
                  WHERE p.name = package AND ifnull(p.start_ts, ts) <= ts_end)) AS upid
  FROM android_startups LEFT JOIN android_startup_processes USING (startup_id)
), drawn AS MATERIALIZED (
  SELECT startup_id, frame_id, f.ts, f.ts + f.dur AS end_ts, d.ts + d.dur - s.ts AS elapsed
  FROM start s
  JOIN android_frames f ON f.upid = s.upid AND f.ts >= s.ts AND f.ts < next_ts
  JOIN slice d ON d.id = draw_frame_id AND d.dur >= 0
), reported AS MATERIALIZED (
  SELECT startup_id, min(r.ts) AS report_ts
  FROM thread_slice r JOIN start s ON r.upid = s.upid AND r.ts >= s.ts AND r.ts < next_ts
  WHERE r.name GLOB 'reportFullyDrawn*' AND is_main_thread
  GROUP BY startup_id
), initial AS (
  SELECT startup_id, min(ts), frame_id, elapsed FROM drawn GROUP BY startup_id
), complete AS (
  SELECT startup_id, min(ts), frame_id, elapsed
  FROM drawn JOIN reported USING (startup_id)
  WHERE end_ts > report_ts
  GROUP BY startup_id
)
SELECT startup_id, i.elapsed AS time_to_initial_display, c.elapsed AS time_to_full_display,
  i.frame_id AS ttid_frame_id, c.frame_id AS ttfd_frame_id, upid
FROM start LEFT JOIN initial i USING (startup_id) LEFT JOIN complete c USING (startup_id)
ORDER BY startup_id;
