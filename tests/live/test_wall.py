"""Wall time is whole, however a program spends it."""

import os
import re
import resource
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from recording import WITHOUT_FRAMES, build, perf
from test_record import anyone, by_name, ordinary, paranoia, recorder, until  # noqa: F401

KERNEL = "[kernel, not sampled]"


def gossip():
    return build("gossip.c", *WITHOUT_FRAMES)


def totals(tracepane, file, metric, *options):
    rows = tracepane.rows("functions", file, "--metric", metric, *options)
    return {name: row["total"] for name, row in by_name(rows).items()}


def assert_whole(tracepane, file, threads):
    """Both the weights and the states of each thread add up to its life."""
    lives = tracepane.sql(file, """
        select tid, coalesce(thread.end_ts, b.end_ts) - coalesce(thread.start_ts, b.start_ts),
               (select sum(iif(dur < 0, b.end_ts - ts, dur)) from thread_state
                where thread_state.utid = thread.utid and state != 'X')
        from thread, trace_bounds as b where tid > 0""")
    wall = {row["tid"]: row["total"] for row in tracepane.rows("threads", file, "--metric", "wall")}
    assert len(lives) == threads
    assert [[tid, wall.get(tid), wall.get(tid)] for tid, _, _ in lives] == lives


@pytest.mark.parametrize("event", ["cpu-clock", "page-faults"])
def test_the_parts_add_up_to_each_life(tracepane, anyone, event):  # noqa: F811
    anyone.run("-e", event, "--", gossip(), "crowd=2", "chat=600", "draw=20", "spin=5")
    assert_whole(tracepane, anyone.file, 4)
    wall = totals(tracepane, anyone.file, "wall")
    assert (KERNEL in wall) == (not anyone.is_root and paranoia() > 1)
    names = [metric["name"] for metric in tracepane.report("info", anyone.file)["metrics"]]
    assert len(names) == len(set(names)) and ("cpu-clock" in str(names)) == (event == "cpu-clock")


@pytest.mark.parametrize("event", ["cpu-clock:u", "page-faults:u"])
@pytest.mark.parametrize("step, in_kernel", [("draw=30", True), ("spin=80", False)])
def test_only_kernel_time_is_called_so(tracepane, recorder, event, step, in_kernel):  # noqa: F811
    recorder.run("-e", event, "--", gossip(), step)
    wall, off = (tracepane.report("functions", recorder.file, "--metric", metric)["total"]
                 for metric in ("wall", "off-cpu"))
    share = totals(tracepane, recorder.file, "wall").get(KERNEL, 0) / (wall - off)
    assert (share > 0.5) == in_kernel


def test_a_wait_lasts_until_the_recording_ends(tracepane, anyone):  # noqa: F811
    anyone.run("--duration", "400ms", "--", gossip(), "crowd=1", "hang=0")
    assert tracepane.report("info", anyone.file)["duration"] >= 390_000_000
    assert_whole(tracepane, anyone.file, 2)


@contextmanager
def started(user, *steps):
    """Once the first step is done."""
    with subprocess.Popen([gossip(), *steps], stdout=subprocess.PIPE, **user.how) as process:
        try:
            process.stdout.readline()
            yield process.pid
        finally:
            process.kill()


def test_the_threads_of_a_running_process_live_throughout(tracepane, anyone):  # noqa: F811
    with started(anyone, "crowd=2", "spin=100000") as pid:
        anyone.run("-p", pid, "--duration", "100ms")
    assert_whole(tracepane, anyone.file, 3)


def test_a_killed_recorder_has_said_how_long_it_watched(tracepane, recorder):  # noqa: F811
    def duration():
        done = subprocess.run([recorder.program, "query", recorder.file, "--no-cache", "--format",
                               "csv", "select end_ts - start_ts from trace_bounds"],
                              capture_output=True, **recorder.how)
        return int(done.stdout.split()[-1]) if done.returncode == 0 else 0

    with recorder.start("--", "cat") as running:
        until(lambda: duration() > 300_000_000)
        running.kill()
        running.wait()
    assert_whole(tracepane, recorder.file, 1)


@pytest.mark.parametrize("options", [["--no-cache"], []])
def test_a_wait_for_the_disk_is_blocked(tracepane, recorder, options):  # noqa: F811
    """The fixture's own recording has put the kernel's functions in the cache."""
    recorder.run(*options, "--", gossip(), "flush=30")
    kind = subprocess.check_output(["stat", "-fc%T", recorder.folder], text=True).strip()
    if not recorder.is_root or kind == "tmpfs":
        pytest.skip("it takes root, and a disk for temporary files")
    why = tracepane.report("why", recorder.file)
    assert why["blocked"] > why["sleeping"]
    rows = tracepane.rows("waits", recorder.file)
    assert "flush" in [row["name"] for row in rows if row["kind"] == "disk"]


def test_many_switches_are_summed(tracepane, anyone):  # noqa: F811
    trips = 40_000
    done = anyone.run("--", gossip(), f"chat={trips}")
    assert_whole(tracepane, anyone.file, 2)
    if "none lost" not in done.stderr:
        return
    waits = tracepane.report("functions", anyone.file, "--metric", "off-cpu")["samples"]
    assert waits > trips
    assert any("were summed" in message for message in tracepane.warnings(anyone.file))
    assert tracepane.sql(anyone.file, "select count(*) from sched")[0][0] < waits * 0.9
    if anyone.is_root:
        metrics = by_name(tracepane.report("info", anyone.file)["metrics"])
        assert metrics["context-switches"]["total"] == pytest.approx(waits, abs=10)
        assert {"hear", "nap"} <= set(totals(tracepane, anyone.file, "off-cpu"))
        assert "gossip" in perf("report", "-i", anyone.file, "--stdio", "-g", "none")


def test_too_few_descriptors_are_no_secret(tracepane, recorder):  # noqa: F811
    if not recorder.is_root:
        pytest.skip("only root needs descriptors for the stacks of waits")
    needed = 101 * os.cpu_count()
    with started(recorder, "crowd=100", "hang=0") as pid:
        options = ["-e", "cpu-clock", "-p", pid, "--duration", "50ms"]
        assert "ulimit -n" in recorder.run(*options, status=1,
                                           limit=(resource.RLIMIT_NOFILE, needed)).stderr
        done = recorder.run(*options, limit=(resource.RLIMIT_NOFILE, 2 * needed))
    said, = re.findall("there were too few file descriptors to record the stacks .*", done.stderr)
    assert said in tracepane.warnings(recorder.file)


@pytest.mark.parametrize("before", [[], ["sh", "-c", '/bin/true; "$@"; :', "sh"]])
def test_a_setuid_program_gets_the_reason(tracepane, recorder, before):  # noqa: F811
    if not recorder.is_root or os.statvfs(recorder.folder).f_flag & os.ST_NOSUID:
        pytest.skip("it takes root, and a file system that allows setuid")
    program = shutil.copy(gossip(), tracepane.directory / "sly")
    os.chown(program, 65534, -1)
    os.chmod(program, 0o4700)
    done = recorder.run("--", *before, program, "spin=1")
    said, = re.findall(r"\S+ ran unrecorded.*", done.stderr)
    assert said.startswith("sly") and "setuid" in said and float(done.stdout) > 0
    assert said in tracepane.warnings(recorder.file)
