"""The function table, beside the tool that belongs to each format."""

from __future__ import annotations

import gzip
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

import pprof_writer
from harness import Bench, Failure, Lap, benchmark, expect, require, versus

PPROF_SAMPLES, PPROF_FUNCTIONS = 300_000, 20_000
RECORDINGS = ("fp", 25_000, 1024), ("fp", 25_000, 16), ("dwarf", 2_500, 1024)
FOREST_FUNCTION = r"tree_\d+"


def forest(bench: Bench) -> Path:
    return bench.program("bench/forest.c", "-fno-omit-frame-pointer")


def recording(bench: Bench, stacks: str, frequency: int, count: int) -> Path:
    require("perf")
    record = ["perf", "record", "-N", "-e", "cpu-clock:u", "-F", frequency, "--call-graph", stacks]
    return bench.made(f"forest-{stacks}-{count}.data", lambda out: bench.lap(
        *record, "-o", out, forest(bench), count, 300_000, 2000))


def heap_experiment(bench: Bench) -> Path:
    require("gprofng")
    return bench.made("forest.er", lambda out: bench.lap(
        "gprofng", "collect", "app", "-H", "on", "-O", out, forest(bench), 1024, 60_000, 10))


def functions(bench: Bench, path: Path, *flags: str) -> Lap:
    return bench.best(bench.tracepane, "report", "functions", path, "--no-cache", *flags,
                      "--format", "json")


def compare(ours: Lap, column: str, theirs: Lap, pattern: str) -> None:
    """`pattern` finds a number and a name in their output."""
    found = re.findall(pattern, theirs.output.decode(), re.MULTILINE)
    if not found:
        raise Failure("the peer named no function")
    rows = {row["name"]: row[column] for row in json.loads(ours.output)["rows"]}
    for number, name in found:
        expect(name, rows.get(name, 0), int(number))


@benchmark("perf")
def perf(bench: Bench) -> Iterator[str]:
    """Beside perf report, with frame pointers and with DWARF unwinding."""
    for stacks, frequency, count in RECORDINGS:
        path = recording(bench, stacks, frequency, count)
        ours = functions(bench, path, "--no-inline")
        theirs = bench.best("perf", "report", "-i", path, "--stdio", "--children", "--no-inline",
                            "-g", "none", "-n", "--sort", "sym")
        compare(ours, "self_samples", theirs, rf"% +(\d+) +\[\.\] ({FOREST_FUNCTION})")
        samples = sum(row["self_samples"] for row in json.loads(ours.output)["rows"])
        yield f"{stacks}, {samples:,} samples in {count} functions: {versus(ours, 'perf', theirs)}"


@benchmark("gprofng")
def gprofng(bench: Bench) -> Iterator[str]:
    """Beside gprofng display text, on a heap trace."""
    path = heap_experiment(bench)
    ours = functions(bench, path, "--metric", "allocs")
    theirs = bench.best("gprofng", "display", "text", "-metrics", "i.heapalloccnt", "-functions",
                        path)
    compare(ours, "total", theirs, rf"^ *(\d+) +({FOREST_FUNCTION})$")
    yield f"{json.loads(ours.output)['total']:,} allocations: {versus(ours, 'gprofng', theirs)}"


def write_pprof(out: Path) -> None:
    draw = random.Random(1)

    def stack() -> list[str]:
        path = [0]
        for _ in range(draw.randrange(4, 40)):
            path.append((path[-1] * 31 + draw.randrange(3) + 1) % PPROF_FUNCTIONS)
        return [f"pkg.Func{number}" for number in path]

    samples = ((stack(), [draw.randrange(1, 100)], dict[str, str]()) for _ in range(PPROF_SAMPLES))
    out.write_bytes(gzip.compress(pprof_writer.profile([("samples", "count")], samples), 6))


@benchmark("pprof")
def pprof(bench: Bench) -> Iterator[str]:
    """Beside go tool pprof -top."""
    require("go")
    path = bench.made("large.pprof", write_pprof)
    ours = functions(bench, path)
    theirs = bench.best("go", "tool", "pprof", "-top", "-symbolize=none", "-nodefraction=0", path)
    compare(ours, "total", theirs, r" (\d+) +[\d.e-]+% +(pkg\.\w+)$")
    yield f"{PPROF_SAMPLES:,} stacks: {versus(ours, 'pprof', theirs)}"
