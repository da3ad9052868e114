"""Java's own frames, in recordings of tests/programs/Bank.java.

$TEST_JAVAS names more launchers than the system's, with colons between them.
"""
# flake8: noqa: F401, F811

import functools
import os
import re
import shutil
import subprocess

import pytest
from recording import ROOT, perf, shared_folder
from test_containers import contained, started
from test_record import ordinary, recorder

SOURCE = ROOT / "tests/programs/Bank.java"

pytestmark = pytest.mark.skipif(not shutil.which("javac") or os.uname().machine != "x86_64",
                                reason="needs a JDK on x86-64")


@pytest.fixture(params=["java", *filter(None, os.environ.get("TEST_JAVAS", "").split(":"))])
def java(request):
    return request.param


@functools.cache
def classes():
    subprocess.run(["javac", "-J-XX:TieredStopAtLevel=1", "--release", "11", "-d", shared_folder(),
                    SOURCE], check=True)
    return shared_folder()


def bank(java, seconds, *options):
    return [java, *options, "-Xmx32m", "-cp", classes(), "Bank", str(seconds)]


def line(mark):
    return next(number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
                if text.endswith(f"// {mark}"))


def heaviest_line(tracepane, file, function):
    rows = tracepane.rows("lines", file, "--function", function)
    return max(rows, key=lambda row: row["total"])["line"]


def check_work(tracepane, file):
    functions = tracepane.functions(file, "--with", "Bank.count")
    assert functions["Bank.main"][1] > 0.95 * functions["Bank.count"][1]
    assert heaviest_line(tracepane, file, "Bank.mix") == line("mix")
    return functions


def check_waits(tracepane, file):
    waits = {(row["name"], row["line"], row["kind"]) for row in tracepane.rows("waits", file)}
    assert waits >= {("Bank.deposit", line("deposit"), "lock"), ("Bank.nap", line("nap"), "timer"),
                     ("Bank.withdraw", line("withdraw"), "lock")}


def test_a_command_has_its_methods_waits_and_pauses(tracepane, recorder, java):
    done = recorder.run("--", *bank(java, 0.4))
    assert done.stdout == "ready\n" and re.fullmatch(r"(tracepane: .*\n)+", done.stderr)
    tracepane.run("export", recorder.file, "-o", "shared.sqlite")
    for file in recorder.file, "shared.sqlite":
        functions = check_work(tracepane, file)
        assert functions["Bank.mix"][0] > functions["Bank.count"][0]
        assert heaviest_line(tracepane, file, "Bank.count") == line("count")
        check_waits(tracepane, file)
    assert "JavaMain" not in tracepane.functions(recorder.file, "--with", "Bank.main")
    assert "JavaMain" in tracepane.functions(recorder.file, "--with", "Bank.main", "--show-hidden")
    pauses = "SELECT count(*) FROM thread_slice WHERE name = 'GC pause' AND dur > 0"
    assert tracepane.sql(recorder.file, pauses)[0][0] > 0
    assert "TOTAL events" in perf("report", "-f", "-i", recorder.file, "--stats")


def test_interpreted_code_without_root(tracepane, ordinary):
    ordinary.run("--", *bank("java", 0.3, "-Xint"))
    check_work(tracepane, ordinary.file)
    check_waits(tracepane, ordinary.file)


def test_attaching_asks_nothing_of_the_jvm(tracepane, recorder, java):
    command = bank(java, 60, "-XX:+DisableAttachMechanism", "-XX:TieredStopAtLevel=1",
                   "-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,Bank::mix")
    with started(recorder, *command) as pid:
        recorder.run("-p", pid, "--duration", "400ms")
        stacks = tracepane.text("stacks", "-p", pid)
    for mark in "deposit", "listen", "main":
        assert f"Bank.java:{line(mark)}" in stacks
    functions = check_work(tracepane, recorder.file)
    assert functions["Bank.count"][1] > 0.95 * tracepane.functions(recorder.file)["Bank.mix"][1]
    check_waits(tracepane, recorder.file)


def test_a_jvm_in_a_container(tracepane, recorder):
    with contained(recorder, 'exec "$@"', "sh", *bank("java", 60, "-XX:-UsePerfData")) as pid:
        recorder.run("-p", pid, "--duration", "200ms")
    check_waits(tracepane, recorder.file)


@pytest.mark.parametrize("flags", [[], ["--no-runtimes"]])
def test_only_a_jdks_launcher_gets_options(recorder, flags):
    script = recorder.folder / "java"
    script.write_text('#!/bin/sh\necho "$@"\n')
    script.chmod(0o755)
    assert recorder.run(*flags, "--", script, "App").stdout == "App\n"
    done = recorder.run(*flags, "--", "java", "-XX:+PrintCommandLineFlags", "-version")
    assert ("DebugNonSafepoints" in done.stdout) == (not flags)


def test_frame_pointers_alone_are_warned_of(tracepane, recorder):
    recorder.run("-g", "--", "java", "-version")
    assert any("Java has only native" in warning for warning in tracepane.warnings(recorder.file))
