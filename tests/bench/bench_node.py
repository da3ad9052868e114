"""What recording costs a Node program."""

import os
from collections.abc import Iterator

from harness import Bench, benchmark, duration

WORK = {
    "start": "0",
    "a hot loop": "let s = 0; for (let i = 0; i < 3e8; i++) s = (s * 31 + i) % 1000003",
    "compiling": "for (let i = 0; i < 3e4; i++) new Function('x', `return x + ${i}`)(i)",
}


@benchmark("node")
def node(bench: Bench) -> Iterator[str]:
    """Wall time alone, recorded with native frames only, and recorded with V8's log."""
    path = bench.scratch / "node.data"
    record = [bench.tracepane, "record", "--no-cache", "-o", path]
    prefixes: list[list[object]] = [[], [*record, "--no-runtimes", "--"], [*record, "--"]]
    for program in os.environ.get("TEST_NODES", "node").split(":"):
        for name, script in WORK.items():
            work = [program, "-p", f"{script}; process.uptime()"]
            alone, native, named = (
                min(float(bench.lap(*before, *work).output) for _ in range(bench.laps))
                for before in prefixes)
            yield (f"{program}, {name}: {duration(alone)} alone, {duration(native)} with"
                   f" --no-runtimes, and {duration(named)} ({named / alone - 1:+.1%}) recorded")
    for each in path, path.with_suffix(".data.old"):
        each.unlink(missing_ok=True)
