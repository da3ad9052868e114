"""What it costs to have much less memory than the work would take."""

from __future__ import annotations

import random
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, benchmark, duration, expect

EVENTS, BUDGET = 1_500_000, "256M"


def write_distinct(out: Path, template: str) -> None:
    draw = random.Random(1)
    with out.open("w") as text:
        for n in range(EVENTS):
            text.write(f'{{"id":{n},"pid":1,"tid":{1 + n % 8},"ph":"X","ts":{100 * n},'
                       f'"dur":{draw.randrange(1, 90)},{template % draw.getrandbits(32)}}}\n')


@benchmark("budget")
def budget(bench: Bench) -> Iterator[str]:
    """A million and a half distinct paths or names, with --memory 256M and without."""
    paths = bench.made("paths.pfw", lambda out: write_distinct(
        out, '"name":"read","cat":"POSIX","args":{"fname":"/data/%d.jpg","ret":4096}'))
    names = bench.made("names.pfw", lambda out: write_distinct(
        out, '"name":"GET /item/%d","cat":"http"'))
    for view, path in ("io", paths), ("slices", names), ("summary", names):
        command = [bench.tracepane, "report", view, path, "--no-cache"]
        free, bound = bench.best(*command), bench.best(*command, "--memory", BUDGET)
        expect(f"{view} under {BUDGET}", bound.output, free.output)
        yield (f"{view}: {duration(free.cpu_seconds)} of CPU in {free.peak_bytes >> 20} MiB;"
               f" {duration(bound.cpu_seconds)} in {bound.peak_bytes >> 20} MiB")
