-- The memory of processes, beside how ready Android was to kill them.

INCLUDE PERFETTO MODULE android.oom_adjuster;
INCLUDE PERFETTO MODULE linux.memory.process;

-- The scores, without the column that both sides have.
CREATE PERFETTO VIEW _score_side AS
SELECT ts, dur, upid, score, bucket, oom_adj_id, oom_adj_ts, oom_adj_dur, oom_adj_track_id,
  oom_adj_thread_name, oom_adj_reason, oom_adj_trigger
FROM android_oom_adj_intervals
WHERE dur > 0;

-- The memory, likewise.
CREATE PERFETTO VIEW _memory_side AS
SELECT ts, dur, upid, anon_rss, file_rss, shmem_rss, rss, swap, anon_rss_and_swap, rss_and_swap
FROM memory_rss_and_swap_per_process;

-- Both, cut where either changes.
CREATE VIRTUAL TABLE _score_and_memory
USING SPAN_OUTER_JOIN(_score_side PARTITIONED upid, _memory_side PARTITIONED upid);

-- Each process's oom_score_adj and its memory in bytes, cut where either changes.
CREATE PERFETTO VIEW memory_oom_score_with_rss_and_swap_per_process(
  ts TIMESTAMP, dur DURATION, score LONG, bucket STRING, upid LONG, process_name STRING, pid LONG,
  oom_adj_id LONG, oom_adj_ts TIMESTAMP, oom_adj_dur DURATION, oom_adj_track_id LONG,
  oom_adj_thread_name STRING, oom_adj_reason STRING, oom_adj_trigger STRING, anon_rss LONG,
  file_rss LONG, shmem_rss LONG, rss LONG, swap LONG, anon_rss_and_swap LONG, rss_and_swap LONG
) AS
SELECT ts, dur, score, bucket, upid, name AS process_name, pid, oom_adj_id, oom_adj_ts, oom_adj_dur,
  oom_adj_track_id, oom_adj_thread_name, oom_adj_reason, oom_adj_trigger, anon_rss, file_rss,
  shmem_rss, rss, swap, anon_rss_and_swap, rss_and_swap
FROM _score_and_memory CROSS JOIN process USING (upid);
