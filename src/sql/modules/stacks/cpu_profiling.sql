-- The samples of any CPU profiler.

-- The samples of CPU time that have a stack. source is the name of their metric, and a row stands
-- for sample_count samples.
CREATE PERFETTO VIEW cpu_profiling_samples(
  id LONG, ts TIMESTAMP, utid LONG, tid LONG, thread_name STRING, ucpu LONG, cpu LONG,
  callsite_id LONG, source STRING, sample_count LONG
) AS
SELECT s.id, ts, utid, tid, name AS thread_name, cpu AS ucpu, cpu, callsite_id, metric AS source,
  sample_count
FROM sample s LEFT JOIN thread USING (utid)
WHERE metric = _metric_for('cpu') AND callsite_id NOT NULL;

-- The call tree of the samples of CPU time. A node is a function, inlined or not; source_file and
-- line_number tell where that is defined.
CREATE PERFETTO TABLE cpu_profiling_summary_tree(
  id LONG, parent_id LONG, name STRING, mapping_name STRING, source_file STRING, line_number LONG,
  self_count LONG, cumulative_count LONG
) AS
SELECT id, parent_id, name, mapping_name, source_file, line_number, self_count,
  total_count AS cumulative_count
FROM _call_tree(_metric_for('cpu'), NULL);
