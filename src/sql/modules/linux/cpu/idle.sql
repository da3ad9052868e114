-- The sleep states of CPUs.

INCLUDE PERFETTO MODULE counters.intervals;

-- Each CPU's idle state, as steps: -1 while it is active, and higher the deeper it sleeps.
CREATE PERFETTO TABLE cpu_idle_counters(
  id ID(counter.id), track_id LONG, ts TIMESTAMP, dur DURATION, idle LONG, cpu LONG
) AS
SELECT s.id, track_id, ts, dur, cast_int!(iif(value = 0xFFFFFFFF, -1, value)) AS idle, cpu
FROM _steps_where!(name = 'cpuidle') s JOIN cpu_counter_track t ON t.id = s.track_id;
