"""The modules that sweep over intervals, at two sizes."""

from __future__ import annotations

import json
from collections.abc import Iterator

from harness import Bench, Failure, benchmark, expect

SLICES, GROWTH = 2_000_000, 4

# Each gives the sum of all slices' durations in another way.
QUERIES = {
    "intersection": """SELECT sum(dur) FROM _interval_intersect!(
        (slice, (SELECT * FROM slice WHERE depth = 0)), (track_id))""",
    "overlap count": """SELECT sum(value * dur) FROM (
        SELECT value, lead(ts) OVER () - ts AS dur
        FROM intervals_overlap_count!(slice, ts, dur))""",
    "union": """SELECT sum(dur)
        FROM interval_merge_overlapping_partitioned!(slice, (track_id, depth))""",
    "self time": """SELECT sum(self_dur * (depth + 1))
        FROM slice JOIN slice_self_dur USING (id)""",
}


@benchmark("sql-modules")
def sql_modules(bench: Bench) -> Iterator[str]:
    """Interval macros on two million slices, which may take 8 times as long as on a quarter."""
    traces = [bench.trace("--format", "trackevent", "--slices", count)
              for count in (SLICES // GROWTH, SLICES)]
    for name, query in QUERIES.items():
        laps = []
        for path, totals in traces:
            laps.append(bench.best(bench.tracepane, "query", path, "--format", "json",
                                   "INCLUDE PERFETTO MODULE *;" + query))
            expect(name, json.loads(laps[-1].output)["rows"], [[totals["dur"]]])
        ratio = laps[1].seconds / laps[0].seconds
        yield f"{name}: {laps[1]}; {ratio:.1f} times as long as on a quarter"
        if ratio > 2 * GROWTH:
            raise Failure(f"{name}: the time grows faster than a sort's")
