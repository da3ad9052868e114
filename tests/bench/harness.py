"""What benchmarks share: the registry, timing, and inputs that are made once and kept.

A benchmark is a function in a file bench_*.py beside this one. It yields one line for each figure,
and checks every answer that it times:

    @benchmark("example")
    def example(bench: Bench) -> Iterator[str]:
        '''What it measures, for --list.'''
        path, totals = bench.trace("--slices", 1000)
        yield f"summary: {bench.best(bench.tracepane, 'report', 'summary', path)}"
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]


class Skip(Exception):
    """This machine lacks what the benchmark needs."""


class Failure(Exception):
    """A command failed, or its answer was wrong."""


@dataclass(frozen=True)
class Lap:
    """One run of a command."""

    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: bytes

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {self.peak_bytes >> 20} MiB"


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def versus(ours: Lap, peer: str, theirs: Lap) -> str:
    return f"{ours}; {peer} {theirs}; {theirs.seconds / ours.seconds:.1f} times as fast"


def expect(what: str, got: object, wanted: object) -> None:
    if got != wanted:
        raise Failure(f"{what}: got {got}, expected {wanted}")


def require(*tools: str) -> None:
    for tool in tools:
        if not shutil.which(tool):
            raise Skip(f"{tool} is not installed")


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


class Bench:
    """Runs commands away from the user's cache and settings, and off the network."""

    def __init__(self, tracepane: Path, scratch: Path, laps: int) -> None:
        self.tracepane, self.scratch, self.laps = tracepane, scratch, laps
        self.env = {
            name: value for name, value in os.environ.items() if not name.startswith("TRACEPANE_")
        }
        for kind in ("cache", "config", "state"):
            self.env[f"XDG_{kind.upper()}_HOME"] = str(scratch / kind)
        self.env.update(DEBUGINFOD_URLS="", LC_ALL="C.UTF-8")

    def lap(self, *command: object) -> Lap:
        """Runs a command once, in the scratch directory."""
        words = [str(word) for word in command]
        Path("/proc/self/clear_refs").write_text("5")  # or the child's peak starts from ours
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            start = time.monotonic()
            child = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=output, stderr=errors,
                                     env=self.env, cwd=self.scratch)
            _, status, usage = os.wait4(child.pid, 0)
            seconds = time.monotonic() - start
            child.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            errors.seek(0)
            if child.returncode:
                complaint = errors.read()[-500:].decode(errors="replace").strip()
                raise Failure(f"{' '.join(words)}: exit {child.returncode}: {complaint}")
            cpu_seconds = usage.ru_utime + usage.ru_stime
            return Lap(seconds, cpu_seconds, usage.ru_maxrss * 1024, output.read())

    def best(self, *command: object) -> Lap:
        """The fastest of several laps."""
        return min((self.lap(*command) for _ in range(self.laps)), key=lambda lap: lap.seconds)

    def load(self, path: Path, totals: dict[str, int], *flags: object) -> Lap:
        """Times a query over every slice of a trace, and checks its answer."""
        lap = self.best(self.tracepane, "query", path, "--format", "json", *flags,
                        "SELECT count(*), sum(dur) FROM slice WHERE dur >= 0")
        expect(path.name, json.loads(lap.output)["rows"], [[totals["slices"], totals["dur"]]])
        return lap

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """The file or directory `name`, which `make` writes unless an earlier run did."""
        path = self.scratch / name
        if not path.exists():
            draft = self.scratch / f"draft-{name}"
            remove(draft)
            make(draft)
            draft.rename(path)
        return path

    def program(self, source: str, *flags: str) -> Path:
        """Compiles a file below tests/, again whenever it has changed."""
        path = TESTS / source
        compiler = "c++" if path.suffix == ".cpp" else "cc"
        require(compiler)
        name = f"{path.stem}-{path.stat().st_mtime_ns:x}"
        return self.made(name, lambda out: self.lap(compiler, "-O2", "-g", path, *flags, "-o", out))

    def trace(self, *options: object) -> tuple[Path, dict[str, int]]:
        """A trace that maketrace writes with these options, and its totals."""
        words = [str(option) for option in options]
        name = "-".join(word.strip("-") for word in words)
        totals = self.scratch / f"{name}.totals"

        def generate(out: Path) -> None:
            command = [str(self.program("bench/maketrace.c")), *words]
            with out.open("wb") as events, totals.open("wb") as sums:
                subprocess.run(command, stdout=events, stderr=sums, check=True)

        return self.made(f"{name}.trace", generate), json.loads(totals.read_text())


Measure = Callable[[Bench], Iterator[str]]


@dataclass(frozen=True)
class Benchmark:
    measure: Measure
    by_default: bool


BENCHMARKS: dict[str, Benchmark] = {}


def benchmark(name: str, by_default: bool = True) -> Callable[[Measure], Measure]:
    """Registers a benchmark. One that takes many minutes or gigabytes runs only when named."""

    def register(measure: Measure) -> Measure:
        BENCHMARKS[name] = Benchmark(measure, by_default)
        return measure

    return register
