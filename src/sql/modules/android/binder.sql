-- Calls between processes.

INCLUDE PERFETTO MODULE android.oom_adjuster;
-- Queries count on getting this too.
INCLUDE PERFETTO MODULE android.process_metadata;

-- Each Binder call that ended, with both its sides. Both durations are 0 unless is_sync.
CREATE PERFETTO TABLE android_binder_txns(
  aidl_name STRING, interface STRING, method_name STRING, binder_txn_id LONG, client_process STRING,
  client_thread STRING, client_upid LONG, client_utid LONG, client_tid LONG, client_pid LONG,
  is_main_thread BOOL, client_ts TIMESTAMP, client_dur DURATION, binder_reply_id LONG,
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
