"""Findings on contended locks and deadlocks, in recordings of tests/programs/locks.c."""

import re
import subprocess
from contextlib import contextmanager

import pytest
from recording import build, perf
from test_record import anyone, ordinary, recorder

# flake8: noqa: F401,F811


@contextmanager
def started(anyone, fault, *flags):
    with subprocess.Popen([build("locks.c", "-O1", *flags), fault], stdout=subprocess.PIPE,
                          **anyone.how) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            yield child
        finally:
            child.kill()


def attach(anyone, fault, duration="400ms", flags=(), options=()):
    with started(anyone, fault, *flags) as child:
        anyone.run("-p", child.pid, "--duration", duration, *options)
        assert child.poll() is None
    return anyone.file


def alarms(tracepane, *args):
    return [row for row in tracepane.rows("findings", *args) if row["kind"] in ("lock", "deadlock")]


def without_lines(text):
    return re.sub(r" \(locks.c:\d+\)", "", text)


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
    ("ownerless", "ann in pay waits for `safe` and bob for `till`, "
                  "and no thread is left to release them"),
])
def test_each_kind_of_deadlock_is_told(tracepane, ordinary, fault, text):
    found = alarms(tracepane, attach(ordinary, fault))
    assert [without_lines(row["text"]) for row in found] == [f"Deadlock: {text}"]


def test_a_lock_that_was_held_at_a_fork_stays_locked(tracepane, recorder):
    finding, = alarms(tracepane, attach(recorder, "fork"))
    assert finding["text"].endswith("held when this process was forked")
    assert finding["kind"] == "deadlock" and "pthread_atfork" in finding["remedy"]


def test_without_dwarf_a_lock_is_told_by_its_offset(tracepane, recorder):
    file = attach(recorder, "three", flags=["-g0"], options=["--call-graph", "dwarf"])
    names = {row["lock"] for row in tracepane.rows("locks", file)}
    assert len(names) == 3 and all(name.startswith("tables+0x") for name in names)


@pytest.mark.parametrize("fault, lock", [("convoy", "oven"), ("ownerless-convoy", "till")])
def test_a_convoy_is_blamed_on_the_holder(tracepane, anyone, fault, lock):
    file = attach(anyone, fault, "800ms")
    finding, = alarms(tracepane, file)
    assert finding["text"].startswith("cook waits ")
    assert f"for the lock `{lock}` on 3 cook threads; cleaner holds it in scrub" in finding["text"]
    assert "--thread cook" in finding["command"] and "--function cook" in finding["command"]
    row = tracepane.rows("locks", file)[0]
    assert (row["lock"], row["name"], row["holder"], row["held_in"], row["is_inferred"]) == (
        lock, "cook", "cleaner", "scrub", fault != "convoy")
    others = tracepane.rows("locks", file, "--thread", "cleaner")
    assert all(row["who"] == "cleaner" for row in others)


@pytest.mark.parametrize("way", ["idle", "queue"])
def test_idle_workers_are_no_finding(tracepane, recorder, way):
    assert alarms(tracepane, attach(recorder, way)) == []
