-- Waits for the locks of Java programs.

-- Each wait for a lock that ended, with the methods that wanted it (blocked) and held it
-- (blocking), and the Binder call that the waiter was serving.
CREATE PERFETTO TABLE android_monitor_contention(
  blocking_method STRING, blocked_method STRING, short_blocking_method STRING,
  short_blocked_method STRING, blocking_src STRING, blocked_src STRING, waiter_count LONG,
  blocked_utid LONG, blocked_thread_name STRING, blocking_utid LONG, blocking_thread_name STRING,
  blocking_tid LONG, upid LONG, process_name STRING, id ID(slice.id), ts TIMESTAMP, dur DURATION,
  track_id LONG, is_blocked_thread_main BOOL, blocked_thread_tid LONG, is_blocking_thread_main BOOL,
  blocking_thread_tid LONG, binder_reply_id LONG, binder_reply_ts TIMESTAMP, binder_reply_tid LONG,
  pid LONG
) AS
SELECT owner_method AS blocking_method, waiter_method AS blocked_method,
  owner_short_method AS short_blocking_method, waiter_short_method AS short_blocked_method,
  owner_source AS blocking_src, waiter_source AS blocked_src, waiters AS waiter_count,
  s.utid AS blocked_utid, s.thread_name AS blocked_thread_name, owner_utid AS blocking_utid,
  owner_name AS blocking_thread_name, owner_number AS blocking_tid, s.upid, s.process_name, s.id,
  s.ts, s.dur, s.track_id, s.is_main_thread AS is_blocked_thread_main, s.tid AS blocked_thread_tid,
  owner.is_main_thread AS is_blocking_thread_main, owner.tid AS blocking_thread_tid,
  reply.id AS binder_reply_id, reply.ts AS binder_reply_ts, reply.tid AS binder_reply_tid, s.pid
FROM _monitor_waits w
CROSS JOIN thread_slice s ON s.id = w.id
LEFT JOIN thread owner ON owner.utid = owner_utid
LEFT JOIN thread_slice reply
  ON reply.id = (SELECT max(id) FROM ancestor_slice(w.id) WHERE name = 'binder reply')
WHERE owner_method NOT NULL AND waiter_method NOT NULL;
