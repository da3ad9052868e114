-- Why the processes of apps were started.

-- Each start of an app's process, with the first thing that it was asked to do. reason is
-- activity, service, broadcast or, if nothing was seen, provider. total_dur runs from the system's
-- request to the end of that.
CREATE PERFETTO TABLE android_app_process_starts(
  start_id LONG, id LONG, track_id LONG, process_name STRING, pid LONG, upid LONG, intent STRING,
  reason STRING, proc_start_ts TIMESTAMP, proc_start_dur DURATION, bind_app_ts TIMESTAMP,
  bind_app_dur DURATION, intent_ts TIMESTAMP, intent_dur DURATION, total_dur DURATION
) AS
WITH request AS MATERIALIZED (
  SELECT id, trim(substr(name, length('Start proc:') + 1)) AS process_name
  FROM thread_slice
  WHERE name GLOB 'Start proc:*'
), task(prefix, reason, intent_pattern) AS (
  VALUES ('performCreate:', 'activity', ':(.*)'),
    ('serviceCreate:', 'service', '=.*?=([^ ]*)'),
    ('broadcastReceiveComp:', 'broadcast', ': *(.*)')
), start AS MATERIALIZED (
  SELECT b.id, ts, dur, process_name, pid, upid,
    (SELECT max(r.id) FROM request r WHERE r.process_name = b.process_name AND r.id < b.id)
      AS request_id,
    (SELECT s.id FROM slice s CROSS JOIN task ON instr(s.name, prefix) = 1
     WHERE s.track_id = b.track_id AND s.id > b.id LIMIT 1) AS task_id
  FROM thread_slice b
  WHERE name = 'bindApplication'
)
SELECT b.id AS start_id, t.id, t.track_id, process_name, pid, upid,
  regexp_extract(t.name, intent_pattern) AS intent, ifnull(reason, 'provider') AS reason,
  r.ts AS proc_start_ts, r.dur AS proc_start_dur, b.ts AS bind_app_ts, b.dur AS bind_app_dur,
  t.ts AS intent_ts, t.dur AS intent_dur,
  iif(t.id NOT NULL, t.ts + nullif(t.dur, -1), b.ts + nullif(b.dur, -1)) - r.ts AS total_dur
FROM start b
JOIN slice r ON r.id = request_id
LEFT JOIN slice t ON t.id = task_id
LEFT JOIN task ON instr(t.name, prefix) = 1
ORDER BY b.id;
