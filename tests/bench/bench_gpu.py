"""`report gpu` beside the load of the same trace."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from harness import TESTS, Bench, Failure, benchmark, expect

sys.path.insert(0, str(TESTS / "support"))
from gpu_trace import Rank, training  # noqa: E402

EVENTS, RANKS = 2_000_000, 1000
KERNELS_OF_STEP, KERNEL = 1000, 8


def write_long_run(path: Path) -> None:
    """The hardest case: a third of the events are kernels, each with a gap before it."""
    job = Rank()
    with path.open("w") as out:
        out.write('{"traceEvents":[\n')
        for number in range(EVENTS // (3 * KERNELS_OF_STEP) + 1):
            with job.inside(f"ProfilerStep#{number}"), job.inside("forward"):
                for i in range(KERNELS_OF_STEP):
                    job.operator(f"aten::op{i % 50}", f"kernel{i % 200}", KERNEL, host=10)
            out.write("," * (number > 0) + ",\n".join(map(json.dumps, job.events)))
            job.events.clear()
        out.write("]}")


def write_ranks(path: Path) -> None:
    for rank in range(RANKS):
        training(rank, steps=50, loading=30000 * (rank == 13), reducing=2000).write(path)


@benchmark("gpu")
def gpu(bench: Bench) -> Iterator[str]:
    """report gpu on two million events, which may take twice as long as loading them."""
    long_run = (EVENTS // (3 * KERNELS_OF_STEP) + 1) * KERNELS_OF_STEP * KERNEL * 1000
    for name, write, compute in (("one-rank", write_long_run, long_run),
                                 (f"{RANKS}-ranks", write_ranks, RANKS * 50 * 20_000_000)):
        path = bench.made(f"gpu-{name}", write)
        load = bench.best(bench.tracepane, "query", path, "--no-cache",
                          "SELECT count(*) FROM slice")
        report = bench.best(bench.tracepane, "report", "gpu", path, "--no-cache",
                            "--format", "json")
        expect(name, sum(row["compute"] for row in json.loads(report.output)["rows"]), compute)
        ratio = report.seconds / load.seconds
        yield f"{name}: report gpu {report}; loading {load}; {ratio:.1f} times as long"
        if ratio > 2:
            raise Failure(f"{name}: more than twice as long as loading")
