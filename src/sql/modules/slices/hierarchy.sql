-- A slice with its relatives. _slice_ancestor_and_self and _slice_descendant_and_self are for
-- everyone's use.

-- The slice $slice_id, and then its relatives.
CREATE PERFETTO MACRO _slice_and(relatives TableOrSubquery) RETURNS TableOrSubquery AS
SELECT id, ts, dur, track_id, category, name, depth, parent_id, arg_set_id, thread_ts, thread_dur
FROM (SELECT $slice_id AS id UNION ALL SELECT id FROM $relatives) CROSS JOIN slice USING (id);

-- A slice and those around it.
CREATE PERFETTO FUNCTION _slice_ancestor_and_self(slice_id JOINID(slice.id)) RETURNS TABLE(
  id JOINID(slice.id), ts TIMESTAMP, dur DURATION, track_id LONG, category STRING, name STRING,
  depth LONG, parent_id JOINID(slice.id), arg_set_id ARGSETID, thread_ts TIMESTAMP,
  thread_dur DURATION
) AS _slice_and!(ancestor_slice($slice_id));

-- A slice and those inside it.
CREATE PERFETTO FUNCTION _slice_descendant_and_self(slice_id JOINID(slice.id)) RETURNS TABLE(
  id JOINID(slice.id), ts TIMESTAMP, dur DURATION, track_id LONG, category STRING, name STRING,
  depth LONG, parent_id JOINID(slice.id), arg_set_id ARGSETID, thread_ts TIMESTAMP,
  thread_dur DURATION
) AS _slice_and!(descendant_slice($slice_id));
