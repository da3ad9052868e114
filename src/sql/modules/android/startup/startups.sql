-- The starts of apps, as in `report launches`.

-- Queries count on getting this too.
INCLUDE PERFETTO MODULE android.process_metadata;

-- Each start of an app that ended. startup_type is cold, warm or hot.
CREATE PERFETTO TABLE android_startups(
  startup_id LONG, ts TIMESTAMP, ts_end TIMESTAMP, dur DURATION, package STRING, startup_type STRING
) AS
SELECT id AS startup_id, ts, ts + dur AS ts_end, dur, package, kind AS startup_type FROM _launches;

-- The process that resumed an activity during each start.
CREATE PERFETTO TABLE android_startup_processes(
  startup_id LONG, upid LONG, pid LONG, startup_type STRING
) AS
SELECT l.id AS startup_id, upid, pid, kind AS startup_type
FROM _launches l CROSS JOIN thread ON utid = resumed_utid CROSS JOIN process USING (upid);

-- The threads of each start's process, with the time of the start.
CREATE PERFETTO VIEW android_startup_threads(
  startup_id LONG, ts TIMESTAMP, dur DURATION, upid LONG, pid LONG, utid LONG, tid LONG,
  thread_name STRING, is_main_thread BOOL
) AS
SELECT startup_id, ts, dur, upid, pid, utid, tid, name AS thread_name, is_main_thread
FROM android_startups JOIN android_startup_processes USING (startup_id) JOIN thread USING (upid);

-- The slices that those threads began during each start.
CREATE PERFETTO VIEW android_thread_slices_for_all_startups(
  startup_ts TIMESTAMP, startup_ts_end TIMESTAMP, startup_id LONG, utid LONG, tid LONG,
  thread_name STRING, is_main_thread BOOL, arg_set_id ARGSETID, slice_id LONG, slice_name STRING,
  slice_ts TIMESTAMP, slice_dur DURATION
) AS
SELECT t.ts AS startup_ts, t.ts + t.dur AS startup_ts_end, startup_id, t.utid, t.tid, t.thread_name,
  t.is_main_thread, s.arg_set_id, s.id AS slice_id, s.name AS slice_name, s.ts AS slice_ts,
  s.dur AS slice_dur
FROM android_startup_threads t
CROSS JOIN thread_slice s ON s.utid = t.utid AND s.ts BETWEEN t.ts AND t.ts + t.dur;

-- The slices of one start whose names match a glob.
CREATE PERFETTO FUNCTION android_slices_for_startup_and_slice_name(
  startup_id LONG, slice_name STRING
) RETURNS TABLE(
  slice_id LONG, slice_name STRING, slice_ts TIMESTAMP, slice_dur DURATION, thread_name STRING,
  tid LONG, arg_set_id ARGSETID
) AS
SELECT slice_id, slice_name, slice_ts, slice_dur, thread_name, tid, arg_set_id
FROM android_thread_slices_for_all_startups
WHERE startup_id = $startup_id AND slice_name GLOB $slice_name;

-- The time in the slices of one start whose names match a glob.
CREATE PERFETTO FUNCTION android_sum_dur_for_startup_and_slice(startup_id LONG, slice_name STRING)
RETURNS DURATION AS
SELECT sum(max(slice_dur, 0))
FROM android_slices_for_startup_and_slice_name($startup_id, $slice_name);

-- The time in the main thread's slices of one start whose names match a glob.
CREATE PERFETTO FUNCTION android_sum_dur_on_main_thread_for_startup_and_slice(
  startup_id LONG, slice_name STRING
) RETURNS DURATION AS
SELECT sum(max(slice_dur, 0))
FROM android_thread_slices_for_all_startups
WHERE startup_id = $startup_id AND is_main_thread AND slice_name GLOB $slice_name;

-- The synchronous Binder calls of one start that took longer than a threshold, with the process
-- that they went to.
CREATE PERFETTO FUNCTION android_binder_transaction_slices_for_startup(
  startup_id LONG, threshold DOUBLE
) RETURNS TABLE(
  id JOINID(slice.id), slice_dur DURATION, thread_name STRING, process STRING, arg_set_id ARGSETID,
  is_main_thread BOOL
) AS
SELECT slice_id, slice_dur, s.thread_name, p.name, s.arg_set_id, s.is_main_thread
FROM _transactions
JOIN android_thread_slices_for_all_startups s ON slice_id = call_id
JOIN thread server ON server.utid = server_utid
LEFT JOIN process p ON p.upid = server.upid
WHERE startup_id = $startup_id AND is_sync AND slice_dur > $threshold
ORDER BY slice_id;
