"""trace-cmd's trace.dat."""

import gzip
import struct

import pytest
from trace_dat import PAGE, TraceDat, busy_cpu, state_printing, switch

BUSY = "select cpu, count(*), sum(dur), min(ts) from sched where utid != 0 and dur > 0 group by 1"
CUT = "the file is cut off or damaged: the events of some CPUs may be missing"


@pytest.fixture
def save(tmp_path):
    def write(data):
        (tmp_path / "trace.dat").write_bytes(data)
        return tmp_path / "trace.dat"

    return write


def two_cpus(dat, layout):
    cpus = [busy_cpu(0, 200), busy_cpu(1, 100)]
    return dat.version_6(cpus) if layout == "6" else dat.version_7(cpus, layout == "7 packed")


@pytest.mark.parametrize("layout", ["6", "7", "7 packed"])
@pytest.mark.parametrize("order, long_size", [("<", 8), (">", 4)])
def test_versions_and_machines(tracepane, save, layout, order, long_size):
    path = save(two_cpus(TraceDat(order, long_size), layout))
    assert tracepane.sql(path, BUSY) == [[0, 200, 140_000, 10**9 + 100],
                                         [1, 100, 70_000, 10**9 + 101]]
    assert tracepane.warnings(path) == {}


def test_a_compressed_pipe(tracepane):
    data = gzip.compress(two_cpus(TraceDat(), "6"))
    assert "300" in tracepane.run("query", "-", "select count(*) from sched where utid != 0",
                                  stdin=data).stdout


@pytest.mark.parametrize("letters, preempted, masks, wanted", [
    ("SDTtXZPI", "((0x0040 + 1) << 2 & 0x100) + 0", [256, 128, 32, 0], ["R+", "I", "Z", "R"]),
    ("SDTtZXxKWPN", "4096", [4096, 130, 16, 1], ["R+", "DK", "Z", "S"]),
])
def test_states_go_by_the_kernels_own_letters(tracepane, save, letters, preempted, masks, wanted):
    events = [switch(10, 0, 0, 1)] + [switch(20 + i, i + 1, mask, i + 2)
                                      for i, mask in enumerate(masks)]
    path = save(TraceDat(states=state_printing(letters, preempted)).version_6([events]))
    assert tracepane.sql(path, "select end_state from sched where dur > 0 order by ts") == [
        [state] for state in wanted]


def test_slices_counters_and_rows(tracepane):
    path = tracepane.data / "board.dat"
    assert tracepane.sql(path, "select name, ts, dur from slice order by ts") == [
        ["draw " + "x" * 120, 2000, 3_000_000_000], ["IRQ (eth0)", 2100, 50],
        ["vfs_read", 3_000_003_000, 400]]
    assert tracepane.sql(path, "select name from thread where tid = 8") == [["listed only"]]
    assert tracepane.sql(path, "select value from counter") == [[4294967295]]
    assert tracepane.sql(path, """select e.cpu, t.tid, extract_arg(e.arg_set_id, 'name'),
            extract_arg(e.arg_set_id, 'irq') from ftrace_event e join thread t using (utid)
            where e.name = 'irq_handler_entry'""") == [[1, 8, "eth0", 31]]


@pytest.mark.parametrize("option, first", [
    ((7, b"-500\0"), 10**9 - 400), ((1, b"0x10\0"), 10**9 + 16_100),
    ((14, struct.pack("<IIQ", 3 << 20, 21, 0)), 1_500_000_150),
])
def test_options_that_move_time(tracepane, save, option, first):
    assert tracepane.sql(save(two_cpus(TraceDat(options=[option]), "7")), BUSY)[0][3] == first


def test_lost_events_are_counted(tracepane, save):
    assert tracepane.warnings(save(two_cpus(TraceDat(lost=40), "6"))) == {
        "kernel events were lost: record with a larger buffer (-b)": 80}


@pytest.mark.parametrize("layout", ["6", "7", "7 packed"])
def test_a_cut_file_keeps_its_pages(tracepane, save, layout):
    whole = two_cpus(TraceDat(), layout)
    path = save(whole[:-700 if layout == "7 packed" else -PAGE - 2000])
    first, second = tracepane.sql(path, BUSY)
    assert first == [0, 200, 140_000, 10**9 + 100] and second[0] == 1 and 20 < second[1] < 100
    assert CUT in tracepane.warnings(path)
    assert "cut off" in tracepane.error("report", "info", save(whole[:300]))


def test_refusals_say_what_to_do(tracepane, save):
    empty = TraceDat().version_6([[]])
    assert "record -e" in tracepane.error("report", "info", save(empty))
    assert "trace-cmd report" in tracepane.error(
        "report", "info", save(empty.replace(b"flyrecord", b"latency  ")))
    assert "convert" in tracepane.error(
        "report", "info", save(empty.replace(b"tracing6", b"tracing8")))
