"""The perf.data reader, on files that tests/support/perf_data.py writes."""

import gzip
import random
from collections import Counter

import perf_data as perf
import pytest
from perf_data import Event, PerfData

APP, LIB, KERNEL = 0x400000, 0x7F0000000000, 0xFFFFFFFF81000000
PID = 42


def recording(*events, **options):
    data = PerfData(list(events) or [Event()], **options)
    data.comm(0, PID, "app")
    data.mmap(0, PID, APP, 0x10000, "/nowhere/app")
    data.mmap(0, PID, LIB, 0x10000, "/nowhere/lib.so")
    data.mmap(0, -1, KERNEL, 0x1000000, "[kernel.kallsyms]_text", KERNEL)
    return data


def usual(*events, **options):
    data = recording(*events, **options)
    data.sample(1000, PID, [LIB + 16, APP + 32], 10, counts=[10])
    data.sample(2000, PID, [APP + 16], 20, counts=[30])
    data.sample(3000, PID, [LIB + 16, APP + 32], 40, kernel=[KERNEL + 8], counts=[70])
    return data


USUAL = {"app": (20, 70), "lib.so": (10, 50), "[kernel]": (40, 40)}


def save(tracepane, content, name="test.data"):
    path = tracepane.directory / name
    path.write_bytes(content.file() if isinstance(content, PerfData) else content)
    return path


def objects(tracepane, content, *args):
    rows = tracepane.rows("objects", save(tracepane, content), *args)
    return {row["name"]: (row["self"], row["total"]) for row in rows}


def threads(tracepane, content, *args):
    rows = tracepane.rows("threads", save(tracepane, content), *args)
    return sorted((row["tid"], row["name"], row["total"]) for row in rows if row["samples"])


def metrics(tracepane, content):
    info = tracepane.report("info", save(tracepane, content))
    return {metric["name"]: metric["total"] for metric in info["metrics"]}


def warned(tracepane, content, words):
    warnings = tracepane.warnings(save(tracepane, content))
    return sum(count for message, count in warnings.items() if words in message)


# Containers


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("container", ["file", "pipe"])
@pytest.mark.parametrize("compression", [None, 81, 83])
def test_containers(tracepane, order, container, compression):
    if compression:
        tracepane.needs("zstd")
    data = usual(Event("cycles:pp", type=0), order=order)
    if compression:
        data.compress(compression)
    content = getattr(data, container)()
    assert objects(tracepane, content, "--event", "cycles:pp") == USUAL
    assert not warned(tracepane, content, "damaged")


@pytest.mark.parametrize("size", [64, 80, 136, 200])
def test_attributes_of_any_size(tracepane, size):
    assert objects(tracepane, usual(attr_size=size)) == USUAL


@pytest.mark.parametrize("wrap", [bytes, gzip.compress])
@pytest.mark.parametrize("container", ["file", "pipe"])
def test_standard_input(tracepane, container, wrap):
    content = wrap(getattr(usual(), container)())
    done = tracepane.run("report", "threads", "-", "--format", "json", stdin=content)
    assert '"app"' in done.stdout and "70" in done.stdout


def test_directory_whose_samples_precede_their_maps(tracepane):
    data = usual()
    parts = [data.records[4:6], data.records[:4] + data.records[6:]]
    data.records, data.features[24] = [data.framed(68, b"")], data.words(1)
    (tracepane.directory / "threads").mkdir()
    head = save(tracepane, data, "threads/data")
    for index, part in enumerate(parts):
        save(tracepane, b"".join(part), f"threads/data.{index}")
    rows = tracepane.rows("objects", head.parent)
    assert {row["name"]: (row["self"], row["total"]) for row in rows} == USUAL
    assert any("whole directory" in message for message in tracepane.warnings(head))


def test_payloads_and_unknown_records_are_passed_over(tracepane):
    data = usual()
    payload = b"\x09\0\0\0" * 6
    data.records[5:5] = [data.framed(71, data.words(len(payload), 0, 0, 0, 0)) + payload,
                         data.framed(55, b"odd")]
    assert objects(tracepane, data) == USUAL
    assert warned(tracepane, data, "hardware trace") == len(payload)


