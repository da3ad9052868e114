-- The CPU cycles of the whole machine.

INCLUDE PERFETTO MODULE linux.cpu.utilization.general;

-- The cycles of all threads but the idle task, in one row.
CREATE PERFETTO TABLE cpu_cycles(
  millicycles LONG, megacycles LONG, runtime DURATION, min_freq LONG, max_freq LONG, avg_freq LONG
) AS
SELECT _cycles_and_frequencies!(dur) FROM _run_at_frequency;

-- The cycles of all threads but the idle task, for each CPU.
CREATE PERFETTO TABLE cpu_cycles_per_cpu(
  ucpu LONG, cpu LONG, millicycles LONG, megacycles LONG, runtime DURATION, min_freq LONG,
  max_freq LONG, avg_freq LONG
) AS
SELECT cpu AS ucpu, cpu, _cycles_and_frequencies!(dur) FROM _run_at_frequency GROUP BY cpu;
