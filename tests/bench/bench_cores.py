"""What a summary would take on a large machine, by the model in many_cores.c."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench_load import FORMATS, SLICES
from bench_peers import heap_experiment, recording
from harness import Bench, Skip, benchmark, duration, expect

CORES = 2, 16, 64


def predict(bench: Bench, path: Path, cores: int, answer: bytes) -> float:
    model = bench.tracepane.parent / "tests/bench/many_cores"
    if not model.exists():
        raise Skip("`make bench` builds the model")
    command = [str(model), "report", "summary", str(path), "--no-cache", "--jobs", str(cores)]
    laps = [subprocess.run(command, capture_output=True, env=bench.env, check=True)
            for _ in range(bench.laps)]
    expect(f"the summary on {cores} cores", laps[0].stdout, answer)
    return min(float(lap.stderr.split()[-2]) for lap in laps)


def inputs(bench: Bench) -> Iterator[tuple[str, Path]]:
    for kind in FORMATS:
        yield kind, bench.trace("--format", kind, "--slices", SLICES)[0]
    yield "perf", recording(bench, "fp", 25_000, 1024)
    yield "gprofng", heap_experiment(bench)


@benchmark("cores")
def cores(bench: Bench) -> Iterator[str]:
    """The summary on one core and on two; its serial share, and the time on 16 and 64."""
    for name, path in inputs(bench):
        one, two = (bench.best(bench.tracepane, "report", "summary", path, "--no-cache",
                               "--jobs", jobs) for jobs in (1, 2))
        times = {count: predict(bench, path, count, one.output) for count in (1, *CORES)}
        serial = min((count * times[count] / times[1] - 1) / (count - 1) for count in CORES[1:])
        predicted = ", ".join(f"{duration(times[count])} on {count}" for count in CORES)
        yield (f"{name}: {duration(one.seconds)} on 1, {duration(two.seconds)} on 2"
               f" ({two.cpu_seconds / two.seconds:.1f} busy); predicted {predicted};"
               f" serial share {serial:.0%}")