# Events and fields


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("seed", range(8))
def test_any_set_of_fields(tracepane, order, seed):
    rng = random.Random(seed)
    event = Event(
        fields=perf.EVERY_FIELD if seed < 3 else perf.USUAL | rng.getrandbits(17),
        read_format=rng.choice([0, perf.READ_TIMES]) | rng.getrandbits(3) << 2,
        branch_type=rng.choice([0, perf.BRANCH_INDEX, perf.BRANCH_INDEX | perf.BRANCH_COUNTERS]),
        registers=0b1011)
    data = usual(event, order=order)
    data.sample(4000, PID, [APP], 5, counts=[75], raw=b"raw data", jumps=[(1, 2), (3, 4)])
    assert objects(tracepane, data) == USUAL | {"app": (25, 75)}


def test_without_period_time_or_chain(tracepane):
    data = usual(Event(fields=perf.IP | perf.TID, period=7, options=0))
    assert objects(tracepane, data) == {"app": (7, 7), "lib.so": (7, 7), "[kernel]": (7, 7)}


def test_what_spoils_a_profile_is_named_once(tracepane):
    path = save(tracepane, usual(Event(fields=perf.USUAL & ~perf.CHAIN)))
    for view in "summary", "info":
        text = " ".join(tracepane.text("report", view, path).split())
        assert text.count("no call stacks: record with -g") == text.count("too few") == 1


@pytest.mark.parametrize("first, second", [(perf.ID, perf.ID),
                                           (perf.IDENTIFIER, perf.IDENTIFIER | perf.CPU)])
def test_several_events(tracepane, first, second):
    data = usual(Event(fields=perf.USUAL | first), Event("page-faults", 1, 2, perf.USUAL | second))
    data.sample(1500, PID, [APP], 3, event=1)
    assert metrics(tracepane, data) == {"cpu-clock": 70, "page-faults": 3}


def test_group_members_weigh_their_growth(tracepane):
    shared = {"fields": perf.USUAL | perf.ID | perf.READ,
              "read_format": perf.READ_GROUP | perf.READ_ID}
    data = recording(Event(**shared), Event("page-faults", 1, 2, **shared))
    data.sample(1000, PID, [APP], 999, counts=[100, 5])
    data.sample(2000, PID, [LIB], 999, counts=[250, 5])
    assert objects(tracepane, data) == {"app": (100, 100), "lib.so": (150, 150)}
    assert objects(tracepane, data, "--event", "page-faults") == {"app": (5, 5)}


def test_events_without_names(tracepane):
    event = Event(type=0, config=1, options=perf.SAMPLE_ID_ALL | perf.EXCLUDE_KERNEL)
    assert metrics(tracepane, usual(event, named=False, order=">")) == {"instructions:u": 70}
    event = Event(type=0, options=perf.SAMPLE_ID_ALL | 2 << 15 | 1 << 20)
    assert metrics(tracepane, usual(event, named=False)) == {"cycles:ppH": 70}


def test_branch_records_as_the_stack(tracepane):
    data = recording(Event(fields=perf.USUAL | perf.BRANCHES, branch_type=perf.BRANCH_CALL_STACK))
    data.sample(1000, PID, [LIB + 9, 0xBAD], 5, kernel=[KERNEL], jumps=[(APP + 5, LIB)])
    assert objects(tracepane, data) == {"[kernel]": (5, 5), "lib.so": (0, 5), "app": (0, 5)}


# Threads and maps


def test_a_child_keeps_the_maps_that_it_was_forked_with(tracepane):
    data = recording()
    data.fork(1000, PID, 43)
    data.mmap(2000, PID, LIB, 0x1000, "/nowhere/new.so")
    data.sample(3000, 43, [LIB], 1)
    data.sample(3000, PID, [LIB], 2)
    data.sample(3000, PID, [LIB + 0x1000], 4)
    assert objects(tracepane, data) == {"lib.so": (5, 5), "new.so": (2, 2)}
    assert threads(tracepane, data) == [(PID, "app", 6), (43, "app", 1)]


