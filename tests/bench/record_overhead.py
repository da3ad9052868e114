#!/usr/bin/env python3
"""How much `tracepane record` and `perf record` slow down fixed work on all cores."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
TRACEPANE = os.environ.get("TRACEPANE", str(HERE.parents[1] / "build/tracepane"))


@dataclass
class Lap:
    work: float
    whole: float
    lost: int = 0
    size: int = 0


def lap(recorder: list[str], work: list[str], output: Path) -> Lap:
    command = [*recorder, "-o", str(output), "--", *work] if recorder else work
    start = time.monotonic()
    done = subprocess.run(command, check=True, capture_output=True, stdin=subprocess.DEVNULL)
    result = Lap(float(done.stdout), time.monotonic() - start)
    if recorder:
        info = subprocess.check_output(
            [TRACEPANE, "report", "info", str(output), "--format", "json", "--no-cache"])
        result.lost = sum(warning["count"] for warning in json.loads(info)["warnings"]
                          if "fell behind" in warning["message"])
        result.size = output.stat().st_size
        output.unlink()
    return result


def recorders(frequency: int) -> dict[str, list[str]]:
    result: dict[str, list[str]] = {"nothing": []}
    for stacks in "fp", "dwarf,8192":
        same = ["record", "-e", "cpu-clock:u", "-F", str(frequency), "--call-graph", stacks]
        result[f"tracepane {stacks}"] = [TRACEPANE, *same, "--waits", "times"]
        result[f"perf {stacks}"] = ["perf", *same, "--switch-events", "--sample-cpu", "-N"]
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--laps", type=int, default=5)
    parser.add_argument("--frequency", type=int, default=10000)
    parser.add_argument("--rounds", type=int, default=200000, help="of work on each thread")
    options = parser.parse_args()

    commands = recorders(options.frequency)
    laps: dict[str, list[Lap]] = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as folder:
        work = [f"{folder}/fixed_work", str(len(os.sched_getaffinity(0))), str(options.rounds)]
        subprocess.run(["cc", "-O2", "-g", "-fno-omit-frame-pointer", "-pthread",
                        str(HERE / "fixed_work.c"), "-o", work[0]], check=True)
        for _ in range(options.laps):
            for name, recorder in commands.items():
                laps[name].append(lap(recorder, work, Path(folder) / "perf.data"))

    alone = statistics.median(done.work for done in laps["nothing"])
    print(f"{'recorder':22} {'work':>8} {'slowdown':>9} {'in all':>8} {'file':>10} {'lost':>7}")
    for name, results in laps.items():
        seconds = statistics.median(done.work for done in results)
        print(f"{name:22} {seconds:7.3f}s {seconds / alone - 1:9.1%}"
              f" {statistics.median(done.whole for done in results):7.3f}s"
              f" {results[-1].size / 2**20:6.1f} MiB {sum(done.lost for done in results):7}")


if __name__ == "__main__":
    main()
