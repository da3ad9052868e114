-- The peaks of resident memory.

INCLUDE PERFETTO MODULE linux.memory.process;

-- The most resident bytes that each process has had so far, with a row for each new peak.
CREATE PERFETTO TABLE memory_rss_high_watermark_per_process(
  ts TIMESTAMP, dur DURATION, upid LONG, pid LONG, process_name STRING, rss_high_watermark LONG
) AS
WITH so_far AS (
  SELECT ts, dur, upid, pid, process_name,
    max(ifnull(anon_rss, 0) + ifnull(file_rss, 0) + ifnull(shmem_rss, 0))
      OVER (PARTITION BY upid ORDER BY ts) AS peak
  FROM memory_rss_and_swap_per_process
)
SELECT min(ts) AS ts, min(max(ts + dur), trace_end()) - min(ts) AS dur, upid, pid, process_name,
  peak AS rss_high_watermark
FROM so_far
GROUP BY upid, peak;
