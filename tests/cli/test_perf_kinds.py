"""perf.data from newer kernels, hybrid CPUs, virtual machines and runtimes that reuse addresses."""

import struct

import perf_data as perf
import pytest
from perf_data import Event, PerfData

PID, CODE, KERNEL = 4_200_042, 0x7000, 0xFFFFFFFF81000000
MAIN, WORK, WAIT = CODE + 0x10, CODE + 0x110, CODE + 0x210
DEFERRED = 2**64 - 640


def recording(tracepane, *events, **options):
    (tracepane.directory / f"perf-{PID}.map").write_text(
        "7000 100 main\n7100 100 work\n7200 100 wait\n")
    data = PerfData(list(events) or [Event()], **options)
    data.comm(0, PID, "app")
    data.mmap(0, PID, CODE, 0x1000, "//anon")
    data.mmap(0, -1, KERNEL, 0x1000000, "[kernel.kallsyms]_text", KERNEL)
    return data


def saved(tracepane, data, **options):
    (tracepane.directory / "test.data").write_bytes(data.file(**options))
    return "test.data", "--symfs", "."


def bare_sample(data, time, mode, ip, chain, tid=PID):
    data.add(9, data.words(ip) + data.pack("ii", PID, tid)
             + data.words(time, 1, len(chain), *chain), mode)


@pytest.mark.parametrize("order", "<>")
def test_deferred_chains_join_the_samples_of_their_thread(tracepane, order):
    data = recording(tracepane, order=order)

    def deferred(time, cookie, chain, tid=PID):
        data.side(22, data.words(cookie, len(chain), *chain), perf.USER, time, PID, tid)

    in_kernel = [perf.IN_KERNEL, KERNEL + 8, DEFERRED, 5]
    deferred(35, 5, [WAIT, MAIN])  # from another CPU's buffer
    bare_sample(data, 10, perf.KERNEL, KERNEL + 8, in_kernel)
    bare_sample(data, 20, perf.KERNEL, KERNEL + 8, in_kernel)
    bare_sample(data, 30, perf.USER, WORK, [DEFERRED, 5], tid=PID + 1)
    deferred(31, 5, [WORK, MAIN], tid=PID + 1)
    bare_sample(data, 40, perf.USER, WORK, [DEFERRED, 6])
    arguments = saved(tracepane, data)
    functions = tracepane.functions(*arguments)
    assert [functions[name] for name in ("main", "wait", "work", "[incomplete stack]")] == [
        (0, 3), (0, 2), (2, 2), (0, 1)]
    assert len(functions) == 5
    assert [count for text, count in tracepane.warnings(*arguments).items()
            if "deferred" in text] == [1]


@pytest.mark.parametrize("tid", [PID + 1, 300], ids=["later", "wrapped"])
@pytest.mark.parametrize("step", [1, -1], ids=["pid first", "tid first"])
def test_a_wait_from_bpf_belongs_to_its_thread(tracepane, step, tid):
    fields = perf.IDENTIFIER | perf.IP | perf.TID | perf.TIME | perf.PERIOD | perf.RAW
    data = recording(tracepane, Event("offcpu-time", config=10, fields=fields))
    data.comm(0, PID, "worker", tid)
    raw = data.pack("ii", *(PID, tid)[::step]) + data.words(500, 3, perf.IN_USER, WAIT, MAIN, 1)
    data.sample(900, 0, [], 1, kernel=[KERNEL], raw=raw)
    arguments = saved(tracepane, data)
    assert tracepane.functions(*arguments) == {"wait": (500, 500), "main": (0, 500)}
    assert [(row["tid"], row["name"]) for row in tracepane.rows("threads", *arguments)
            if row["samples"]] == [(tid, "worker")]


def hybrid(tracepane, small, big):
    fields = perf.USUAL | perf.IDENTIFIER
    data = recording(tracepane, Event(small, 0, 10 << 32, fields), Event(big, 0, 4 << 32, fields))
    data.sample(10, PID, [WAIT], 1, event=0)
    data.sample(20, PID, [WORK], 99, event=1)
    return data


@pytest.mark.parametrize("small, big, whole", [
    ("cpu_atom/cycles/P", "cpu_core/cycles/P", "cycles:P"),
    ("cpu_atom/cycles:ppp/", "cpu_core/cycles:ppp/", "cycles:ppp"),
    ("armv8_cortex_a55/inst_retired/", "armv8_cortex_a76/inst_retired/", "inst_retired")])
def test_an_event_that_is_split_by_kind_of_core_is_whole_by_default(tracepane, small, big, whole):
    arguments = saved(tracepane, hybrid(tracepane, small, big))
    assert tracepane.functions(*arguments) == {"work": (99, 99), "wait": (1, 1)}
    assert tracepane.functions(*arguments, "--event", small) == {"wait": (1, 1)}
    info = tracepane.report("info", *arguments)
    assert [metric["name"] for metric in info["metrics"]] == [whole, small, big]
    assert tracepane.sql("test.data", "SELECT sum(weight) FROM perf_sample") == [[100]]


