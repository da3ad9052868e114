"""Python's own frames, in recordings of tests/programs/bakery.py.

$TEST_PYTHONS names more interpreters than the system's, with colons between them.
"""
# flake8: noqa: F401, F811

import os
import re
import shutil
from pathlib import Path

import pytest
from recording import ROOT, build, perf, shared_folder
from terminal import Terminal
from test_containers import contained, started
from test_record import by_name, ordinary, recorder, until

SYSTEM = "/usr/bin/python3"
SOURCE = ROOT / "tests/programs/bakery.py"


@pytest.fixture(params=[SYSTEM, *filter(None, os.environ.get("TEST_PYTHONS", "").split(":"))])
def python(request):
    return request.param


def bakery(python, what, seconds=0.2):
    return [python, "-S", shutil.copy(SOURCE, shared_folder()), what, str(seconds)]


def line(mark):
    return next(number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
                if text.endswith(f"  # {mark}"))


def under(tracepane, file, mark, *args):
    return by_name(tracepane.rows("functions", file, "--line", f"bakery.py:{line(mark)}", *args))


def libraries(functions):
    return {(row["object"] or "").split(".")[0] for row in functions.values()}


def path_to(tracepane, file, function, *args):
    """The callers of its heaviest stack, from the root on."""
    rows = tracepane.rows("tree", file, "--invert", "--leaf", function, *args)
    depths = [row["depth"] for row in rows] + [0]
    end = next(i for i in range(1, len(depths)) if depths[i] <= depths[i - 1])
    return [row["name"] for row in reversed(rows[:end])]


def test_native_code_and_waits_are_under_the_line_that_called(tracepane, recorder, python):
    recorder.run("--", *bakery(python, "mixed"))
    file = recorder.file
    lines = tracepane.rows("lines", file, "--function", "knead")
    assert max(lines, key=lambda row: row["total"])["line"] == line("KNEAD")
    assert "libz" in libraries(under(tracepane, file, "COMPRESS"))
    assert "libz" not in libraries(under(tracepane, file, "KNEAD"))
    assert path_to(tracepane, file, "knead") == ["<module>", "mixed", "knead"]
    assert "_PyEval_EvalFrameDefault" not in tracepane.functions(file, "--with", "mixed")
    assert "_PyEval_EvalFrameDefault" in tracepane.functions(file, "--with", "mixed",
                                                             "--show-hidden")
    for mark in "SLEEP", "SELECT":
        assert under(tracepane, file, mark, "--metric", "off-cpu")["mixed"]["total"] > 50e6
    assert "TOTAL events" in perf("report", "-f", "-i", file, "--stats")


def test_without_root_and_in_a_share_file(tracepane, ordinary):
    ordinary.run("--", *bakery(SYSTEM, "mixed"))
    tracepane.run("export", ordinary.file, "-o", "shared.sqlite")
    for file in ordinary.file, "shared.sqlite":
        assert "libz" in libraries(under(tracepane, file, "COMPRESS"))
        assert under(tracepane, file, "SLEEP", "--metric", "off-cpu")["mixed"]["total"] > 20e6
        own = set(tracepane.functions(file, "--my-code", "--with", "mixed"))
        assert {"knead", "mixed"} <= own <= {"knead", "mixed", "is_open", "<module>"}


def test_short_calls_are_never_under_another_line(tracepane, recorder, python):
    recorder.run("--", *bakery(python, "brief", 0.4))
    callees = {"PINCHES": "pinches", "SALT": "salt", "YEAST": "yeast"}
    assert set(callees.values()) & set(tracepane.functions(recorder.file))
    for mark, callee in callees.items():
        found = under(tracepane, recorder.file, mark)
        assert set(found) & set(callees.values()) <= {callee}
        assert "libz" not in libraries(found)
    assert "libz" in libraries(under(tracepane, recorder.file, "CHECKSUM"))
    assert "libz" not in libraries(under(tracepane, recorder.file, "FOLDER"))


def test_a_callback_is_under_the_native_function_that_called_it(tracepane, recorder, python):
    recorder.run("--", *bakery(python, "callback"))
    path = path_to(tracepane, recorder.file, "knead")
    assert path[:2] == ["<module>", "callback"] and path[-2].endswith("<lambda>")
    assert any("qsort" in name for name in path[2:-2])


def test_code_that_takes_the_place_of_other_code_has_its_own_name(tracepane, recorder, python):
    recorder.run("--", *bakery(python, "recipes"))
    steps = [row for row in tracepane.rows("lines", recorder.file, "--limit", 0)
             if row["name"].startswith("step")]
    assert len(steps) > 3
    for row in steps:
        number = int(row["name"].removeprefix("step"))
        assert (row["file"], row["line"]) == (f"recipe{number}", number + 1)


def test_a_forked_worker_has_frames(tracepane, recorder, python):
    recorder.run("--", *bakery(python, "workers"))
    assert path_to(tracepane, recorder.file, "knead") == ["<module>", "workers", "焼く", "knead"]