def test_a_reused_pid_is_another_thread(tracepane):
    data = recording()
    for start, name in (1000, "first"), (2000, "second"):
        data.fork(start, PID, 43)
        data.comm(start + 1, 43, name)
        data.exit(start + 2, 43)
        data.sample(start + 3, 43, [APP], start)
    assert threads(tracepane, data) == [(43, "first", 1000), (43, "second", 2000)]


def test_the_mode_chooses_the_maps(tracepane):
    data = recording()
    data.mmap(0, -1, KERNEL + 0x5000, 0x1000, "/lib/modules/net.ko")
    data.sample(1000, PID, [KERNEL], 1)
    data.sample(2000, PID, [], 2, kernel=[APP])
    data.sample(3000, 0, [], 4, kernel=[KERNEL + 0x5008, KERNEL + 9])
    found = objects(tracepane, data)
    assert found["net.ko"] == (4, 4) and found["[kernel]"] == (0, 4) and "app" not in found
    assert (0, "swapper", 4) in threads(tracepane, data)


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_records_agree_with_a_replay_in_time_order(tracepane, seed):
    rng, data, expected = random.Random(seed), PerfData(), Counter()
    pages = {1: ["start.so"] * 64}
    data.mmap(1, 1, APP, 64 << 12, "/nowhere/start.so")
    for time in range(2, 12000):
        pid, page, choice = rng.choice(list(pages)), rng.randrange(64), rng.random()
        if choice < 0.001:
            pages[time] = list(pages[pid])
            data.fork(time, pid, time)
        elif choice < 0.03:
            count, name = rng.randint(1, 64 - page), f"lib{rng.randrange(20)}.so"
            pages[pid][page:page + count] = [name] * count
            data.mmap(time, pid, APP + (page << 12), count << 12, f"/nowhere/{name}")
        else:
            expected[pages[pid][page]] += time
            data.sample(time, pid, [APP + (page << 12) + rng.choice([0, 0xFFF])], time)
    rng.shuffle(data.records)
    assert {name: own for name, (own, _) in objects(tracepane, data).items()} == expected
    path = save(tracepane, data)
    assert len({tracepane.text("report", "tree", path, "--format", "tsv", "--jobs", jobs)
                for jobs in (1, 2, 7)}) == 1


def test_many_call_chains_make_each_stack_once_on_any_number_of_cores(tracepane):
    rng, data, expected = random.Random(1), recording(), Counter()
    for time in range(1, 15000):
        chain = [APP + 16 * rng.randrange(1, 5) for _ in range(rng.randrange(1, 14))] + [LIB + 16]
        expected[tuple(chain)] += time
        data.sample(time, PID, chain, time)
    path = save(tracepane, data)
    sql = "SELECT callsite_id, sum(ts) FROM perf_sample GROUP BY 1"
    alone, shared = (tracepane.sql(path, sql, "--jobs", jobs) for jobs in (1, 5))
    assert alone == shared
    assert sorted(weight for _, weight in alone) == sorted(expected.values())


# Waits


def states(tracepane, content, tid):
    return tracepane.sql(save(tracepane, content), f"""
        select ts, state from thread_state join thread using (utid)
        where tid = {tid} order by ts""")


def test_switches_alone_give_waits_without_stacks(tracepane):
    data = recording(Event(fields=perf.USUAL | perf.CPU))
    data.sample(1000, PID, [APP], 500)
    for time, misc in (1100, perf.OUT), (3100, 0), (3200, perf.OUT | perf.PREEMPTED), (3500, 0):
        data.switch(time, PID, misc)
    data.exit(4000, PID)
    assert metrics(tracepane, data) == {"cpu-clock": 500, "off-cpu": 2300, "wall": 2800}
    assert tracepane.functions(save(tracepane, data), "--metric", "off-cpu") == {
        "[sleeping]": (2000, 2000), "[preempted]": (300, 300)}
    assert states(tracepane, data, PID) == [[1000, "Running"], [1100, "S"], [3100, "Running"],
                                            [3200, "R+"], [3500, "Running"], [4000, "X"]]


