-- The resident memory of processes.

-- Each process's memory in bytes, cut at each new value. The last lasts through the process's end.
-- In the sums a missing shmem_rss or swap is 0.
CREATE PERFETTO TABLE memory_rss_and_swap_per_process(
  ts TIMESTAMP, dur DURATION, upid LONG, pid LONG, process_name STRING, anon_rss LONG,
  file_rss LONG, shmem_rss LONG, rss LONG, swap LONG, anon_rss_and_swap LONG, rss_and_swap LONG
) AS
WITH reading AS (
  SELECT c.id, ts, upid, name, cast_int!(value) AS bytes
  FROM process_counter_track t CROSS JOIN counter c ON c.track_id = t.id
  WHERE name IN ('mem.rss.anon', 'mem.rss.file', 'mem.rss.shmem', 'mem.swap')
), latest AS (
  SELECT ts, upid, lead(ts) OVER so_far AS next_ts,
    last_non_null(iif(name = 'mem.rss.anon', bytes, NULL)) OVER so_far AS anon_rss,
    last_non_null(iif(name = 'mem.rss.file', bytes, NULL)) OVER so_far AS file_rss,
    last_non_null(iif(name = 'mem.rss.shmem', bytes, NULL)) OVER so_far AS shmem_rss,
    last_non_null(iif(name = 'mem.swap', bytes, NULL)) OVER so_far AS swap
  FROM reading
  WINDOW so_far AS (PARTITION BY upid ORDER BY id ROWS UNBOUNDED PRECEDING)
)
SELECT ts, coalesce(next_ts, max(ts, coalesce(end_ts, trace_end())) + 1) - ts AS dur, upid, pid,
  name AS process_name, anon_rss, file_rss, shmem_rss,
  anon_rss + file_rss + ifnull(shmem_rss, 0) AS rss, swap,
  anon_rss + ifnull(swap, 0) AS anon_rss_and_swap,
  anon_rss + file_rss + ifnull(shmem_rss, 0) + ifnull(swap, 0) AS rss_and_swap
FROM latest CROSS JOIN process USING (upid)
WHERE next_ts IS NOT ts;
