-- The CPU cycles of processes.

INCLUDE PERFETTO MODULE linux.cpu.utilization.general;

-- Each process's cycles, and its time on CPUs of a known frequency.
CREATE PERFETTO TABLE cpu_cycles_per_process(
  upid LONG, millicycles LONG, megacycles LONG, runtime DURATION, min_freq LONG, max_freq LONG,
  avg_freq LONG
) AS
SELECT upid, _cycles_and_frequencies!(dur)
FROM _run_at_frequency CROSS JOIN thread USING (utid)
WHERE upid NOT NULL
GROUP BY upid;
