-- The CPU cycles of threads.

INCLUDE PERFETTO MODULE linux.cpu.utilization.general;

-- Each thread's cycles, and its time on CPUs of a known frequency.
CREATE PERFETTO TABLE cpu_cycles_per_thread(
  utid LONG, millicycles LONG, megacycles LONG, runtime DURATION, min_freq LONG, max_freq LONG,
  avg_freq LONG
) AS
SELECT utid, _cycles_and_frequencies!(dur) FROM _run_at_frequency GROUP BY utid;
