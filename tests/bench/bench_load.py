"""How fast each reader loads, beside the least that the job could cost."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, benchmark, duration

SLICES = 2_000_000
FORMATS = "chrome", "begin-end", "dftracer", "trackevent", "ftrace", "systrace"


def measure(bench: Bench, name: str, path: Path, totals: dict[str, int], floor: list[str]) -> str:
    ours = bench.load(path, totals, "--no-cache")
    alone = bench.load(path, totals, "--no-cache", "--jobs", 1)
    least = bench.best(*floor)
    return (f"{name}: {path.stat().st_size / 1e6:.0f} MB in {ours};"
            f" one core {duration(alone.seconds)}; {floor[0]} {duration(least.seconds)}")


@benchmark("load")
def load(bench: Bench) -> Iterator[str]:
    """Two million slices in each format: on all cores, on one, and only read or inflated."""
    for kind in FORMATS:
        path, totals = bench.trace("--format", kind, "--slices", SLICES)
        yield measure(bench, kind, path, totals, ["dd", f"if={path}", "of=/dev/null", "bs=256k"])

    path, totals = bench.trace("--format", "dftracer", "--slices", SLICES)

    def compress(out: Path) -> None:
        with out.open("wb") as packed:
            subprocess.run(["gzip", "-c", path], stdout=packed, check=True)

    packed = bench.made(f"{path.name}.gz", compress)
    inflater = "igzip" if shutil.which("igzip") else "gzip"
    yield measure(bench, "dftracer, gzip", packed, totals, [inflater, "-t", str(packed)])