@pytest.mark.parametrize("container", ["file", "pipe"])
def test_the_schedulers_tracepoints(tracepane, container):
    fields = perf.USUAL | perf.IDENTIFIER | perf.CPU
    data = recording(Event(fields=fields), Event("", 2, 301, fields | perf.RAW, 1),
                     Event("", 2, 302, fields | perf.RAW, 1), named=False)
    data.tracepoints({301: ("sched_switch", [("prev_state", 0, 8), ("next_pid", 8, 4)]),
                      302: ("sched_waking", [("pid", 0, 4)])})
    data.comm(0, PID, "helper", tid=43)
    data.sample(1000, PID, [APP], 100)
    data.sample(2000, PID, [LIB, APP + 1], 1, event=1, raw=data.pack("qi", 2, 43))
    data.sample(2600, PID, [APP], 1, tid=43, event=2, raw=data.pack("i", PID))
    data.sample(3000, PID, [APP], 1, tid=43, event=1, raw=data.pack("qi", 1, PID))
    content = getattr(data, container)()
    assert objects(tracepane, content, "--metric", "off-cpu") == {
        "lib.so": (1000, 1000), "app": (0, 1000)}
    assert states(tracepane, content, PID) == [
        [1000, "Running"], [2000, "D"], [2600, "R"], [3000, "Running"]]


def scheduled():
    """Two threads, and a function that adds a tracepoint: its flags, then own and other tid."""
    fields = perf.USUAL | perf.IDENTIFIER | perf.CPU | perf.RAW
    data = recording(Event("", 2, 301, fields, 1), Event("", 2, 302, fields, 1), named=False)
    common = [("common_flags", 0, 1), ("common_pid", 4, 4)]
    data.tracepoints({301: ("sched_switch", [*common, ("next_pid", 8, 4), ("prev_state", 12, 4)]),
                      302: ("sched_waking", [*common, ("pid", 8, 4)])})
    data.comm(0, PID, "helper", tid=43)

    def add(time, event, tid, own, other, flags=0, state=1):
        raw = data.pack("Bxxxiii", flags, own, other, state)
        data.sample(time, PID, [APP], 1, tid=tid, event=event, raw=raw)

    return data, add


@pytest.mark.parametrize("outside", [0, 7000], ids=["host", "container"])
@pytest.mark.parametrize("flags, cause", [(0, "woken by helper"), (8, "interrupt")])
def test_who_woke_a_thread(tracepane, outside, flags, cause):
    data, add = scheduled()
    add(1000, 0, PID, PID + outside, 43 + outside)
    add(2000, 1, 43, 43 + outside, PID + outside, flags)
    add(3000, 0, 43, 43 + outside, PID + outside)
    add(4000, 0, PID, PID + outside, 0)
    assert states(tracepane, data, PID) == [
        [1000, "S"], [2000, "R"], [3000, "Running"], [4000, "S"]]
    assert cause in tracepane.text("report", "why", save(tracepane, data), "--tid", PID)


def test_the_last_switch_of_a_thread_has_no_tid(tracepane):
    data, add = scheduled()
    add(1000, 0, PID, PID, 43)
    add(2000, 0, -1, 43, PID, state=16)
    assert states(tracepane, data, 43) == [[1000, "Running"], [2000, "X"]]


def test_cycles_become_time_between_switches(tracepane):
    data = recording(Event("cycles", 0))
    data.switch(1000, PID)
    data.sample(1100, PID, [APP], 999999)
    data.sample(1300, PID, [LIB], 999999)
    data.switch(1700, PID, perf.OUT)
    data.switch(2700, PID)
    found = objects(tracepane, data, "--metric", "wall")
    assert (found["app"], found["lib.so"]) == ((300, 300), (400, 400))
    assert metrics(tracepane, data)["wall"] == 1700


