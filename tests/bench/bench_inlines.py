"""A large C++ program with the debug information that Debian ships: the gold linker."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Failure, Skip, benchmark, expect, require, versus

LINKS = 40
LINK = """for link in $(seq "$1"); do
    g++ -fuse-ld=gold -shared -o gold-output.so \\
        -Wl,--icf=all,--gc-sections,-O2,--whole-archive,"$2",--no-whole-archive || exit
done"""


def require_debug_file(bench: Bench) -> None:
    gold = bench.lap("sh", "-c", 'readelf -n "$(command -v ld.gold)"').output.decode()
    found = re.search(r"Build ID: (..)(\w+)", gold)
    if not found or not Path("/usr/lib/debug/.build-id", found[1], f"{found[2]}.debug").exists():
        raise Skip("ld.gold has no debug file: install binutils-x86-64-linux-gnu-dbg or its like")


def record_gold(bench: Bench, path: Path) -> None:
    library = bench.lap("g++", "-print-file-name=libstdc++.a").output.decode().strip()
    bench.lap("perf", "record", "-N", "-e", "cpu-clock:u", "-F", 2000, "--call-graph", "dwarf",
              "-o", path, "--", "sh", "-c", LINK, "sh", LINKS, library)


@benchmark("inlines", by_default=False)
def inlines(bench: Bench) -> Iterator[str]:
    """DWARF stacks of the gold linker with its inlined calls, beside perf report."""
    require("perf", "ld.gold", "g++", "readelf")
    require_debug_file(bench)
    path = bench.made("gold.data", lambda out: record_gold(bench, out))
    ours = bench.best(bench.tracepane, "report", "functions", path, "--format", "json",
                      "--no-cache")
    # It can take minutes, so it runs once.
    theirs = bench.lap("perf", "report", "-i", path, "--stdio", "--inline", "--children",
                       "-g", "none", "--sort", "sym")

    report = json.loads(ours.output)
    total = re.search(rb"Event count \(approx.\): (\d+)", theirs.output)
    expect("the total weight", report["total"], total and int(total[1]))
    folded = bench.lap(bench.tracepane, "report", "functions", path, "--format", "json",
                       "--no-cache", "--no-inline")
    functions, not_inlined = len(report["rows"]), len(json.loads(folded.output)["rows"])
    if functions <= not_inlined or b"(inlined)" not in theirs.output:
        raise Failure("a report has no inlined functions")
    yield (f"{report['samples']} samples, {path.stat().st_size >> 20} MiB;"
           f" {functions} functions, {not_inlined} without the inlined ones")
    yield f"functions, inclusive: {versus(ours, 'perf report', theirs)}"
