"""What a recording names as the cause, and what it must not blame."""
# flake8: noqa: F401, F811

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from recording import build
from terminal import Terminal
from test_locks import attach
from test_record import anyone, ordinary, recorder, until
from test_stuck import is_asleep, report


def standstills(anyone, way):
    with subprocess.Popen([build("standstill.c", "-O1"), way], stdout=subprocess.PIPE,
                          **anyone.how) as parent:
        try:
            pids = parent.pid, int(parent.stdout.readline())
            until(lambda: all(is_asleep(Path(f"/proc/{pid}")) for pid in pids))
            return report(anyone, "-p", parent.pid)["findings"]
        finally:
            parent.kill()


@pytest.mark.parametrize("verb", ["read", "write"])
def test_a_parent_that_waits_for_a_child_on_a_pipe(anyone, verb):
    finding, = standstills(anyone, f"{verb}s")
    assert re.fullmatch(
        r"standstill \d+ waits in main \(standstill.c:\d+\) for the end of its child "
        rf"standstill \d+, which waits in help \(standstill.c:\d+\) to {verb}", finding["text"])
    assert "--function main" in finding["command"] and "pipe" in finding["remedy"]


def test_a_child_that_sleeps_is_no_standstill(recorder):
    assert standstills(recorder, "sleeps") == []


def test_a_lock_leads_to_its_holder_and_explains_a_wait(tracepane, ordinary):
    file = attach(ordinary, "convoy", "800ms")
    rows = tracepane.rows("findings", file, "--thread", "cook")
    assert "holder" not in [row["kind"] for row in rows]
    rows = tracepane.rows("findings", file, "--metric", "off-cpu")
    holder, = [row for row in rows if row["kind"] == "holder"]
    assert re.match(r"scrub .*is where the lock `oven` is held", holder["text"])
    assert "--function scrub" in holder["command"]
    tid = next(row["tid"] for row in tracepane.rows("states", file) if row["name"] == "cook")
    assert re.search(r"for the lock `oven`, held by cleaner",
                     tracepane.text("report", "why", file, "--tid", tid))

    with Terminal(tracepane, file, "--metric", "off-cpu", "--screen", "timeline",
                  size=(120, 36)) as screen:
        screen.wait("cleaner")
        screen.press("/", "pthread_mutex_lock", "Enter")
        event = screen.wait("wait of cook").partition("wait of cook")[2]
        length = re.search(r"off-cpu +([\d.]+ \w+)", event)[1]
        screen.press("W").wait(f"Why  {length} at ")


@pytest.mark.parametrize("call, command", [
    ("execve", lambda: ["sh", "-c", "for i in 1 2 3 4 5 6 7 8 9; do env env true; done"]),
    ("clone", lambda: [build("standstill.c", "-O1"), "threads"])])
def test_the_start_of_a_program_or_thread_breaks_no_stack(tracepane, recorder, call, command):
    if not recorder.is_root:
        pytest.skip("only root may sample the kernel")
    recorder.run("-F", 10000, "--", *command())
    assert tracepane.rows("functions", recorder.file, "--filter", call)
    leaf = {"execve": "setup_new_exec", "clone": "kernel_clone"}[call]
    assert not tracepane.rows("functions", recorder.file, "--with", leaf, "--with", "?incomplete*")


def test_a_stripped_library_that_only_starts_threads_is_no_doubt(tracepane, recorder):
    recorder.run("--", build("errand.cpp", "-O1"))
    assert "errand" in tracepane.rows("findings", recorder.file)[0]["text"]
    for view in "tree", "functions":
        assert "libstdc++" not in str(tracepane.report(view, recorder.file)["notes"])


def test_lost_symbols_are_no_change(tracepane, recorder):
    program = Path(shutil.copy(build("errand.cpp", "-O1"), recorder.folder))
    bare = recorder.folder / "bare" / program.name
    bare.parent.mkdir()
    subprocess.run(["objcopy", "-S", "-R", ".note.gnu.build-id", program, bare], check=True)
    recorder.run("-o", "base.data", "--", bare)
    recorder.run("--", program)
    rows = tracepane.rows("findings", recorder.file, "--base", recorder.folder / "base.data")
    assert {row["kind"] for row in rows} == {"doubt"}
    assert any(row["text"].startswith("in the base: errand is stripped") for row in rows)
