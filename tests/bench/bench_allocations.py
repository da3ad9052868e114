"""The cost of recording allocations."""

from __future__ import annotations

import re
import statistics
from collections.abc import Iterator

from harness import Bench, benchmark, duration, require

THREADS, TREES = 2, 600


@benchmark("allocations")
def allocations(bench: Bench) -> Iterator[str]:
    """The time that --allocations adds to ten million allocations, beside heaptrack."""
    require("heaptrack")
    work = [bench.program("bench/heap_work.c", "-pthread"), THREADS, TREES]
    recorders: dict[str, list[object]] = {
        "alone": [],
        "tracepane": [bench.tracepane, "record", "--allocations", "--no-browse", "-o",
                      bench.scratch / "heap.data", "--"],
        "heaptrack": ["heaptrack", "-o", bench.scratch / "heaptrack"],
    }
    times: dict[str, list[float]] = {name: [] for name in recorders}
    for _ in range(bench.laps):
        for name, recorder in recorders.items():
            output = bench.lap(*recorder, *work).output.decode()
            times[name].append(float(re.findall(r"^\d+\.\d+$", output, re.M)[0]))
    alone, ours, theirs = (statistics.median(laps) for laps in times.values())
    yield f"alone: {duration(alone)}; tracepane: {duration(ours)}; heaptrack: {duration(theirs)}"
    yield f"tracepane adds {(ours - alone) / (theirs - alone):.1%} of what heaptrack does"