def check_gil(tracepane, file):
    [text] = [row["text"] for row in tracepane.rows("findings", file) if row["kind"] == "gil"]
    assert re.fullmatch(r"Only one thread runs Python at a time: \d threads wait .* for the GIL, "
                        r"longest in (焼く|knead|is_open) \(bakery.py:\d+\)", text)


def test_threads_that_compute_wait_for_the_gil(tracepane, recorder, python):
    recorder.run("--", *bakery(python, "crowd", 0.3))
    check_gil(tracepane, recorder.file)
    kinds = [row["kind"] for row in tracepane.rows("findings", recorder.file)]
    assert kinds.index("gil") < kinds.index("hot")
    assert tracepane.functions(recorder.file, "--metric", "off-cpu")["_shutdown"][1] > 100e6


def test_the_gil_is_told_without_root(tracepane, ordinary):
    ordinary.run("--", *bakery(SYSTEM, "crowd", 0.3))
    check_gil(tracepane, ordinary.file)


def test_attaching_finds_idle_threads_and_raises_no_alarm(tracepane, recorder, python):
    with started(recorder, *bakery(python, "idle", 60)) as pid:
        until(lambda: len(os.listdir(f"/proc/{pid}/task")) > 20)
        recorder.run("-p", pid, "--duration", "400ms")
        stacks = tracepane.text("stacks", "-p", pid)
    assert f"bakery.py:{line('REST')}" in stacks and "焼く" in stacks
    findings = tracepane.rows("findings", recorder.file)
    assert "焼く" in tracepane.functions(recorder.file, "--metric", "wall", "--with", "idle")
    assert "gil" not in [row["kind"] for row in findings]
    assert under(tracepane, recorder.file, "REST", "--metric", "off-cpu")["rest"]["total"] > 4e9


def test_threads_in_a_container(tracepane, recorder):
    with contained(recorder, 'exec "$@"', "sh", *bakery(SYSTEM, "crowd", 60)) as pid:
        inner = Path(f"/proc/{pid}/task/{pid}/children").read_text().strip()
        until(lambda: len(os.listdir(f"/proc/{inner}/task")) > 3)
        recorder.run("-p", pid, "--duration", "300ms")
    assert "焼く" in tracepane.functions(recorder.file, "--metric", "wall")


@pytest.mark.parametrize("how", ["fp", "dwarf"])
def test_other_call_graphs(tracepane, recorder, how):
    recorder.run("--call-graph", how, "--", *bakery(SYSTEM, "焼く"))
    assert path_to(tracepane, recorder.file, "knead")[-3:] == ["<module>", "焼く", "knead"]


def test_it_can_be_switched_off(tracepane, recorder):
    recorder.run("--no-runtimes", "--", *bakery(SYSTEM, "焼く", 0.05))
    functions = tracepane.functions(recorder.file)
    assert "_PyEval_EvalFrameDefault" in functions and "knead" not in functions


def test_an_unknown_version_has_native_stacks_and_says_so(tracepane, recorder):
    done = recorder.run("--", build("future_python.c", "-rdynamic"))
    message = "future_python has only native stacks, as it is Python 3.99"
    assert message in done.stderr
    assert any(message in warning for warning in tracepane.warnings(recorder.file))
    assert "_PyEval_EvalFrameDefault" in tracepane.functions(recorder.file)


def test_top_keeps_the_names_that_have_left_its_window(tracepane, recorder):
    with started(recorder, *bakery(SYSTEM, "焼く", 60)) as pid, \
            Terminal(tracepane, "top", "--window", "300ms", "-p", pid) as screen:
        first = screen.wait("live", "knead")
        screen.until(lambda later: later != first and "knead" in later, "a later window")
        screen.press("Q").wait("exit 0")


def test_a_launcher_and_the_standard_library_are_not_my_code(tracepane, recorder):
    launcher = recorder.folder / "bin/tool"
    launcher.parent.mkdir()
    launcher.write_text("import difflib, time\n"
                        "while time.process_time() < 0.3:\n"
                        "    difflib.get_close_matches('ab' * 50, ['ba' * 50] * 10)\n")
    recorder.run("--", SYSTEM, "-S", launcher)
    [hot] = [row for row in tracepane.rows("findings", recorder.file) if row["kind"] == "hot"]
    assert "find_longest_match" in hot["text"] and "difflib.py" in hot["text"]


def test_a_thread_that_ran_and_now_sleeps_is_not_called_running(tracepane, recorder):
    script = ("import time; print('ready', flush=True); start = time.time(); time.sleep(0.2)\n"
              "while time.time() < start + 0.3: pass\n"
              "time.sleep(60)")
    with started(recorder, SYSTEM, "-c", script) as pid:
        recorder.run("-p", pid, "--duration", "800ms")
    assert [row["state"] for row in tracepane.rows("stacks", recorder.file)] == ["sleeping"]


def test_the_gil_does_not_lead_for_threads_that_only_wake(tracepane, recorder):
    recorder.run("--", *bakery(SYSTEM, "dozers", 0.4))
    kinds = [row["kind"] for row in tracepane.rows("findings", recorder.file)]
    assert kinds.index("hot") < kinds.index("gil")
