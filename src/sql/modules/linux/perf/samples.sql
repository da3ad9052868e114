-- The call tree of perf's samples.

-- The call tree of the samples of CPU time or, without those, of the first event. A node is a
-- function, inlined or not; source_file and line_number tell where that is defined.
CREATE PERFETTO TABLE linux_perf_samples_summary_tree(
  id LONG, parent_id LONG, name STRING, mapping_name STRING, source_file STRING, line_number LONG,
  self_count LONG, cumulative_count LONG
) AS
SELECT id, parent_id, name, mapping_name, source_file, line_number, self_count,
  total_count AS cumulative_count
FROM _call_tree(coalesce(_metric_for('cpu'), (SELECT metric FROM perf_sample LIMIT 1)), NULL);