def test_waits_that_the_kernel_summed(tracepane):
    fields = perf.USUAL | perf.IDENTIFIER
    data = usual(Event(fields=fields), Event("offcpu-time", 1, 10, fields))
    data.sample(0xFFFFFFFF << 32, PID, [LIB], 9000, event=1)
    assert metrics(tracepane, data)["wall"] == 9070
    assert objects(tracepane, data, "--metric", "off-cpu") == {"lib.so": (9000, 9000)}
    assert tracepane.report("info", save(tracepane, data))["end"] < 20000


# Bad input


def test_a_killed_recorder(tracepane):
    content = usual().file(killed=True) + b"\x09\0\0\0\0\0\x40\0half"
    assert objects(tracepane, content) == USUAL
    assert warned(tracepane, content, "did not finish")


def test_losses_are_counted(tracepane):
    data = usual()
    data.side(2, data.words(100, 31), 0, 5000, PID, PID)
    data.side(13, data.words(4), 0, 5000, PID, PID)
    data.add(9, data.words(APP), perf.USER)
    assert warned(tracepane, data, "fell behind") == 31
    assert warned(tracepane, data, "lost in the kernel") == 4
    assert warned(tracepane, data, "malformed") == 1


def test_the_recorders_own_count_of_losses_is_not_added_to_the_kernels(tracepane):
    data = usual()
    data.side(2, data.words(100, 31), 0, 5000, PID, PID)
    data.side(13, data.words(40), 0, 0, 0, 0)
    data.side(13, data.words(500), 0x8000, 0, 0, 0)
    assert warned(tracepane, data, "lost") == 40


def test_text_after_a_pipe(tracepane):
    content = usual().pipe() + b"[ perf record: Woken up 1 times to write data ]\n"
    assert objects(tracepane, content) == USUAL
    assert warned(tracepane, content, "text at its end") == 48


def test_every_cut_is_refused_or_named(tracepane):
    whole = usual().file()
    for size in range(8, len(whole), 23):
        path = save(tracepane, whole[:size])
        done = tracepane.run("report", "info", path, "--format", "json", status=None)
        assert done.returncode in (0, 1) and "cut off" in done.stdout + done.stderr, size


def test_corruption_never_crashes(tracepane):
    rng = random.Random(1)
    event = Event(fields=perf.EVERY_FIELD, read_format=perf.READ_GROUP | perf.READ_ID, registers=7)
    data = usual(event, event)
    data.fork(3500, PID, 43)
    data.switch(4000, PID, perf.OUT)
    data.switch(5000, PID)
    for whole in [data.file(), data.pipe()] * 30:
        content = bytearray(whole)
        for _ in range(6):
            content[rng.randrange(8, len(content))] = rng.choice([0, 1, 0x80, 0xFF])
        done = tracepane.run("report", "summary", save(tracepane, bytes(content)), status=None)
        assert done.returncode in (0, 1)


def test_a_bpf_program_is_named_by_its_record(tracepane, tmp_path):
    data, start = PerfData(), 0xFFFFFFFFC0001000
    body = data.pack("QIHH", start, 0x100, 1, 0) + perf.padded("bpf_prog_filter")
    data.side(17, body, perf.KERNEL, 1, PID, PID)
    data.sample(2, PID, [], 40, kernel=[start + 8])
    (tmp_path / "perf.data").write_bytes(data.file())
    assert tracepane.functions("perf.data") == {"bpf_prog_filter": (40, 40)}


def test_an_address_selects_its_samples(tracepane, tmp_path):
    data = PerfData()
    data.mmap(1, PID, APP, 0x1000, "/nowhere/app")
    data.sample(2, PID, [APP + 0x10], 5)
    data.sample(3, PID, [APP + 0x20], 7)
    (tmp_path / "perf.data").write_bytes(data.file())
    for address, total in [("app:0x10", 5), ("0x20", 7)]:
        assert tracepane.report("functions", "perf.data", "--address", address)["total"] == total
