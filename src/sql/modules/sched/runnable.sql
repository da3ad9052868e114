-- The waits for a CPU that came before runs.

-- For each Running state that ended, its thread's last runnable state, and the last that began with
-- a wake-up by a thread, not by an interrupt.
CREATE PERFETTO TABLE sched_previous_runnable_on_thread(
  id ID(thread_state.id), prev_runnable_id JOINID(thread_state.id),
  prev_wakeup_runnable_id JOINID(thread_state.id)
) AS
SELECT id, prev_runnable_id, prev_wakeup_runnable_id
FROM (
  SELECT id, state = 'Running' AS runs,
    last_non_null(iif(state = 'Running', NULL, id)) OVER so_far AS prev_runnable_id,
    last_non_null(iif(waker_utid IS NULL OR irq_context, NULL, id)) OVER so_far
      AS prev_wakeup_runnable_id
  FROM thread_state
  WHERE state IN ('R', 'R+', 'Running') AND dur >= 0
  WINDOW so_far AS (PARTITION BY utid ORDER BY id ROWS UNBOUNDED PRECEDING))
WHERE runs
ORDER BY id;
