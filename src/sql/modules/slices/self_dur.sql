-- The time of slices without their children.

-- Each slice's dur less that of its children. It is -1 for one that had not ended.
CREATE PERFETTO TABLE slice_self_dur(id ID(slice.id), self_dur DURATION) AS
SELECT * FROM _self_times;
