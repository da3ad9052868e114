"""`report waits`, and the findings about waits, starvation and stragglers."""

import perf_data as perf
import pytest
from experiment_writer import tool
from perf_data import Event, PerfData
from perfetto_writer import SystemTrace
from trace_events import complete, metadata, write_chrome

MS = 1_000_000
PID, APP, LIBC = 50, 0x400000, 0x7F0000000000
FIELDS = perf.USUAL | perf.IDENTIFIER | perf.CPU
OWN = ["main", "worker", "lookup", "next_job", "save", "shade", "fetch", "other_worker"]
LIBRARY = ["pthread_mutex_lock", "__GI___lll_lock_wait", "pthread_cond_wait", "futex_wait",
           "__pthread_clockjoin_ex", "usleep", "__GI___libc_write", "io_schedule", "tcp_recvmsg",
           "inet_csk_accept", "__GI___wait4", "pthread_barrier_wait", "syscall",
           "<std::sys::sync::mutex::futex::Mutex>::lock_contended"]
LOCK = "worker lookup pthread_mutex_lock __GI___lll_lock_wait futex_wait"
QUEUE = "worker next_job pthread_cond_wait futex_wait"
JOIN = "main __pthread_clockjoin_ex futex_wait"
BARRIER = "worker pthread_barrier_wait futex_wait"
KINDS = {"lock", "disk", "network", "timer", "child", "starvation", "straggler"}


def addresses(stack):
    return [APP + 8 * OWN.index(name) + 4 if name in OWN else LIBC + 8 * LIBRARY.index(name) + 4
            for name in reversed(stack.split())]


def record(tracepane, *threads):
    """Each thread is a list of (what, milliseconds, stack), and has a CPU to itself."""
    data = PerfData([Event(fields=FIELDS), Event("sched:sched_switch", 2, 91, FIELDS, 1)])
    data.mmap(0, PID, APP, 0x1000, "/home/me/app")
    data.mmap(0, PID, LIBC, 0x1000, "/usr/lib/libc.so.6")
    for path, names in (("/home/me/app", OWN), ("/usr/lib/libc.so.6", LIBRARY)):
        data.embed(path, 2, [(8 * i, 8, name) for i, name in enumerate(names)])
    for cpu, steps in enumerate(threads):
        tid, now = PID + cpu, MS
        data.comm(0, PID, "worker" if cpu else "app", tid=tid)
        data.side(14, b"", 0, now, PID, tid, cpu)
        for what, length, stack in steps:
            if what == "run":
                for tick in range(length):
                    data.sample(now + tick * MS + 1, PID, addresses(stack), MS, tid=tid, cpu=cpu)
            else:
                data.sample(now, PID, addresses(stack), 1, tid=tid, event=1, cpu=cpu)
                misc = perf.OUT | (perf.PREEMPTED if what == "preempted" else 0)
                data.side(14, b"", misc, now + 1, PID, tid, cpu)
                data.side(14, b"", 0, now + length * MS, PID, tid, cpu)
            now += length * MS
        data.exit(now + 1, PID, tid)
    path = tracepane.directory / "perf.data"
    path.write_bytes(data.file())
    return path


def run(length, stack="worker shade"):
    return ("run", length, stack)


def wait(length, stack):
    return ("wait", length, stack)


def alarms(tracepane, *args):
    return [row for row in tracepane.rows("findings", *args) if row["kind"] in KINDS]


def convoy(tracepane):
    worker = [run(1), wait(100, QUEUE), run(1), wait(40, LOCK)] * 5 + [run(1)]
    return record(tracepane, [run(1, "main"), wait(720, JOIN)], worker, worker)


def test_a_lock_comes_first_although_threads_are_idle_for_longer(tracepane):
    path = convoy(tracepane)
    first = tracepane.rows("findings", path)[0]
    assert first["text"] == ("lookup waits 400 ms for a lock on 2 worker threads: "
                             "10 times, for up to 40.0 ms")
    assert (first["kind"], first["cost"]) == ("lock", 400 * MS)
    assert "--metric off-cpu" in first["command"] and "--thread worker" in first["command"]
    assert len(alarms(tracepane, path)) == 1


def test_findings_keep_to_the_selection(tracepane):
    path = convoy(tracepane)
    assert alarms(tracepane, path, "--tid", PID + 1)[0]["cost"] == 200 * MS
    assert not alarms(tracepane, path, "--time", "0ms..100ms")
    assert not alarms(tracepane, path, "--exclude", "lookup")


@pytest.mark.parametrize("kind, stack", [
    ("disk", "main save __GI___libc_write io_schedule"),
    ("network", "main fetch tcp_recvmsg"),
    ("timer", "main fetch usleep"),
    ("child", "main fetch __GI___wait4"),
    ("lock", f"main lookup {LIBRARY[-1]} futex_wait syscall"),
])
def test_a_program_that_does_little_but_wait(tracepane, kind, stack):
    path = record(tracepane, [run(5, "main"), wait(200, stack)] * 3 + [run(1, "main")])
    [found] = alarms(tracepane, path)
    assert (found["kind"], found["cost"]) == (kind, 600 * MS)
    assert f" in {stack.split()[1]}" in found["text"]


