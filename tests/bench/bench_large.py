"""Traces that are large in each way that a trace can be."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Lap, benchmark, duration, expect, remove, require

# What grows, its full size, and what else the generator needs for that.
SHAPES: list[tuple[str, int, list[object]]] = [
    ("threads", 10_000, []),
    ("names", 1_000_000, ["--stacks", "{}"]),
    ("stacks", 1_000_000, ["--depth", 24]),
    ("depth", 10_000, ["--stacks", "{}", "--threads", 4]),
]
VIEWS = ["summary"], ["tree", "--invert"], ["slices"]

RANKS, SHARDS, SLICES_PER_RANK = 256, 4, 20_000
HUGE_SLICES, HUGE_MEMORY = 100_000_000, 2 << 30


@benchmark("shapes")
def shapes(bench: Bench) -> Iterator[str]:
    """Load and view, as threads, names, stacks or depth grow tenfold along with the slices."""
    for what, full, others in SHAPES:
        paths = []
        for size, slices in (full // 10, 400_000), (full, 4_000_000):
            more = [str(word).format(size) for word in others]
            path, totals = bench.trace("--format", "trackevent", "--slices", slices,
                                       f"--{what}", size, *more)
            bench.load(path, totals, "--no-cache")
            paths.append(path)
        for view in VIEWS:
            small, large = (bench.best(bench.tracepane, "report", *view, path, "--no-cache")
                            for path in paths)
            yield (f"{full:,} {what}, {' '.join(view)}: {large};"
                   f" {large.seconds / small.seconds:.1f} times a tenth of it")


def write_ranks(bench: Bench, directory: Path) -> None:
    directory.mkdir()
    for rank in range(RANKS):
        generate = [bench.program("bench/maketrace.c"), "--format", "dftracer", "--threads", 4,
                    "--slices", SLICES_PER_RANK, "--seed", rank + 1]
        with (directory / f"rank-{rank}.pfw.gz").open("wb") as packed:
            subprocess.run(["gzip", "-1"], input=bench.lap(*generate).output, stdout=packed,
                           check=True)


def seconds(lap: Lap) -> float:
    return lap.seconds


@benchmark("shards")
def shards(bench: Bench) -> Iterator[str]:
    """A directory of DFTracer ranks: loaded directly, and from shards."""
    traces = bench.made("ranks", lambda directory: write_ranks(bench, directory))
    cache = bench.scratch / "shards"
    index = [bench.tracepane, "index", traces, "--cache-dir", cache]
    # A cache without room gives its shards, and takes no whole trace.
    query = [bench.tracepane, "query", traces, "--cache-dir", cache, "--cache-size", 1,
             "SELECT count(*), sum(dur), sum(id * depth), sum(parent_id) FROM slice"]

    def index_afresh() -> Lap:
        laps = []
        for _ in range(bench.laps):
            laps.append(bench.lap(*index))
            for entry in set(cache.glob("*")) - set(cache.glob("*-of-*")):
                remove(entry)
        return min(laps, key=seconds)

    remove(cache)
    loaded = bench.best(*query, "--no-cache")
    yield f"{RANKS} ranks of {SLICES_PER_RANK:,} slices, a query: {loaded}"
    yield f"indexing them: {index_afresh()}"

    slowest = max((bench.lap(*index, "--jobs", 1, "--shard", f"{shard + 1}/{SHARDS}")
                   for shard in range(SHARDS)), key=seconds)
    size = sum(entry.stat().st_size for entry in cache.glob("*"))
    yield f"the slowest of {SHARDS} shards, on one core: {slowest}; all take {size >> 20} MiB"
    merged = bench.best(*query)
    expect("the answer from the shards", merged.output, loaded.output)
    yield f"the query from the shards: {merged}"
    yield f"indexing from the shards: {index_afresh()}"


@benchmark("huge", by_default=False)
def huge(bench: Bench) -> Iterator[str]:
    """100 million slices in 2 GiB: index, reopen, query, and the tree of a range."""
    require("prlimit")
    path, totals = bench.trace("--format", "trackevent", "--slices", HUGE_SLICES, "--threads", 64)
    cache = bench.scratch / "huge"
    remove(cache)
    capped = ["prlimit", f"--data={HUGE_MEMORY}", bench.tracepane]
    flags = [path, "--memory", HUGE_MEMORY, "--cache-dir", cache]
    indexed = bench.lap(*capped, "index", *flags)
    size = sum(entry.stat().st_size for entry in cache.rglob("*"))
    yield f"index of {path.stat().st_size / 1e9:.1f} GB: {indexed}; cache {size / 1e9:.1f} GB"

    yield f"summary: {bench.best(*capped, 'report', 'summary', *flags)}"
    for span in "1%..99%", "40%..60%":
        yield f"tree of {span}: {bench.best(*capped, 'report', 'tree', *flags, '--time', span)}"

    scan = bench.lap(*capped, "query", *flags, "--format", "json",
                     "SELECT count(*), sum(dur) FROM slice")
    expect("slices and their time", json.loads(scan.output)["rows"],
           [[totals["slices"], totals["dur"]]])
    yield f"SQL over every slice: {scan}"
    remove(cache)


@benchmark("reopen")
def reopen(bench: Bench) -> Iterator[str]:
    """The summary of ten million slices: at first, and from the cache."""
    path, _ = bench.trace("--format", "trackevent", "--slices", 10_000_000)
    summary = [bench.tracepane, "report", "summary", path]
    fresh = bench.best(*summary, "--no-cache")
    bench.lap(bench.tracepane, "index", path)
    again = bench.best(*summary)
    expect("the summary from the cache", again.output, fresh.output)
    yield f"first {duration(fresh.seconds)}, again {duration(again.seconds)}"
