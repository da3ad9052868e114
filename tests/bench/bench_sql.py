"""Everyday queries on the columns, beside SQLite on a copy of the same rows."""

from __future__ import annotations

from collections.abc import Iterator

from harness import Bench, benchmark, duration, expect

SLICES = 2_000_000
COPY = "CREATE TABLE copy AS SELECT id, ts, dur, name, track_id, parent_id, depth FROM slice;"
QUERIES = {
    "totals": "SELECT name, count(*), sum(dur / 1e6) FROM {} GROUP BY 1 ORDER BY 3 DESC LIMIT 10",
    "longest": "SELECT name, dur FROM {} ORDER BY dur DESC, id LIMIT 10",
    "distinct": "SELECT count(DISTINCT name) FROM {} WHERE dur > 1000",
    "join": "SELECT tid, sum(dur) FROM {} s JOIN thread_track t ON t.id = track_id "
            "JOIN thread USING (utid) WHERE s.name GLOB '*1*' GROUP BY tid",
    "window": "SELECT max(gap) FROM (SELECT ts - lag(ts + dur) "
              "OVER (PARTITION BY track_id ORDER BY ts) AS gap FROM {} WHERE depth = 2)",
    "self time": "SELECT name, sum(dur - ifnull(inside, 0)) FROM {0} LEFT JOIN (SELECT parent_id "
                 "AS id, sum(dur) AS inside FROM {0} GROUP BY 1) USING (id) GROUP BY name",
}


@benchmark("sql")
def sql(bench: Bench) -> Iterator[str]:
    """Queries on two million cached slices: on all cores, on one, and by SQLite alone."""
    path, _ = bench.trace("--format", "trackevent", "--slices", SLICES)
    bench.lap(bench.tracepane, "index", path)
    query = [bench.tracepane, "query", path]
    copying = bench.best(*query, COPY)
    for name, text in QUERIES.items():
        ours = bench.best(*query, text.format("slice"))
        alone = bench.best(*query, "--jobs", 1, text.format("slice"))
        plain = bench.lap(*query, COPY + text.format("copy"))
        expect(name, ours.output, plain.output)
        yield (f"{name}: {duration(ours.seconds)}; one core {duration(alone.seconds)}; "
               f"SQLite alone {duration(max(0, plain.seconds - copying.seconds))}")