@pytest.mark.parametrize("threads", [
    pytest.param([[wait(500, JOIN)], [run(500)], [wait(500, QUEUE)]], id="a pool"),
    pytest.param([[run(2, "main"), wait(1, "main usleep")] * 100], id="pacing"),
    pytest.param([[run(1, "main"), wait(200, "main usleep")] * 8], id="polling"),
    pytest.param([[wait(500, "main usleep")], [run(500)]], id="a sleep while others work"),
    pytest.param([[wait(500, "main inet_csk_accept")], [run(1), wait(500, "worker tcp_recvmsg")]],
                 id="a server"),
    pytest.param([[run(500), wait(20, LOCK), run(1)]], id="a short stall"),
    pytest.param([[wait(101, JOIN)], [run(100)], [run(95)], [run(90)]], id="even work"),
    pytest.param([[wait(301, JOIN)], [run(300)], [run(50, "other_worker shade")]],
                 id="different jobs"),
    pytest.param([[wait(301, QUEUE)], [run(300)], [run(50)]], id="nobody joins"),
])
def test_no_alarm(tracepane, threads):
    assert alarms(tracepane, record(tracepane, *threads)) == []


def test_a_busy_machine_does_not_bury_a_cause(tracepane):
    steps = [run(10), ("preempted", 200, "worker lookup pthread_mutex_lock"), run(1),
             wait(30, LOCK)] * 4 + [run(1)]
    rows = tracepane.rows("findings", record(tracepane, steps))
    kinds = [row["kind"] for row in rows]
    assert kinds[0] == "lock" and rows[0]["cost"] == 120 * MS
    assert kinds.index("hot") < kinds.index("starvation")
    assert "not recorded" in rows[kinds.index("starvation")]["text"]


def machine(tracepane, hogged):
    trace = SystemTrace()
    trace.process(10, "player")
    trace.process(20, "indexer")
    for turn in range(10):
        now = (1000 + 100 * turn) * MS
        trace.switch(now, 0, 10)
        trace.switch(now + 10 * MS, 0, 20, "R+")
        trace.switch(now + (10 + hogged) * MS, 0, 10)
        trace.switch(now + (20 + hogged) * MS, 0, 0, "D")
        trace.blocked(now + (21 + hogged) * MS, 0, 10, "folio_wait_bit_common", 1)
        trace.wake(now + (21 + hogged) * MS, 0, 10)
        trace.switch(now + (21 + hogged) * MS, 0, 10)
        trace.switch(now + (22 + hogged) * MS, 0, 0)
    path = tracepane.directory / "machine.pftrace"
    path.write_bytes(trace.proto())
    return path


def test_starvation_names_who_had_the_cpu(tracepane):
    [found] = alarms(tracepane, machine(tracepane, 70))
    assert found["text"] == ("player runs for 210 ms but waits 700 ms for a CPU; "
                             "indexer held it for 100.0% of that")
    assert not alarms(tracepane, machine(tracepane, 2))


def test_the_disk_is_told_by_thread_states_alone(tracepane):
    trace = SystemTrace()
    trace.process(10, "player")
    for now in range(1000 * MS, 2000 * MS, 100 * MS):
        trace.switch(now, 0, 10)
        trace.switch(now + 10 * MS, 0, 0, "D")
        trace.blocked(now + 100 * MS, 0, 10, "folio_wait_bit_common", 1)
        trace.wake(now + 100 * MS, 0, 10)
    path = tracepane.directory / "disk.pftrace"
    path.write_bytes(trace.proto())
    [found] = alarms(tracepane, path)
    assert found["text"] == "player waits 900 ms for the disk: 10 times, for up to 90.0 ms"


def test_a_lock_is_told_by_microstates(tracepane):
    tracepane.needs("expat")
    [found] = alarms(tracepane, tool().write(tracepane.directory / "t.er"))
    assert (found["kind"], found["cost"]) == ("lock", 30 * MS)


def test_a_thread_that_holds_up_a_join(tracepane):
    path = record(tracepane, [wait(401, JOIN)], [run(100)], [run(400)], [run(100)])
    [found] = alarms(tracepane, path)
    assert found["text"].startswith(f"worker {PID + 2} holds up a join: it works for 400 ms")
    assert (found["kind"], found["cost"]) == ("straggler", 200 * MS)


def test_a_thread_that_holds_up_a_barrier(tracepane):
    quick = [run(20), wait(60, BARRIER)] * 4 + [run(1)]
    spinning = [run(20), run(60, "worker pthread_barrier_wait")] * 4
    [found] = alarms(tracepane, record(tracepane, quick, [run(321)], spinning))
    assert f"worker {PID + 1} holds up a barrier" in found["text"]


