"""When memory or the disk runs out: the right answer, or one line and no half-written file.

$FAILURE_POINTS says at how many of a command's allocations it is tried.
"""

import json
import os
import platform
import shutil
import subprocess
from pathlib import Path

import pytest
from capped import is_sanitized, run_capped
from trace_events import complete, write_chrome

POINTS = int(os.environ.get("FAILURE_POINTS", 8))
DATA = Path(__file__).parent.parent / "data"
KINDS = ["folded", "pprof", "firefox", "chrome", "svg", "sqlite", "callgrind", "dot"]
COMMANDS = [
    *(["report", "summary", path] for path in sorted(DATA.iterdir())),
    ["report", "summary", "share.sqlite.gz"],
    ["report", "why", DATA / "android.pftrace"],
    ["report", "io", DATA / "training.pfw"],
    ["query", DATA / "shop.json", "SELECT name, sum(dur) FROM slice GROUP BY 1 ORDER BY 2"],
    *(["export", DATA / "shop.json", "--to", kind, "-o", "out"] for kind in KINDS),
]


@pytest.fixture(scope="module")
def failing_malloc(tmp_path_factory):
    if not shutil.which("cc") or platform.libc_ver()[0] != "glibc":
        pytest.skip("this needs cc and glibc")
    library = tmp_path_factory.mktemp("preload") / "failing_malloc.so"
    source = DATA.parent / "programs/failing_malloc.c"
    flags = ["-D_GNU_SOURCE", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, "-o", library, source, "-ldl"], check=True)
    return library


def take_output(directory):
    """What was written as "out", or on the way to it."""
    written = {path: path.read_bytes() for path in directory.glob("out*")}
    for path in written:
        path.unlink()
    return written


def spelled(command):
    return " ".join(Path(word).name for word in command)


def assert_refused(done):
    """An error in SQL is followed by the statement and a caret."""
    lines = 3 if done.stderr.startswith("tracepane: SQL line") else 1
    assert (done.returncode, len(done.stderr.splitlines())) == (1, lines), done.stderr


@pytest.mark.parametrize("command", COMMANDS, ids=spelled)
def test_a_failed_allocation(tracepane, failing_malloc, command):
    if is_sanitized(tracepane.program):
        pytest.skip("a sanitizer has its own allocator")
    if DATA / "tool.er" in command:
        tracepane.needs("expat")
    tracepane.run("export", DATA / "shop.json", "--to", "sqlite", "-o", "share.sqlite.gz")
    whole = run_capped(tracepane, *command, "--no-cache", LD_PRELOAD=failing_malloc)
    expected = take_output(tracepane.directory)
    requests = int(whole.stderr.split()[-1])
    for request in range(1, requests, max(1, requests // POINTS)):
        done = run_capped(tracepane, *command, "--no-cache", LD_PRELOAD=failing_malloc,
                          FAILING_REQUEST=request)
        written = take_output(tracepane.directory)
        if done.returncode:
            assert_refused(done)
            assert "memory" in done.stderr and not written, (request, done.stderr, list(written))
        elif "memory" not in done.stdout + done.stderr:
            assert (done.stdout, written) == (whole.stdout, expected), request


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["out", "out.gz"])
def test_an_export_that_does_not_fit_leaves_the_old_file(tracepane, kind, name):
    command = ["export", DATA / "shop.json", "--to", kind, "-o", name, "--force"]
    tracepane.run(*command)
    path = tracepane.directory / name
    size = path.stat().st_size
    for room in (0, size // 2, size - 1):
        path.write_text("old")
        assert_refused(run_capped(tracepane, *command, file_size=room))
        assert take_output(tracepane.directory) == {path: b"old"}


def test_a_cache_entry_that_does_not_fit_is_not_left(tracepane):
    for room in (0, 1000, 3000):
        done = run_capped(tracepane, "index", DATA / "shop.json", "--cache-dir=c", file_size=room)
        assert_refused(done)
        assert not list((tracepane.directory / "c").iterdir())


def test_a_temporary_copy_that_does_not_fit(tracepane):
    tracepane.run("export", DATA / "shop.json", "--to", "sqlite", "-o", "whole.sqlite")
    done = run_capped(tracepane, "export", "whole.sqlite", "--to", "sqlite", file_size=2000,
                      TMPDIR=tracepane.directory)
    assert_refused(done)
    assert not list(tracepane.directory.glob("tracepane*"))


@pytest.mark.parametrize("command", [
    ["report", "functions"], ["report", "tree", "--format", "json"],
    ["query", "-Q", "SELECT * FROM slice"], *(["export", "--to", kind] for kind in KINDS),
], ids=" ".join)
def test_standard_output_that_is_full(tracepane, command):
    events = (complete(f"step {number} of many", number, 1) for number in range(2000))
    path = write_chrome(tracepane.directory / "many.json", events)
    with open("/dev/full", "w") as full:
        done = subprocess.run([tracepane.program, *command, path], stdout=full, text=True,
                              stderr=subprocess.PIPE, env=tracepane.env, timeout=120)
    assert_refused(done)
    assert "No space left" in done.stderr


def test_a_trace_that_does_not_fit_in_memory_or_on_disk(tracepane):
    event = json.dumps(complete("step", 1, 0)) + "\n"
    (tracepane.directory / "big.json").write_text(event * 600_000)
    done = run_capped(tracepane, "report", "summary", "big.json", "--no-cache", "--memory=32M",
                      file_size=1000)
    assert_refused(done)
    assert "cannot keep the trace on disk" in done.stderr
