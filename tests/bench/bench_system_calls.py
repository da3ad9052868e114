"""The cost of recording system calls."""

from __future__ import annotations

import json
from collections.abc import Iterator

from harness import Bench, benchmark, duration, expect, require

BLOCKS = 200_000


@benchmark("syscalls")
def syscalls(bench: Bench) -> Iterator[str]:
    """The time that --syscalls adds to a program, beside strace -f -T."""
    require("strace")
    path, log = bench.scratch / "calls.data", bench.scratch / "calls.log"
    ours = [bench.tracepane, "record", "--no-cache", "--syscalls", "-o", path, "--"]
    programs: dict[str, list[object]] = {
        "find": ["find", "/usr", "-xdev", "-size", "+999G"],
        "dd": ["dd", "if=/dev/zero", "of=/dev/null", "bs=512", f"count={BLOCKS}"],
    }
    for name, work in programs.items():
        alone = bench.best(*work).seconds
        added = bench.best(*ours, *work).seconds - alone
        theirs = bench.lap("strace", "-f", "-T", "-o", log, *work).seconds - alone
        [[calls, writes]] = json.loads(bench.lap(
            bench.tracepane, "query", path, "--format", "json", "--no-cache",
            "SELECT count(*), sum(name = 'write') FROM slice").output)["rows"]
        expect(f"{name}'s writes", writes >= BLOCKS, name == "dd")
        yield (f"{name}: {calls:,} calls in {duration(alone)}; adds {duration(added)},"
               f" {added / theirs:.1%} of strace's {duration(theirs)};"
               f" {path.stat().st_size / calls:.0f} bytes a call")
    for each in path, log, path.with_suffix(".data.old"):
        each.unlink(missing_ok=True)
