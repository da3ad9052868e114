"""`tracepane record --syscalls`."""

import re
import subprocess
from pathlib import Path

import pytest
from recording import build, perf
from test_record import ordinary, recorder, until  # noqa: F401
from test_wakers import tracer  # noqa: F401

FILE, RESULT, ERROR = (f"extract_arg(arg_set_id, 'args.{key}')"
                       for key in ("fname", "ret", "errno"))

# Like a kernel whose tracepoints have no paths.
WITHOUT_PATHS = ("unshare", "--mount", "--propagation", "private", "sh", "-c",
                 'mount -t tmpfs none /sys/kernel/tracing/events/syscalls && exec "$@"', "sh")


@pytest.fixture
def calls(tracer):  # noqa: F811
    described = Path("/sys/kernel/tracing/events/syscalls/sys_enter_openat/format")
    if not described.exists() or "_val;" not in described.read_text():
        pytest.skip("this kernel's tracepoints have no paths")
    return tracer


def test_files_are_followed(tracepane, calls):
    calls.run("--syscalls", "--", build("paperwork.c"))
    writes = tracepane.sql(calls.file, f"SELECT {RESULT}, {FILE}, count(*) FROM slice"
                                       " WHERE name = 'write' GROUP BY 1, 2 ORDER BY 1")
    assert [[size, re.sub(r"\[.*", "", name.removeprefix(f"{calls.folder}/")), count]
            for size, name, count in writes] == [
        [1, "pipe:", 1], [2, "first", 1], [3, "second", 1], [4, "/dev/null", 1], [5, "first", 1],
        [6, "pipe:", 1], [7, "socket:", 1],
        *([100 + i, f"below/thread-{i}", 200] for i in range(4))]
    assert tracepane.sql(calls.file, f"SELECT name, {RESULT}, {ERROR} FROM slice"
                                     f" WHERE {FILE} LIKE '%/below/missing'") == [
        ["openat", -1, "ENOENT"]]
    files = {row["name"]: row["written"] for row in tracepane.report("io", calls.file)["files"]}
    assert files[f"{calls.folder}/first"] == 7
    assert tracepane.report("info", calls.file)["metric"] != "slices"
    assert "sys_" not in perf("report", "--stdio", "-i", calls.file, "--header-only")

    shared = calls.folder / "shared.db"
    tracepane.run("export", calls.file, "--to", "sqlite", "-o", shared)
    assert tracepane.rows("io", shared) == tracepane.rows("io", calls.file)


def is_in_call(pid):
    return "pipe" in Path(f"/proc/{pid}/wchan").read_text()


def test_attaching_finds_open_files_and_the_call_that_never_ends(tracepane, calls):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as cat:
        until(lambda: is_in_call(cat.pid))
        name = Path(f"/proc/{cat.pid}/fd/0").readlink().name
        calls.run("--syscalls", "-p", cat.pid, "--duration", "100ms", before=WITHOUT_PATHS)
    assert tracepane.sql(calls.file, f"SELECT name, dur, {FILE} FROM slice") == [["read", -1, name]]
    assert "only a newer kernel" in " ".join(tracepane.warnings(calls.file))


def test_losses_are_counted_and_name_no_wrong_file(tracepane, calls):
    done = calls.run("--syscalls", "-m", "1", "--call-graph", "none", "--", build("paperwork.c"))
    warnings = " ".join(tracepane.warnings(calls.file))
    assert ("none lost" in done.stderr) == ("lost" not in warnings)
    for size, name in tracepane.sql(calls.file, f"SELECT {RESULT}, {FILE} FROM slice"
                                                f" WHERE name = 'write' AND {RESULT} >= 100"):
        assert name is None or name.endswith(f"/thread-{size - 100}")


def test_a_killed_recorder_leaves_the_program_running_and_its_calls_readable(tracepane, calls):
    def has_call():
        query = f"SELECT name || {FILE} FROM slice WHERE dur = -1"
        return "readpipe:" in tracepane.run("query", calls.file, query, status=None).stdout

    with calls.start("--syscalls", "--call-graph", "fp", "--", "cat",
                     before=WITHOUT_PATHS) as recording:
        until(lambda: calls.file.exists() and has_call())
        recording.kill()
        assert recording.communicate("unharmed")[0] == "unharmed"
    assert has_call()


def test_an_ordinary_user_is_told_what_is_needed(ordinary):  # noqa: F811
    error = ordinary.run("--syscalls", "--", "touch", "ran", status=1).stderr
    assert "cannot record system calls" in error and "sudo" in error
    assert list(ordinary.folder.iterdir()) == []
