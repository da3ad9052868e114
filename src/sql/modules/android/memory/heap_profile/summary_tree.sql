-- The call tree of any heap profile.

-- The call tree of allocations, in bytes: those that were not freed (size), and all (alloc_size).
CREATE PERFETTO TABLE android_heap_profile_summary_tree(
  id LONG, parent_id LONG, name STRING, mapping_name STRING, source_file STRING, line_number LONG,
  self_size LONG, cumulative_size LONG, self_alloc_size LONG, cumulative_alloc_size LONG
) AS
SELECT id, parent_id, name, mapping_name, source_file, line_number, self_weight AS self_size,
  total_weight AS cumulative_size, self_weight_2 AS self_alloc_size,
  total_weight_2 AS cumulative_alloc_size
FROM _call_tree(_metric_for('unfreed'), _metric_for('allocated'));