def test_split_events_without_names_are_whole_too(tracepane):
    arguments = saved(tracepane, hybrid(tracepane, "", ""), killed=True)
    assert tracepane.functions(*arguments, "--event", "cycles") == {
        "work": (99, 99), "wait": (1, 1)}


@pytest.mark.parametrize("names", [("cycles/period=9/", "branches/period=9/"),
                                   ("cpu_atom/cycles/", "cpu_core/branches/")])
def test_different_events_are_not_added(tracepane, names):
    info = tracepane.report("info", *saved(tracepane, hybrid(tracepane, *names)))
    assert tuple(metric["name"] for metric in info["metrics"]) == names


def test_a_guest_leaves_the_maps_of_its_host_alone(tracepane):
    data = recording(tracepane)
    data.side(1, data.pack("iiQQQ", PID, PID, CODE, 0x1000, 0) + perf.padded("/guest"), 5, 5, PID,
              PID)
    data.sample(10, PID, [WORK], 7)
    bare_sample(data, 20, 5, WORK, [])
    assert tracepane.functions(*saved(tracepane, data))["work"] == (7, 7)
    assert tracepane.sql("test.data", "SELECT ts FROM perf_sample WHERE cpu_mode = 'user'") == [
        [10]]


def test_guests_and_hypervisors_have_objects_and_modes_of_their_own(tracepane):
    data = recording(tracepane)
    for mode in (3, 4, 5):
        bare_sample(data, mode, mode, KERNEL + 8, [])
    arguments = saved(tracepane, data)
    assert {row["name"] for row in tracepane.rows("objects", *arguments)} == {
        "[hypervisor]", "[guest kernel]", "[guest]"}
    assert list(tracepane.functions(*arguments, "--state", "guest-user")) == ["[guest]"]
    tracepane.run("export", "test.data", "-o", "shared.sqlite")
    for path in ("test.data", "shared.sqlite"):
        assert tracepane.sql(path, "SELECT cpu_mode FROM perf_sample ORDER BY ts") == [
            ["hypervisor"], ["guest_kernel"], ["guest_user"]]


def jit_record(kind, time, body):
    return struct.pack("<IIQ", kind, 16 + len(body), time) + body


def load(time, index, start, size, name):
    lines = struct.pack("<QQQII", start, 1, start, 10 * index, 0) + b"a.js\0"
    return jit_record(2, time, lines) + jit_record(
        0, time, struct.pack("<IIQQQQ", PID, PID, start, start, size, index)
        + name.encode() + b"\0" + b"\x90" * size)


@pytest.mark.parametrize("lead", [0, 10**9], ids=["same clock", "clock ahead"])
def test_reused_addresses_have_the_names_and_lines_of_their_time(tracepane, lead):
    move = struct.pack("<IIQQQQQ", PID, PID, CODE, CODE + 0x100, CODE, 32, 4)
    (tracepane.directory / f"jit-{PID}.dump").write_bytes(
        struct.pack("<4sIIIIIQQ", b"DTiJ", 1, 40, 62, 0, PID, 1, 0)
        + load(100, 1, CODE, 32, "first") + load(100, 2, CODE + 32, 32, "second")
        + load(100, 4, CODE + 0x100, 32, "moved") + load(200, 3, CODE, 64, "wide")
        + jit_record(1, 300, move))
    data = recording(tracepane)
    data.mmap(lead + 99, PID, 0x9000, 0x1000, f"/gone/jit-{PID}.dump")
    data.sample(lead + 150, PID, [CODE + 4, CODE + 40], 1)
    data.sample(lead + 250, PID, [CODE + 40, CODE + 4], 10)
    data.sample(lead + 350, PID, [CODE + 4, CODE + 40], 100)
    arguments = saved(tracepane, data)
    assert tracepane.functions(*arguments) == {
        "first": (1, 1), "second": (0, 1), "wide": (10, 110), "moved": (100, 100)}
    assert {row["name"]: row["line"] for row in tracepane.rows("lines", *arguments)
            if row["self"]} == {"first": 10, "wide": 30, "moved": 40}


def test_the_later_line_of_a_perf_map_counts_wherever_it_reaches(tracepane):
    data = recording(tracepane)
    (tracepane.directory / f"perf-{PID}.map").write_text(
        "7010 10 gone\n7030 20 old\n7000 40 new\n")
    for weight, offset in enumerate([0x14, 0x34, 0x44], 1):
        data.sample(weight, PID, [CODE + offset], weight)
    assert tracepane.functions(*saved(tracepane, data)) == {"new": (3, 3), "old": (3, 3)}
