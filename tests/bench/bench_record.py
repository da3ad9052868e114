"""The cost of recording."""

from __future__ import annotations

import json
import os
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, field

from harness import Bench, benchmark, duration, require

FREQUENCY = 10000
ROUNDS = 60000
TRIPS = 300000


@dataclass
class Contender:
    recorder: list[object]
    work: list[float] = field(default_factory=list)
    whole: list[float] = field(default_factory=list)
    lost: int = 0
    size: int = 0

    def run(self, bench: Bench, work: list[object]) -> None:
        path = bench.scratch / "overhead.data"
        lap = bench.lap(*([*self.recorder, "-o", path, "--"] if self.recorder else []), *work)
        self.work.append(float(lap.output.split()[-1]))
        self.whole.append(lap.seconds)
        if self.recorder:
            info = bench.lap(bench.tracepane, "report", "info", path, "--format", "json",
                             "--no-cache")
            self.lost += sum(warning["count"] for warning in json.loads(info.output)["warnings"]
                             if "lost" in warning["message"])
            self.size = path.stat().st_size
            path.unlink()


def compare(bench: Bench, contenders: dict[str, Contender], work: list[object]) -> Iterator[str]:
    """They take turns, so that a change in the machine's speed hits all alike."""
    alone = Contender([])
    for _ in range(bench.laps):
        for contender in alone, *contenders.values():
            contender.run(bench, work)

    base = statistics.median(alone.work)
    yield f"alone: {duration(base)}"
    for name, contender in contenders.items():
        yield (f"{name}: {statistics.median(contender.work) / base - 1:.1%} slower;"
               f" {duration(statistics.median(contender.whole))} with start and finish;"
               f" {contender.size / 2**20:.1f} MiB; {contender.lost} records lost")


@benchmark("record")
def record(bench: Bench) -> Iterator[str]:
    """The slowdown of fixed work on all cores at 10 kHz, beside perf record."""
    require("perf")
    program = bench.program("bench/fixed_work.c", "-fno-omit-frame-pointer", "-pthread")
    contenders = {}
    sampling = ["record", "-e", "cpu-clock:u", "-F", FREQUENCY]
    contenders["default, tracepane"] = Contender([bench.tracepane, *sampling, "--waits", "times"])
    for stacks in "fp", "dwarf,8192":
        same = [*sampling, "--call-graph", stacks]
        contenders[f"{stacks}, tracepane"] = Contender([bench.tracepane, *same, "--waits", "times"])
        contenders[f"{stacks}, perf"] = Contender(
            ["perf", *same, "--switch-events", "--sample-cpu", "-N"])

    yield from compare(bench, contenders, [program, len(os.sched_getaffinity(0)), ROUNDS])


@benchmark("record-default")
def record_default(bench: Bench) -> Iterator[str]:
    """The same with no options, beside perf record with none and with whole stacks."""
    require("perf")
    program = bench.program("bench/fixed_work.c", "-pthread")
    yield from compare(bench, {
        "tracepane": Contender([bench.tracepane, "record"]),
        "perf": Contender(["perf", "record", "-N"]),
        "dwarf, perf": Contender(["perf", "record", "-N", "--call-graph", "dwarf"]),
    }, [program, len(os.sched_getaffinity(0)), 4 * ROUNDS])


@benchmark("record-switches")
def record_switches(bench: Bench) -> Iterator[str]:
    """The slowdown of two threads that do nothing but wake each other."""
    require("perf")
    program = bench.program("programs/gossip.c", "-pthread")
    yield from compare(bench, {
        "tracepane": Contender([bench.tracepane, "record"]),
        "no waits, perf": Contender(["perf", "record", "-N"]),
        "switches, perf": Contender(["perf", "record", "-N", "--switch-events"]),
    }, [program, f"banter={TRIPS}"])
