-- How late and how slow frames were, by their numbers.

INCLUDE PERFETTO MODULE android.frames.timeline;

-- How long after its deadline each frame ended; negative if before. A number's first actual and
-- first expected slice count, also SurfaceFlinger's. Without those a frame is due after one refresh.
CREATE PERFETTO TABLE android_frames_overrun(frame_id LONG, overrun DURATION) AS
WITH numbered AS (
  SELECT token, min(id) FILTER (WHERE kind = 'actual') AS actual_id,
    min(id) FILTER (WHERE kind = 'expected') AS expected_id
  FROM _frame_slices GROUP BY token
)
SELECT token AS frame_id, a.ts + a.dur - (e.ts + e.dur) AS overrun
FROM numbered JOIN slice a ON a.id = actual_id JOIN slice e ON e.id = expected_id
UNION ALL
SELECT frame_id, overrun FROM _drawn_frame WHERE actual_id IS NULL AND overrun NOT NULL
ORDER BY frame_id;

-- The time that the UI thread spent on each frame.
CREATE PERFETTO TABLE android_frames_ui_time(frame_id LONG, ui_time DURATION) AS
SELECT token AS frame_id, dur AS ui_time FROM _frame_slices WHERE kind = 'ui'
UNION ALL
SELECT frame_id, ui_time FROM _drawn_frame WHERE token IS NULL
ORDER BY frame_id;

-- Of the apps that drew a frame with the same number, the first.
CREATE PERFETTO TABLE _timed_frame AS
SELECT frame_id, late_start, ui_time, render_time, min(upid) AS upid
FROM _drawn_frame
WHERE late_start NOT NULL
GROUP BY frame_id;

-- How long after the expected time each frame began.
CREATE PERFETTO VIEW android_app_vsync_delay_per_frame(frame_id LONG, app_vsync_delay DURATION) AS
SELECT frame_id, late_start AS app_vsync_delay FROM _timed_frame;

-- Each frame's late start, its time on the UI and render threads, and the sum of the three.
CREATE PERFETTO VIEW android_cpu_time_per_frame(
  frame_id LONG, app_vsync_delay DURATION, do_frame_dur DURATION, draw_frame_dur DURATION,
  cpu_time DURATION
) AS
SELECT frame_id, late_start AS app_vsync_delay, ui_time AS do_frame_dur,
  render_time AS draw_frame_dur, late_start + ui_time + render_time AS cpu_time
FROM _timed_frame;

-- Each frame's times, with flags that are 1 or NULL: late, or above 20, 50 and 200 ms of cpu_time.
-- An unknown cpu_time is taken as 5 ms more than ui_time.
CREATE PERFETTO TABLE android_frame_stats(
  frame_id LONG, overrun DURATION, cpu_time DURATION, ui_time DURATION, was_jank BOOL,
  was_slow_frame BOOL, was_big_jank BOOL, was_huge_jank BOOL
) AS
SELECT *, nullif(overrun > 0, 0) AS was_jank, nullif(cpu_time > 20e6, 0) AS was_slow_frame,
  nullif(cpu_time > 50e6, 0) AS was_big_jank, nullif(cpu_time > 200e6, 0) AS was_huge_jank
FROM (
  SELECT frame_id, overrun, ifnull(cpu_time, ui_time + time_from_ms(5)) AS cpu_time, ui_time
  FROM android_frames_overrun
  JOIN android_frames_ui_time USING (frame_id)
  LEFT JOIN android_cpu_time_per_frame USING (frame_id))
ORDER BY frame_id;
