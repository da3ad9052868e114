-- How long threads waited for a CPU.

INCLUDE PERFETTO MODULE sched.runnable;

-- Each run that ended, with the length of the runnable state before it.
CREATE PERFETTO TABLE sched_latency_for_running_interval(
  thread_state_id JOINID(thread_state.id), sched_id JOINID(sched.id), utid LONG,
  runnable_latency_id JOINID(thread_state.id), latency_dur DURATION
) AS
SELECT run.id AS thread_state_id, s.id AS sched_id, run.utid, wait.id AS runnable_latency_id,
  wait.dur AS latency_dur
FROM sched_previous_runnable_on_thread p
CROSS JOIN thread_state run ON run.id = p.id
CROSS JOIN thread_state wait ON wait.id = prev_runnable_id
CROSS JOIN sched s ON s.ts = run.ts AND s.dur = run.dur AND s.utid = run.utid;
