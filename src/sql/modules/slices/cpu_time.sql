-- The time that slices spent on a CPU.

INCLUDE PERFETTO MODULE intervals.intersect;
INCLUDE PERFETTO MODULE linux.cpu.utilization.slice;

-- The time that each slice's thread ran during it; NULL unless it ended, and was seen to run.
CREATE PERFETTO TABLE thread_slice_cpu_time(
  id ID(slice.id), name STRING, utid LONG, thread_name STRING, upid LONG, process_name STRING,
  cpu_time DURATION
) AS
WITH ran AS (
  SELECT id_0 AS id, sum(dur) AS cpu_time
  FROM _interval_intersect!(
    ((SELECT id, ts, dur, utid FROM thread_slice WHERE dur > 0),
     (SELECT id, ts, dur, utid FROM sched WHERE dur > 0)),
    (utid))
  GROUP BY id_0
)
SELECT id, name, utid, thread_name, upid, process_name, cpu_time
FROM thread_slice LEFT JOIN ran USING (id);

-- The cycles that each slice's thread ran during it.
CREATE PERFETTO VIEW thread_slice_cpu_cycles(
  id ID(slice.id), name STRING, utid LONG, thread_name STRING, upid LONG, process_name STRING,
  millicycles LONG, megacycles LONG
) AS
SELECT id, name, utid, thread_name, upid, process_name, millicycles, megacycles
FROM cpu_cycles_per_thread_slice;
