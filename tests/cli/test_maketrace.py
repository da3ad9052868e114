"""The benchmarks' generator and the reader agree on the totals."""

import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def maketrace(tmp_path_factory):
    program = tmp_path_factory.mktemp("bench") / "maketrace"
    source = Path(__file__).parent.parent / "bench/maketrace.c"
    subprocess.run([*shlex.split(os.environ.get("CC", "cc")), source, "-o", program], check=True)
    return program


@pytest.mark.parametrize("flags", [
    "--format chrome", "--format chrome --one-line", "--format begin-end", "--format dftracer",
    "--format trackevent", "--format ftrace", "--format systrace"])
def test_totals(tracepane, maketrace, tmp_path, flags):
    shape = "--slices 80000 --threads 6 --names 40 --stacks 200 --depth 7"
    done = subprocess.run([maketrace, *f"{shape} {flags}".split()], capture_output=True, check=True)
    path = tmp_path / "trace"
    path.write_bytes(done.stdout)
    want = json.loads(done.stderr)
    query = "select count(*), sum(dur), max(depth), count(distinct track_id) from slice"
    for jobs in (1, 3):
        assert tracepane.sql(path, query, "--jobs", jobs) == [[80000, want["dur"], 6, 6]]
    if want["io_bytes"]:
        assert tracepane.report("io", path)["bytes"] == want["io_bytes"]
    else:
        assert len(tracepane.rows("tree", path)) == want["stacks"] == 200
