"""The cost of catching command lines, and the share that is caught."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator

from harness import Bench, benchmark, duration, expect, require

COUNT = 1000
LOOP = f"""start=$(date +%s%N); for i in $(seq {COUNT}); do /bin/true $i; done
echo $(($(date +%s%N) - start))"""
CAUGHT = """SELECT count(*), count(cmdline), sum(cmdline = '/bin/true ' || number) FROM (
    SELECT cmdline, row_number() OVER (ORDER BY start_ts) AS number FROM process
    WHERE name = 'true')"""


def loop_time(bench: Bench, *recorder: object) -> float:
    laps = (bench.lap(*recorder, "sh", "-c", LOOP) for _ in range(bench.laps))
    return min(int(lap.output) for lap in laps) / 1e9


@benchmark("processes")
def processes(bench: Bench) -> Iterator[str]:
    """A loop of the shortest processes: its slowdown, and how many command lines are caught."""
    require("perf")
    path = bench.scratch / "processes.data"
    yield f"alone: {duration(loop_time(bench))}"
    theirs = loop_time(bench, "perf", "record", "--call-graph", "dwarf", "-F", 1000, "-N", "-o",
                       bench.scratch / "processes-perf.data", "--")
    yield f"perf: {duration(theirs)}"
    ours = loop_time(bench, bench.tracepane, "record", "-o", path, "--")
    answer = bench.lap(bench.tracepane, "query", path, CAUGHT, "--format", "json", "--no-cache")
    [[count, caught, right]] = json.loads(answer.output)["rows"]
    expect("processes", count, COUNT)
    expect("right command lines", right, caught)
    who = "without root" if os.geteuid() else "as root"
    yield f"tracepane: {duration(ours)}; {caught / count:.1%} of the lines caught {who}"