@pytest.mark.parametrize("late, count", [(60, 1), (2, 0)])
def test_a_rank_that_comes_late(tracepane, late, count):
    events = [metadata("process_name", pid, pid, name=f"solver{pid}") for pid in (1, 2, 3)]
    for pid in (1, 2, 3):
        work = 30_000 + (1000 * late if pid == 2 else 0)
        for start in range(0, 500_000, 100_000):
            events += [complete("step", start, work, pid=pid, tid=pid),
                       complete("MPI_Barrier", start + work, 100_000 - work, pid=pid, tid=pid)]
    found = alarms(tracepane, write_chrome(tracepane.directory / "ranks.json", events))
    assert [(row["text"].split()[0], row["cost"]) for row in found] == [
        ("solver2", 300 * MS)] * count


def test_the_view_puts_idle_threads_last(tracepane):
    path = convoy(tracepane)
    report = tracepane.report("waits", path)
    assert [(row["kind"], row["name"], row["time"] // MS, row["threads"])
            for row in report["rows"]] == [
        ("lock", "lookup", 400, 2), ("idle", "next_job", 1000, 2), ("idle", "main", 720, 1)]
    assert {row["kind"]: row["time"] // MS for row in report["kinds"]} == {
        "lock": 400, "idle": 1720}
    assert report["total"] == tracepane.report("functions", path, "--metric", "off-cpu")["total"]
    assert tracepane.sql(path, "SELECT name FROM selection_wait WHERE kind = 'lock'") == [
        ["lookup"]]


def test_the_view_cuts_waits_at_the_ends_of_a_range(tracepane):
    rows = tracepane.rows("waits", convoy(tracepane), "--time", "112ms..122ms")
    assert [(row["name"], row["time"]) for row in rows] == [("lookup", 20 * MS), ("main", 10 * MS)]


def test_the_view_of_thread_states_alone(tracepane):
    report = tracepane.report("waits", machine(tracepane, 70), "--process", "player")
    assert [(row["kind"], row["who"]) for row in report["rows"]][0] == ("preempted", "player")
    assert report["rows"][0]["time"] == 700 * MS
    assert "Without stacks" in report["notes"][0]


def test_the_view_says_what_a_recording_lacks(tracepane):
    path = write_chrome(tracepane.directory / "slices.json", [complete("step", 0, 10)])
    assert "no time off the CPU" in tracepane.error("report", "waits", path)


def changes(tracepane, before, after, *options):
    base = record(tracepane, *before).rename(tracepane.directory / "base.data")
    rows = tracepane.rows("findings", record(tracepane, *after), "--base", base, *options)
    return [row["text"] for row in rows if row["kind"] == "change"]


@pytest.mark.parametrize("stack, rounds, text", [
    (LOCK, 4, "lookup waits 400 ms for a lock, up from 40.0 ms"),
    ("main fetch usleep", 4, "fetch waits 400 ms for a timer, up from 40.0 ms"),
    ("main fetch usleep", 10, "fetch waits 1.00 s, up from 100 ms"),
    ("main fetch tcp_recvmsg", 4, "fetch waits 400 ms for the network, up from 40.0 ms"),
])
def test_a_run_that_is_slower_by_waiting(tracepane, stack, rounds, text):
    quick, slow = ([[run(2), wait(length, stack)] * rounds + [run(1)]] for length in (10, 100))
    assert changes(tracepane, quick, slow) == [text]
    assert changes(tracepane, quick, slow, "--metric", "wall") == [text]
    assert changes(tracepane, quick, slow, "--normalize") == []
    assert changes(tracepane, slow, slow) == []


def test_a_few_long_waits_are_not_sampling_noise(tracepane):
    base = record(tracepane, [run(2), wait(10, LOCK), run(1)]).rename(tracepane.directory / "base")
    new = record(tracepane, [run(2), wait(100, LOCK), run(1)])
    report = tracepane.report("functions", new, "--base", base, "--metric", "off-cpu")
    assert report["change"] == 90 * MS and not report["noise"]


def test_a_wait_that_is_gone(tracepane):
    stalled, free = [[run(50), wait(300, LOCK), run(1)]], [[run(51)]]
    assert changes(tracepane, stalled, free) == ["lookup no longer waits 300 ms for a lock"]
    assert changes(tracepane, free, stalled) == ["lookup now waits 300 ms for a lock"]


def test_threads_that_idle_through_a_longer_run_are_no_change(tracepane):
    def program(work):
        return [[run(1), wait(work, JOIN), run(1)], [run(work)],
                [run(1), wait(49, "other_worker usleep")] * (work // 50),
                [run(1), wait(work // 4, QUEUE)] * 4]

    [text] = changes(tracepane, program(400), program(1200))
    assert text.startswith("shade grew")
