-- The frames that have slices on an app's UI and render threads. Those that only the frame timeline
-- has, which `report frames` lists too, are in actual_frame_timeline_slice.

-- The frames that a UI thread prepared and a render thread drew. In a system that gives frames no
-- numbers they are counted from 1.
CREATE PERFETTO TABLE _drawn_frame AS
SELECT cast_int!(ifnull(token, row_number() OVER (ORDER BY ts, ui_id))) AS frame_id, *
FROM _frames
WHERE ui_id NOT NULL AND render_id NOT NULL
  AND (token NOT NULL OR NOT EXISTS (SELECT 1 FROM _frame_slices))
ORDER BY frame_id, upid;

-- The slices in which UI threads prepared numbered frames.
CREATE PERFETTO TABLE android_frames_choreographer_do_frame(
  id ID(slice.id), frame_id LONG, ui_thread_utid LONG, upid LONG, ts TIMESTAMP
) AS
SELECT id, token AS frame_id, utid AS ui_thread_utid, upid, ts FROM _frame_slices WHERE kind = 'ui';

-- The slices in which render threads drew numbered frames.
CREATE PERFETTO TABLE android_frames_draw_frame(
  id ID(slice.id), frame_id LONG, render_thread_utid LONG, upid LONG
) AS
SELECT id, token AS frame_id, utid AS render_thread_utid, upid
FROM _frame_slices
WHERE kind = 'render';

-- Each frame that has a doFrame and a DrawFrame slice. Its time is that of its actual frames or,
-- without any, from the UI thread's start to the end of the drawing.
CREATE PERFETTO VIEW android_frames(
  frame_id LONG, ts TIMESTAMP, dur DURATION, do_frame_id LONG, draw_frame_id LONG,
  actual_frame_timeline_id LONG, expected_frame_timeline_id LONG, render_thread_utid LONG,
  ui_thread_utid LONG, actual_frame_timeline_count LONG, expected_frame_timeline_count LONG,
  draw_frame_count LONG, upid LONG, process_name STRING
) AS
SELECT frame_id, ts, ifnull(dur, -1) AS dur, ui_id AS do_frame_id, render_id AS draw_frame_id,
  actual_id AS actual_frame_timeline_id, expected_id AS expected_frame_timeline_id,
  render_utid AS render_thread_utid, ui_utid AS ui_thread_utid,
  actual_count AS actual_frame_timeline_count,
  expected_id NOT NULL AS expected_frame_timeline_count, render_count AS draw_frame_count, upid,
  name AS process_name
FROM _drawn_frame LEFT JOIN process USING (upid);

-- The first frame that starts after a time.
CREATE PERFETTO FUNCTION android_first_frame_after(ts TIMESTAMP) RETURNS TABLE(
  frame_id LONG, ts TIMESTAMP, dur DURATION, do_frame_id LONG, draw_frame_id LONG,
  actual_frame_timeline_id LONG, expected_frame_timeline_id LONG, render_thread_utid LONG,
  ui_thread_utid LONG
) AS
SELECT frame_id, ts, dur, do_frame_id, draw_frame_id, actual_frame_timeline_id,
  expected_frame_timeline_id, render_thread_utid, ui_thread_utid
FROM android_frames
WHERE ts > $ts
ORDER BY ts
LIMIT 1;
