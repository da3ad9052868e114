-- What the other modules on CPU cycles share.

INCLUDE PERFETTO MODULE intervals.intersect;
INCLUDE PERFETTO MODULE linux.cpu.frequency;

-- The time that threads ran at a known frequency, cut where that changed.
CREATE PERFETTO TABLE _run_at_frequency(
  id LONG, ts TIMESTAMP, dur DURATION, cpu LONG, utid LONG, freq LONG
) AS
SELECT s.id, i.ts, i.dur, i.cpu, s.utid, cast_int!(c.value) AS freq
FROM _interval_intersect!(
  ((SELECT id, ts, dur, cpu FROM sched WHERE utid != 0 AND dur > 0), cpu_frequency_counters),
  (cpu)) i
CROSS JOIN sched s ON s.id = i.id_0
CROSS JOIN counter c ON c.id = i.id_1
WHERE i.dur > 0;

-- The totals millicycles and megacycles, over rows with a dur and a freq in kHz.
CREATE PERFETTO MACRO _cycles(dur Expr) RETURNS Expr AS
cast_int!(sum($dur * freq / 1000)) AS millicycles,
cast_int!(sum($dur * freq / 1000) / 1e9) AS megacycles;

-- The same, and runtime, min_freq, max_freq and avg_freq.
CREATE PERFETTO MACRO _cycles_and_frequencies(dur Expr) RETURNS Expr AS
_cycles!($dur), sum($dur) AS runtime, min(freq) AS min_freq, max(freq) AS max_freq,
cast_int!(total($dur * freq) / sum($dur)) AS avg_freq;
