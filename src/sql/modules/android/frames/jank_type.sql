-- Who is to blame for a frame, by the jank_type of actual_frame_timeline_slice.

-- Whether SurfaceFlinger or the display was late.
CREATE PERFETTO FUNCTION android_is_sf_jank_type(jank_type STRING) RETURNS BOOL AS
SELECT $jank_type REGEXP
  'Display HAL|Prediction Error|SurfaceFlinger ([CG]PU Deadline Missed|Scheduling)';

-- Whether the app was late.
CREATE PERFETTO FUNCTION android_is_app_jank_type(jank_type STRING) RETURNS BOOL AS
SELECT $jank_type REGEXP 'App (Deadline Missed|Resynced Jitter)';

-- Whether either was late, or the frame was dropped.
CREATE PERFETTO FUNCTION android_is_missed_frame_type(jank_type STRING) RETURNS BOOL AS
SELECT instr($jank_type, 'Dropped Frame') OR android_is_app_jank_type($jank_type)
  OR android_is_sf_jank_type($jank_type);
