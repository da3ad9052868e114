-- The peaks of resident memory.

INCLUDE PERFETTO MODULE counters.intervals;
INCLUDE PERFETTO MODULE linux.memory.process;

-- The most resident bytes that each process has had so far, as steps.
CREATE PERFETTO TABLE memory_rss_high_watermark_per_process(
  ts TIMESTAMP, dur DURATION, upid LONG, pid LONG, process_name STRING, rss_high_watermark LONG
) AS
SELECT ts, dur, upid, pid, name AS process_name, cast_int!(value) AS rss_high_watermark
FROM counter_leading_intervals!((
  SELECT NULL AS id, ts, upid AS track_id,
    max(ifnull(anon_rss, 0) + ifnull(file_rss, 0) + ifnull(shmem_rss, 0))
      OVER (PARTITION BY upid ORDER BY ts) AS value
  FROM memory_rss_and_swap_per_process))
CROSS JOIN process ON upid = track_id;
