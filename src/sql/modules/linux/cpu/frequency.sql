-- The clock rates of CPUs.

INCLUDE PERFETTO MODULE counters.intervals;

-- Each CPU's frequency in kHz, as steps.
CREATE PERFETTO TABLE cpu_frequency_counters(
  id ID(counter.id), track_id LONG, ts TIMESTAMP, dur DURATION, freq LONG, ucpu LONG, cpu LONG
) AS
SELECT s.id, track_id, ts, dur, cast_int!(value) AS freq, cpu AS ucpu, cpu
FROM _steps_where!(name = 'cpufreq') s JOIN cpu_counter_track t ON t.id = s.track_id;
