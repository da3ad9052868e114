"""What recording costs a Python program, and how true its shares are."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, benchmark, duration, expect

ROUNDS = 2500


@benchmark("python")
def python(bench: Bench) -> Iterator[str]:
    """The slowdown at the default rate, and shares beside those that the program timed itself."""
    path = bench.scratch / "python.data"
    record = [bench.tracepane, "record", "--no-cache", "-o", path, "--"]
    for interpreter in os.environ.get("TEST_PYTHONS", sys.executable).split(":"):
        work = [interpreter, Path(__file__).resolve().with_name("known_shares.py"), ROUNDS]
        alone = json.loads(bench.best(*work).output)["seconds"]
        laps = [json.loads(bench.lap(*record, *work).output) for _ in range(bench.laps)]
        times = laps[-1]["times"]
        rows = json.loads(bench.lap(bench.tracepane, "report", "functions", path, "--no-cache",
                                    "--format", "json").output)["rows"]
        seen = {row["name"]: row["total"] for row in rows if row["name"] in times}
        error = max(abs(seen[name] / sum(seen.values()) - times[name] / sum(times.values()))
                    for name in times)
        slowdown = min(lap["seconds"] for lap in laps) / alone - 1
        yield (f"{interpreter}: {duration(alone)} alone, and {slowdown:+.1%} recorded;"
               f" shares differ by at most {100 * error:.1f} points")
        expect("shares within 3 points", error < 0.03, True)
    for each in path, path.with_suffix(".data.old"):
        each.unlink(missing_ok=True)
