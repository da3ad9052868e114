"""callgrind's and heaptrack's files beside those tools' own reports."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Failure, Lap, benchmark, duration, expect, require, versus

SOURCE = """#include <map>
#include <regex>
#include <string>
bool matches(const std::map<std::string, std::regex> &patterns, const std::string &text)
{
    return std::regex_match(text, patterns.at(text));
}
"""
COPIES = 8
REPEAT_CHANGES = '''{ zstd -dc "$1"; for _ in $(seq 2 "$2"); do zstd -dc "$1" | grep '^[-+]'; done
} | zstd -qo "$3"'''


def compilation(bench: Bench, *flags: str) -> list[object]:
    """A run of a large C++ program: the compiler itself."""
    require("g++")
    source = bench.scratch / "patterns.cpp"
    source.write_text(SOURCE)
    expanded = bench.made("patterns.ii", lambda out: bench.lap("g++", "-E", source, "-o", out))
    compiler = bench.lap("g++", "-print-prog-name=cc1plus").output.decode().strip()
    return [compiler, "-quiet", "-fpreprocessed", *flags, expanded, "-o", "/dev/null"]


def read(bench: Bench, path: Path, metric: str, total: int) -> Lap:
    lap = bench.best(bench.tracepane, "report", "functions", path, "--metric", metric,
                     "--no-cache", "--format", "json", "--limit", 20)
    expect(path.name, json.loads(lap.output)["total"], total)
    return lap


def figure(pattern: str, report: Lap) -> int:
    found = re.search(pattern, report.output.decode(errors="replace"))
    if not found:
        raise Failure(f"the report has no {pattern}")
    return int(found[1].replace(",", ""))


def size(path: Path) -> str:
    return f"{path.stat().st_size / 1e6:.1f} MB"


def growth(once: Lap, longer: Lap) -> str:
    if longer.cpu_seconds > COPIES * once.cpu_seconds * 1.5:
        raise Failure(f"{COPIES} times the file takes {duration(longer.cpu_seconds)} of CPU time")
    if longer.peak_bytes > 2 * once.peak_bytes:
        raise Failure(f"{COPIES} times the file takes {longer.peak_bytes >> 20} MiB")
    return f"{COPIES} times as long: {longer}"


@benchmark("callgrind")
def callgrind(bench: Bench) -> Iterator[str]:
    """The call graph of the C++ compiler, beside callgrind_annotate."""
    require("valgrind", "callgrind_annotate")
    path = bench.made("compiler.callgrind", lambda out: bench.lap(
        "valgrind", "--tool=callgrind", "--dump-instr=yes", f"--callgrind-out-file={out}",
        *compilation(bench)))
    theirs = bench.lap("callgrind_annotate", "--auto=no", path)
    total = figure(r"([\d,]+) .*PROGRAM TOTALS", theirs)
    ours = read(bench, path, "Ir", total)
    yield f"{size(path)}: {versus(ours, 'callgrind_annotate', theirs)}"
    longer = bench.made("longer.callgrind", lambda out: out.write_bytes(path.read_bytes() * COPIES))
    yield growth(ours, read(bench, longer, "Ir", total * COPIES))


@benchmark("heaptrack")
def heaptrack(bench: Bench) -> Iterator[str]:
    """The allocations of the C++ compiler, beside heaptrack_print."""
    require("heaptrack", "heaptrack_print", "zstd")

    def record(out: Path) -> None:
        bench.lap("heaptrack", "-o", out, *compilation(bench, "-O1"))
        shutil.move(f"{out}.zst", out)

    def repeat(out: Path) -> None:
        bench.lap("sh", "-c", REPEAT_CHANGES, "sh", path, COPIES, out)

    path = bench.made("compiler.heaptrack.zst", record)
    theirs = bench.best("heaptrack_print", path)
    total = figure(r"calls to allocation functions: (\d+)", theirs)
    ours = read(bench, path, "allocs", total)
    yield f"{size(path)}: {versus(ours, 'heaptrack_print', theirs)}"
    longer = bench.made("longer.heaptrack.zst", repeat)
    yield growth(ours, read(bench, longer, "allocs", total * COPIES))
