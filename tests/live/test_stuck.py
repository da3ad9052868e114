"""Attaching to processes that already wait: `stacks`, `record -p` and `top -p`."""
# flake8: noqa: F401, F811

import json
import os
import platform
import random
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from recording import WITH_FRAMES, WITHOUT_FRAMES, build, perf
from terminal import Terminal
from test_record import anyone, ordinary, recorder, until

CALLERS = {
    "idle": ["idle"], "pushes": ["many", "pushes"], "fixed": ["roomy", "fixed"],
    "varying": ["grown", "varying"], "diver": [*["deep"] * 201, "diver"],
    "signalled": ["on_signal", "signalled"], "spin": ["spin"],
}


def is_asleep(task):
    return (task / "stat").read_text().rpartition(")")[2].split()[0] == "S"


@contextmanager
def stuck(recorder, *flags, spins=False):
    command = [build("stuck.c", *(flags or WITHOUT_FRAMES)), *["spin"] * spins]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          **recorder.how) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            tasks = list(Path(f"/proc/{child.pid}/task").iterdir())
            until(lambda: sum(not is_asleep(task) for task in tasks) == spins)
            yield child
        finally:
            child.kill()


def stacks(recorder, *args, status=0):
    done = subprocess.run([recorder.program, "stacks", *map(str, args)], capture_output=True,
                          timeout=60, **recorder.how)
    assert done.returncode == status, done.stderr
    return done


def report(recorder, *args):
    found = json.loads(stacks(recorder, *args, "--format", "json").stdout)
    if any("ptrace_scope" in note for note in found["notes"]):
        pytest.skip("only root may read another process here")
    return found


def own_frames(found):
    """By the name of the thread."""
    return {thread["name"]: [frame["name"] for frame in found["frames"]
                             if frame["stack"] == thread["stack"] and frame["object"] == "stuck"
                             and not frame["inlined"]]
            for thread in found["threads"]}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
@pytest.mark.parametrize("user, flags", [
    ("ordinary", ("-O0",)), ("ordinary", WITH_FRAMES), ("recorder", WITHOUT_FRAMES)])
def test_frames_of_every_shape(request, user, flags):
    anyone = request.getfixturevalue(user)
    with stuck(anyone, *flags, spins=True) as child:
        found = report(anyone, "-p", child.pid)
    frames = own_frames(found)
    assert {name: frames[name] for name in CALLERS} == {
        name: [*callers, "play"] for name, callers in CALLERS.items()}
    assert frames["doubtful"] in (["nested"], ["nested", "doubtful", "play"])
    assert frames["stuck"] == ["main", "_start"]
    groups = {row["who"].split()[0]: (row["threads"], row["state"]) for row in found["rows"]}
    assert groups["idle"] == (3, "sleeping") and groups["spin"] == (1, "running")
    assert any(frame["kernel"] for frame in found["frames"]) == anyone.is_root


def test_text_has_lines_and_folds_recursion(recorder):
    with stuck(recorder) as child:
        text = stacks(recorder, "-p", child.pid).stdout
        child.send_signal(signal.SIGSTOP)
        until(lambda: not any(map(is_asleep, Path(f"/proc/{child.pid}/task").iterdir())))
        assert {row["state"] for row in report(recorder, "-p", child.pid)["rows"]} == {"stopped"}
    lines = (Path(__file__).parents[1] / "programs/stuck.c").read_text().splitlines()
    assert "3 threads sleeping throughout: idle " in text
    assert f"stuck.c:{lines.index('        deep(depth - 1);') + 1}  (200 times)\n" in text


@pytest.mark.parametrize("options", [[], ["--call-graph", "dwarf"]])
def test_a_wait_counts_from_the_start(tracepane, recorder, options):
    with stuck(recorder) as child:
        recorder.run("-p", child.pid, "--duration", "100ms", *options)
    duration = tracepane.report("info", recorder.file)["duration"]
    waits = tracepane.functions(recorder.file, "--metric", "off-cpu")
    assert duration >= 10**8
    assert waits["idle"][1] == pytest.approx(3 * duration, rel=0.1)
    assert len(tracepane.rows("stacks", recorder.file, "--with", "idle")) == 1
    perf("report", "-i", recorder.file, "--stdio")


