-- How long threads were in each scheduler state.

-- Each thread's time in each state, and the whole percent that is of total_runtime, its time in all.
CREATE PERFETTO TABLE sched_time_in_state_for_thread(
  utid LONG, total_runtime DURATION, state STRING, time_in_state DURATION, percentage_in_state LONG
) AS
SELECT *, time_in_state * 100 / total_runtime AS percentage_in_state
FROM (
  SELECT utid, sum(sum(dur)) OVER (PARTITION BY utid) AS total_runtime, state,
    sum(dur) AS time_in_state
  FROM thread_state WHERE dur > 0 GROUP BY utid, state);

-- One thread's time in each state during a stretch of time, the longest first.
CREATE PERFETTO FUNCTION sched_time_in_state_for_thread_in_interval(
  ts TIMESTAMP, dur DURATION, utid LONG
) RETURNS TABLE(state STRING, io_wait BOOL, blocked_function STRING, dur DURATION) AS
SELECT state, io_wait, blocked_function, sum(min(ts + dur, $ts + $dur) - max(ts, $ts))
FROM thread_state
WHERE utid = $utid AND dur > 0 AND ts < $ts + $dur AND ts + dur > $ts
GROUP BY 1, 2, 3
ORDER BY 4 DESC;
