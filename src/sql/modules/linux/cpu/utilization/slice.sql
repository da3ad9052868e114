-- The CPU cycles of slices.

INCLUDE PERFETTO MODULE linux.cpu.utilization.general;

-- The cycles of each slice of a thread; NULL unless it ended, and ran at a known frequency.
-- slice_name repeats name, because Perfetto's cookbook asks for it.
CREATE PERFETTO TABLE cpu_cycles_per_thread_slice(
  id ID(slice.id), name STRING, utid LONG, thread_name STRING, upid LONG, process_name STRING,
  millicycles LONG, megacycles LONG, slice_name STRING
) AS
WITH spent AS (
  SELECT id_0 AS id, _cycles!(dur)
  FROM (
    -- The frequency rides along as the second table's id.
    SELECT id_0, dur, id_1 AS freq
    FROM _interval_intersect!(
      ((SELECT id, ts, dur, utid FROM thread_slice WHERE dur > 0),
       (SELECT freq AS id, ts, dur, utid FROM _run_at_frequency)),
      (utid)))
  GROUP BY id_0
)
SELECT id, name, utid, thread_name, upid, process_name, millicycles, megacycles, name AS slice_name
FROM thread_slice LEFT JOIN spent USING (id);
