-- Calls between processes.

INCLUDE PERFETTO MODULE android.oom_adjuster;
INCLUDE PERFETTO MODULE intervals.intersect;
-- Queries count on getting this too.
INCLUDE PERFETTO MODULE android.process_metadata;

-- Each Binder call that ended, with both its sides. Both durations are 0 unless is_sync.
CREATE PERFETTO TABLE android_binder_txns(
  aidl_name STRING, interface STRING, method_name STRING, binder_txn_id JOINID(slice.id),
  client_process STRING, client_thread STRING, client_upid LONG, client_utid LONG,
  client_tid LONG, client_pid LONG, is_main_thread BOOL, client_ts TIMESTAMP, client_dur DURATION,
  binder_reply_id JOINID(slice.id),
  server_process STRING, server_thread STRING, server_upid LONG, server_utid LONG, server_tid LONG,
  server_pid LONG, server_ts TIMESTAMP, server_dur DURATION, client_oom_score LONG,
  server_oom_score LONG, is_sync BOOL
) AS
WITH txn AS MATERIALIZED (
  SELECT *, regexp_extract(method, '([^:]*::[^:]*)::server$') AS served FROM _transactions
), side AS (
  SELECT id, ts, 0 AS dur, upid
  FROM (SELECT call_id AS id FROM txn UNION SELECT reply_id FROM txn)
  CROSS JOIN thread_slice USING (id)
), scored AS MATERIALIZED (
  SELECT id_0 AS id, id_1 AS score
  FROM _interval_intersect!(
    (side, (SELECT score AS id, ts, dur, upid FROM _oom_score WHERE dur > 0)), (upid))
)
SELECT method AS aidl_name, str_split(served, '::', 0) AS interface,
  str_split(served, '::', 1) AS method_name, c.id AS binder_txn_id,
  c.process_name AS client_process, c.thread_name AS client_thread, c.upid AS client_upid,
  c.utid AS client_utid, c.tid AS client_tid, c.pid AS client_pid, c.is_main_thread,
  c.ts AS client_ts, c.dur AS client_dur, s.id AS binder_reply_id,
  s.process_name AS server_process, s.thread_name AS server_thread, s.upid AS server_upid,
  s.utid AS server_utid, s.tid AS server_tid, s.pid AS server_pid, s.ts AS server_ts,
  s.dur AS server_dur, c_score.score AS client_oom_score, s_score.score AS server_oom_score, is_sync
FROM txn
CROSS JOIN thread_slice c ON c.id = call_id
CROSS JOIN thread_slice s ON s.id = reply_id
LEFT JOIN scored c_score ON c_score.id = call_id
LEFT JOIN scored s_score ON s_score.id = reply_id;

-- How many Binder slices of each name a process has. Processes of one name count together.
CREATE PERFETTO VIEW android_binder_metrics_by_process(
  process_name STRING, pid LONG, slice_name STRING, event_count LONG
) AS
SELECT process_name, min(pid) AS pid, name AS slice_name, count(*) AS event_count
FROM thread_slice
WHERE name GLOB 'binder*' AND upid NOT NULL
GROUP BY process_name, name;

-- The time that both sides of each synchronous call spent in each state. thread_state_type is
-- binder_txn for the client, and binder_reply for the server.
CREATE PERFETTO TABLE android_sync_binder_thread_state_by_txn(
  binder_txn_id JOINID(slice.id), client_ts TIMESTAMP, client_tid LONG,
  binder_reply_id JOINID(slice.id), server_ts TIMESTAMP, server_tid LONG, thread_state_type STRING,
  thread_state STRING, thread_state_dur DURATION, thread_state_count LONG
) AS
WITH side AS (
  SELECT binder_txn_id AS id, client_ts AS ts, client_dur AS dur, client_utid AS utid
  FROM android_binder_txns
  UNION ALL
  SELECT binder_txn_id, server_ts, server_dur, server_utid FROM android_binder_txns
)
SELECT binder_txn_id, client_ts, client_tid, binder_reply_id, server_ts, server_tid,
  iif(i.utid = client_utid, 'binder_txn', 'binder_reply') AS thread_state_type,
  state AS thread_state, sum(i.dur) AS thread_state_dur, count(*) AS thread_state_count
FROM _interval_intersect!(
  ((SELECT * FROM side WHERE dur > 0), (SELECT id, ts, dur, utid FROM thread_state WHERE dur > 0)),
  (utid)) i
JOIN android_binder_txns ON binder_txn_id = id_0
CROSS JOIN thread_state t ON t.id = id_1
GROUP BY thread_state_type, binder_txn_id, state
ORDER BY thread_state_type DESC, binder_txn_id, state;
