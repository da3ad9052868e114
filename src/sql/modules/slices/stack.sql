-- Slices by their stack: their name and category, and those of all slices around them.

-- The number of each slice's stack.
CREATE PERFETTO TABLE _slice_stack(id LONG, stack_id LONG, parent_stack_id LONG) AS
SELECT * FROM _slice_stacks;

-- Slices with a number for their stack, and that of their parent or else 0.
CREATE PERFETTO VIEW slice_with_stack_id(
  id ID(slice.id), ts TIMESTAMP, dur DURATION, track_id LONG, category STRING, name STRING,
  depth LONG, parent_id LONG, arg_set_id ARGSETID, thread_ts TIMESTAMP, thread_dur DURATION,
  stack_id LONG, parent_stack_id LONG
) AS
SELECT s.id, ts, dur, track_id, category, name, depth, parent_id, arg_set_id, thread_ts, thread_dur,
  stack_id, parent_stack_id
FROM _slice_stack JOIN slice s USING (id);

-- The slices that have a stack, and those that a table function relates to them, in time order.
CREATE PERFETTO MACRO _slices_and_kin(stack Expr, kin Expr) RETURNS TableOrSubquery AS (
  WITH found AS (SELECT id FROM _slice_stack WHERE stack_id = $stack)
  SELECT id, ts, dur, track_id, category, name, depth, parent_id, arg_set_id, thread_ts, thread_dur
  FROM (SELECT id FROM found UNION ALL SELECT k.id FROM found, $kin(found.id) k)
  JOIN slice USING (id)
  ORDER BY id
);

-- The slices that have a stack, each with those around it.
CREATE PERFETTO FUNCTION ancestor_slice_by_stack(stack_hash LONG) RETURNS TABLE(
  id LONG, ts TIMESTAMP, dur DURATION, track_id LONG, category STRING, name STRING, depth LONG,
  parent_id LONG, arg_set_id ARGSETID, thread_ts TIMESTAMP, thread_dur DURATION
) AS
SELECT * FROM _slices_and_kin!($stack_hash, ancestor_slice);

-- The slices that have a stack, each with those inside it.
CREATE PERFETTO FUNCTION descendant_slice_by_stack(stack_hash LONG) RETURNS TABLE(
  id LONG, ts TIMESTAMP, dur DURATION, track_id LONG, category STRING, name STRING, depth LONG,
  parent_id LONG, arg_set_id ARGSETID, thread_ts TIMESTAMP, thread_dur DURATION
) AS
SELECT * FROM _slices_and_kin!($stack_hash, descendant_slice);
