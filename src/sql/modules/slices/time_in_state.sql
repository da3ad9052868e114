-- The scheduler states during slices.

INCLUDE PERFETTO MODULE intervals.intersect;

-- The time that each slice's thread spent in each state during it.
CREATE PERFETTO TABLE thread_slice_time_in_state(
  id ID(slice.id), name STRING, utid LONG, thread_name STRING, upid LONG, process_name STRING,
  state STRING, io_wait BOOL, blocked_function STRING, dur DURATION
) AS
SELECT s.id, s.name, s.utid, thread_name, upid, process_name, state, io_wait, blocked_function,
  sum(i.dur) AS dur
FROM _interval_intersect!(
  ((SELECT id, ts, dur, utid FROM thread_slice WHERE dur > 0),
   (SELECT id, ts, dur, utid FROM thread_state WHERE dur > 0)),
  (utid)) i
CROSS JOIN thread_slice s ON s.id = id_0
CROSS JOIN thread_state t ON t.id = id_1
GROUP BY id_0, state, io_wait, blocked_function;