def test_top_remembers_a_wait_that_is_older_than_its_window(tracepane, recorder):
    with stuck(recorder) as child, Terminal(
        tracepane, "top", "-p", child.pid, "--window", "300ms", "--metric", "off-cpu",
        "--with", "idle"
    ) as terminal:
        first = terminal.wait("hang").splitlines()[0]
        terminal.until(lambda later: "hang" in later and first not in later, "the next window")


def test_several_processes_however_they_are_listed(recorder):
    with stuck(recorder) as one, stuck(recorder) as other:
        thread = max(map(int, os.listdir(f"/proc/{other.pid}/task")))
        found = report(recorder, "-p", f"{one.pid},{one.pid}", "-p", f"{one.pid} {thread}\n")
    assert {thread["pid"] for thread in found["threads"]} == {one.pid, other.pid}
    assert [row["threads"] for row in found["rows"] if row["who"].startswith("idle")] == [6]


def test_processes_that_are_not_there(recorder):
    gone = 2**31 - 1
    with stuck(recorder) as child:
        done = stacks(recorder, "-p", f"{gone},{child.pid}")
    assert f"no process {gone}" in done.stderr and "idle" in done.stdout
    assert str(gone) in stacks(recorder, "-p", gone, status=1).stderr
    assert "names no process" in stacks(recorder, "-p", "", status=2).stderr
    assert "not 'x'" in stacks(recorder, "-p", "1,x", status=2).stderr
    assert "needs -p" in stacks(recorder, status=2).stderr


def test_another_users_process_is_named(ordinary):
    if os.geteuid():
        pytest.skip("the tests are not run by root")
    with stuck(ordinary) as child, subprocess.Popen(["cat"], stdin=subprocess.PIPE) as foreign:
        done = stacks(ordinary, "-p", f"{child.pid},{foreign.pid}", status=1)
    assert str(foreign.pid) in done.stderr and "another user" in done.stderr


def test_stacks_where_the_kernel_refuses_to_sample(recorder):
    filtered = build("without_perf.c")
    if subprocess.run([filtered, "/bin/true"]).returncode:
        pytest.skip("this kernel has no seccomp filters")
    with stuck(recorder, spins=True) as child:
        done = subprocess.run([filtered, recorder.program, "stacks", "-p", str(child.pid)],
                              capture_output=True, **recorder.how)
    assert "seccomp" in done.stderr and done.returncode == 0
    assert "3 threads sleeping throughout: idle" in done.stdout and "stuck.c:" in done.stdout
    assert "1 thread running: spin" in done.stdout


def test_waits_of_a_command_have_stacks_without_root(tracepane, ordinary):
    with ordinary.start("--duration", "400ms", "--", build("stuck.c", "-O0")) as recording:
        recording.wait(60)
    waits = tracepane.functions(ordinary.file, "--metric", "off-cpu", "--thread", "fixed")
    total = tracepane.report("functions", ordinary.file, "--metric", "off-cpu",
                             "--thread", "fixed")["total"]
    assert waits["roomy"][1] == waits["fixed"][1] > total / 2 and "decoy" not in waits


# ---- No harm ----

def end_unharmed(process):
    assert process.communicate(timeout=60)[0] == "0 signals, 0 failures\n"


@pytest.mark.every_time
def test_a_process_is_unharmed_by_recorders_that_are_killed(anyone):
    chance = random.Random(16)
    commands = [["stacks"], ["record", "--force"], ["record", "--force", "--syscalls"]]
    with subprocess.Popen([build("touchy.c", "-O2")], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, **anyone.how) as child:
        child.stdout.readline()
        for command in commands * 3:
            with subprocess.Popen([anyone.program, *command, "-p", str(child.pid)],
                                  stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                                  **anyone.how) as recording:
                time.sleep(chance.uniform(0, 0.4) ** 2)
                recording.kill()
        stacks(anyone, "-p", child.pid)
        assert "TracerPid:\t0\n" in Path(f"/proc/{child.pid}/status").read_text()
        end_unharmed(child)


@pytest.mark.parametrize("options", [[], ["--allocations"]])
@pytest.mark.every_time
def test_a_command_outlives_a_recorder_that_is_killed(anyone, options):
    chance = random.Random(16)
    for _ in range(2):
        with anyone.start("--force", *options, "--", build("touchy.c", "-O2")) as recording:
            assert recording.stdout.readline().startswith("ready")
            time.sleep(chance.uniform(0, 0.1))
            os.kill(recording.pid, signal.SIGKILL)
            time.sleep(0.05)
            end_unharmed(recording)
