"""Builds the programs of tests/programs, and records and reads them with perf."""

from __future__ import annotations

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
WITH_FRAMES = ("-O1", "-fno-omit-frame-pointer")
WITHOUT_FRAMES = ("-O2", "-fomit-frame-pointer")


@functools.cache
def shared_folder() -> Path:
    """A folder that any user may read, which lasts as long as the tests."""
    folder = Path(tempfile.mkdtemp(prefix="tracepane-live-"))
    folder.chmod(0o755)
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@functools.cache
def build(source: str, *flags: str) -> Path:
    """`source` is relative to tests/programs."""
    path = ROOT / "tests/programs" / source
    compiler = "c++" if path.suffix == ".cpp" else "cc"
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    folder = Path(tempfile.mkdtemp(dir=shared_folder()))
    folder.chmod(0o755)
    subprocess.run([compiler, "-g", "-pthread", *flags, path.resolve(), "-o", folder / path.stem],
                   check=True)
    return folder / path.stem


def perf(*args: object) -> str:
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")
    env = dict(os.environ, HOME=str(shared_folder()), DEBUGINFOD_URLS="")
    done = subprocess.run(["perf", *map(str, args)], capture_output=True, text=True, env=env,
                          stdin=subprocess.DEVNULL, timeout=120)
    if done.returncode and args[0] == "record" and args[-1] == "true":
        pytest.skip(f"perf may not record here: {' '.join(done.stderr.split()[:30])}")
    assert done.returncode == 0, done.stderr
    return done.stdout


@functools.cache
def perf_record(*args: object) -> Path:
    """The file that `perf record ARGS` writes."""
    output = Path(tempfile.mkdtemp(dir=shared_folder())) / "perf.data"
    common = ["record", "-N", "-e", "cpu-clock:u", "-o"]
    perf(*common, output.with_name("trial"), "true")
    perf(*common, output, *args)
    return output


def perf_samples(path: Path, key: str, event: str = "cpu-clock") -> dict[str, int]:
    """The exclusive samples that `perf report` gives each value of a sort key."""
    text = perf("report", "-i", path, "--stdio", "--no-children", "--no-inline", "-g", "none",
                "-F", f"sample,{key}", "-t", "|")
    counts: dict[str, int] = {}
    selected = False
    for line in text.splitlines():
        if line.startswith("# Samples:"):
            selected = f"'{event}" in line
        elif selected and "|" in line and not line.startswith("#"):
            count, name = line.split("|", 1)
            name = name.strip().removeprefix("[.] ").removeprefix("[k] ")
            counts[name] = counts.get(name, 0) + int(count)
    return counts
