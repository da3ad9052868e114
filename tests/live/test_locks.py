"""Findings on contended locks and deadlocks, in recordings of tests/programs/locks.c."""

import functools
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from recording import ROOT, build, perf, shared_folder
from terminal import Terminal
from test_record import anyone, ordinary, recorder

# flake8: noqa: F401,F811


@functools.cache
def in_rust():
    if not shutil.which("rustc"):
        pytest.skip("rustc is not installed")
    program = shared_folder() / "locks-in-rust"
    subprocess.run(["rustc", "-g", "-O", ROOT / "tests/programs/locks.rs", "-o", program], check=True)
    return program


@contextmanager
def started(anyone, fault, program=None):
    with subprocess.Popen([program or build("locks.c", "-O1"), fault], stdout=subprocess.PIPE,
                          **anyone.how) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            yield child
        finally:
            child.kill()


def attach(anyone, fault, duration="400ms", program=None, options=()):
    with started(anyone, fault, program) as child:
        anyone.run("-p", child.pid, "--duration", duration, *options)
        assert child.poll() is None
    return anyone.file


def alarms(tracepane, *args):
    return [row for row in tracepane.rows("findings", *args) if row["kind"] in ("lock", "deadlock")]


def without_lines(text):
    return re.sub(r" \(locks\.(c|rs):\d+\)", "", text)


def test_a_deadlock_is_the_first_finding_and_survives_sharing(tracepane, anyone):
    file = attach(anyone, "cycle")
    tracepane.run("export", file, "-o", "shared.sqlite")
    for path in (file, "shared.sqlite"):
        assert [row["kind"] for row in alarms(tracepane, path)] == ["deadlock"]
        text = tracepane.rows("findings", path)[0]["text"]
        assert text.count("(locks.c:") == 2
        assert without_lines(text) == (
            "Deadlock: bake waits for `tray`, held by serve, which waits for `oven`, held by bake")
    assert "TOTAL events" in perf("report", "-f", "-i", file, "--stats")


@pytest.mark.parametrize("fault, text", [
    ("three", "ann in dine waits for `tables[1].lock`, bob for `tables[2].lock` "
              "and eve for `tables[0].lock`, each held by the next"),
    ("rwlock", "reprint waits for `oven`, held by order, which waits for `menu`, held by reprint"),
    ("again", "heat waits for the lock `oven`, which its own thread already holds"),
    ("exited", "heat waits for the lock `oven`, whose holder no longer exists"),
    ("join", "main waits for the end of heat, which waits for `oven`, held by main"),
    ("ownerless", "ann in pay waits for `safe` and bob for `till`, most likely each held by the other"),
])
def test_each_kind_of_deadlock_is_told(tracepane, ordinary, fault, text):
    found = alarms(tracepane, attach(ordinary, fault))
    assert [without_lines(row["text"]) for row in found] == [f"Deadlock: {text}"]


def test_a_lock_that_was_held_at_a_fork_stays_locked(tracepane, recorder):
    finding, = alarms(tracepane, attach(recorder, "fork"))
    assert finding["text"].endswith("held when this process was forked")
    assert finding["kind"] == "deadlock" and "pthread_atfork" in finding["remedy"]


def test_without_dwarf_a_lock_is_told_by_its_offset(tracepane, recorder):
    file = attach(recorder, "three", program=build("locks.c", "-O1", "-g0"),
                  options=["--call-graph", "dwarf"])
    names = {row["lock"] for row in tracepane.rows("locks", file)}
    assert len(names) == 3 and all(name.startswith("tables+0x") for name in names)


@pytest.mark.parametrize("fault, lock", [("convoy", "oven"), ("ownerless-convoy", "till")])
def test_a_convoy_is_blamed_on_the_holder(tracepane, anyone, fault, lock):
    file = attach(anyone, fault, "800ms")
    finding, = alarms(tracepane, file)
    assert finding["text"].startswith("cook waits ")
    assert f"for the lock `{lock}` on 3 cook threads; cleaner holds it in scrub" in finding["text"]
    assert "holds it in scrub (locks.c:" in finding["text"] or "(called by" in finding["text"]
    assert "--function cook" in finding["command"]
    tids = re.search(r"--tid (\S+)", finding["command"])[1]
    assert {row["name"] for row in tracepane.rows("states", file, "--tid", tids)} == {"cook", "cleaner"}
    assert "timer" in [row["kind"] for row in tracepane.rows("waits", file) if row["name"] == "scrub"]
    row = tracepane.rows("locks", file)[0]
    assert (row["lock"], row["name"], row["holder"], row["held_in"], row["is_inferred"]) == (
        lock, "cook", "cleaner", "scrub", fault != "convoy")
    others = tracepane.rows("locks", file, "--thread", "cleaner")
    assert all(row["who"] == "cleaner" for row in others)


@pytest.mark.parametrize("way", ["idle", "queue"])
def test_idle_workers_are_no_finding(tracepane, recorder, way):
    assert alarms(tracepane, attach(recorder, way)) == []


def test_a_recording_without_locks_has_an_empty_list(tracepane, recorder):
    recorder.run("--", "true")
    assert tracepane.rows("locks", recorder.file) == []


def test_a_hang_needs_no_more_samples(tracepane, recorder):
    rows = tracepane.rows("findings", attach(recorder, "cycle"), "--metric", "off-cpu")
    assert rows[0]["kind"] == "deadlock" and not any("too few" in row["text"] for row in rows)


def test_top_opens_on_a_deadlock_and_keeps_it(tracepane, recorder):
    with started(recorder, "cycle") as child, Terminal(tracepane, "top", "-p", child.pid) as screen:
        first = screen.wait("Deadlock: bake", "pthread_mutex_lock(&tray)").splitlines()[0]
        later = screen.until(lambda text: first not in text and "waits" in text, "the next window")
        assert "Deadlock: bake" in later


def test_the_code_of_a_lock_is_not_named_as_its_waiter(tracepane, recorder):
    finding, = alarms(tracepane, attach(recorder, "convoy", options=["--call-graph", "fp"]))
    assert re.match(r"(The program|cook) waits .* `oven` on 3 cook threads", finding["text"])


def test_a_deadlock_in_rust(tracepane, recorder):
    finding, = alarms(tracepane, attach(recorder, "cycle", program=in_rust()))
    assert without_lines(finding["text"]) == (
        "Deadlock: locks::bake waits for `MENU` and locks::serve for `OVEN`, "
        "most likely each held by the other")


def test_a_convoy_in_rust(tracepane, recorder):
    finding, = alarms(tracepane, attach(recorder, "convoy", "800ms", program=in_rust()))
    assert finding["text"].startswith("locks::cook waits ")
    assert "`OVEN` on 3 cook threads; cleaner holds it in locks::scrub" in finding["text"]
