"""simpleperf's variant of perf.data, and its protobuf report."""

import perf_data as perf
import pytest
from perf_data import Event, PerfData
from perf_examples import protobuf_report

PID = 7
LIB, ART, DEX, JIT, KERNEL = 0x10000, 0x20000, 0x30000, 0x40000, 0xFFFFFF8000000000
KERNEL_TABLE, MODULE_TABLE, ELF_TABLE, DEX_TABLE, SYMBOL_MAP = range(5)


def recording(*events):
    data = PerfData(list(events) or [Event()], named=False)
    data.features[129] = b"event_type_info\0cpu-clock,1,0\nsched:sched_switch,2,91\0"
    data.comm(0, PID, "com.example.a.long.package.name")
    data.mmap(0, -1, 0, 0, "[kernel.kallsyms]")
    return data


def save(tracepane, content):
    path = tracepane.directory / "test.data"
    path.write_bytes(content.file() if isinstance(content, PerfData) else content)
    return path


def called(tracepane, data, *args):
    """The names in a recording of one stack, from the root."""
    return [row["name"] for row in tracepane.rows("tree", save(tracepane, data), *args)]


@pytest.mark.parametrize("feature, offset, address",
                         [(132, 0x3000, 0x9000), (128, 0x3000, 0x9000), (128, None, 0x8000)])
def test_embedded_symbols(tracepane, feature, offset, address):
    tracepane.needs("libiberty")
    data = recording()
    data.mmap(0, PID, LIB, 0x1000, "/system/lib64/libx.so", 0x4000)
    symbols = [(address + 0x10, 8, "_Z4leafi"), (address + 0x20, 8, "caller")]
    data.embed("/system/lib64/libx.so", ELF_TABLE, symbols, 0x8000, offset, feature)
    data.sample(1000, PID, [LIB + 0x17, LIB + 0x20, LIB + 0x18])
    assert called(tracepane, data) == ["[libx.so]", "caller", "leaf(int)"]
    assert tracepane.report("info", save(tracepane, data))["format"] == "simpleperf"


def test_kernel_and_module_symbols(tracepane):
    data = recording()
    data.mmap(0, -1, KERNEL + 0x9000, 0x1000, "/vendor/wlan.ko")
    data.embed("/vendor/wlan.ko", MODULE_TABLE, [(0x10, 8, "receive")], offset=0x100)
    symbols = f"{KERNEL:x} T schedule\n{KERNEL + 0x9800:x} t poll\t[wlan]\n".encode()
    record = data.framed(32769, data.pack("I", 70000 + len(symbols)) + b"\n" * 70000 + symbols)
    for start in range(0, len(record), 50001):
        data.add(32772, record[start:start + 50001])
    data.add(32773, b"")
    data.sample(1000, PID, [], kernel=[KERNEL + 0x9110, KERNEL + 0x9804, KERNEL + 4])
    assert called(tracepane, data) == ["schedule", "poll", "receive"]


def test_a_symbol_map_needs_no_mmap(tracepane):
    data = recording()
    data.embed(f"/data/local/tmp/perf-{PID}.map", SYMBOL_MAP, [(JIT, 16, "generated")])
    data.sample(1000, PID, [JIT + 15])
    assert called(tracepane, data) == ["generated"]


def test_records_apply_in_file_order(tracepane):
    data = recording()
    data.mmap(9000, PID, LIB, 0x1000, "/system/lib64/early.so")
    data.sample(1000, PID, [LIB])
    data.mmap(0, PID, LIB, 0x1000, "/system/lib64/late.so")
    assert called(tracepane, data) == ["[early.so]"]


def java_recording():
    data = recording()
    cache = "/data/perf.data_jit_app_cache:0-99"
    data.mmap(0, PID, ART, 0x1000, "/apex/lib64/libart.so")
    data.mmap(0, PID, DEX, 0x1000, "/data/app/base.vdex", 0x500)
    data.mmap(0, PID, JIT, 0x1000, cache, protection=0x4005)
    names = ["Start", "Interpret", "art_jni_trampoline", "NativeMethod"]
    data.embed("/apex/lib64/libart.so", ELF_TABLE, [(i, 1, name) for i, name in enumerate(names)])
    data.embed("/data/app/base.vdex", DEX_TABLE, [(0x500, 1, "App.main"), (0x501, 1, "App.run")])
    data.embed(cache, ELF_TABLE, [(JIT, 1, "void App.run(int)"), (JIT + 1, 1, "App.hot")])
    return data


@pytest.mark.parametrize("stack, shown", [
    ([ART + 1, DEX + 1, ART + 1, DEX, ART + 1, ART], ["App.main", "App.run"]),
    ([ART + 1, ART], ["Start", "Interpret"]),
    ([ART + 3, ART + 2, DEX], ["App.main", "NativeMethod"]),
    ([JIT + 1, JIT, ART + 1, DEX + 1], ["App.run", "App.hot"]),
    ([JIT, JIT, DEX], ["App.main", "App.run", "App.run"]),
])
def test_the_runtimes_frames_are_hidden(tracepane, stack, shown):
    data = java_recording()
    data.sample(1000, PID, stack)
    assert called(tracepane, data) == shown


def totals(tracepane, content):
    info = tracepane.report("info", save(tracepane, content))
    return {metric["name"]: metric["total"] for metric in info["metrics"]}


def test_a_wait_lasts_until_a_switch_or_a_sample(tracepane):
    fields, options = perf.USUAL | perf.ID, perf.SAMPLE_ID_ALL | perf.EXCLUDE_KERNEL
    data = recording(Event(fields=fields, options=options), Event("", 2, 91, fields, 1))
    data.sample(1000, PID, [LIB], 1, event=1)
    data.switch(1010, PID, perf.OUT)
    data.switch(1500, PID)
    data.sample(2000, PID, [LIB], 1, event=1)
    data.sample(2070, PID, [LIB], 250)
    data.sample(3000, PID, [LIB], 1, event=1)
    assert totals(tracepane, data) == {
        "cpu-clock:u": 250, "sched:sched_switch": 3, "off-cpu": 570, "wall": 820}


def test_samples_of_cycles_last_until_the_next(tracepane):
    data = recording(Event("", 0, 0, perf.USUAL | perf.ID), Event("", 2, 91, perf.USUAL | perf.ID))
    for time, event in (1000, 0), (1200, 1), (1900, 0), (1950, 0):
        data.sample(time, PID, [LIB], 1, event=event)
    assert totals(tracepane, data) == {
        "cpu-cycles": 3, "sched:sched_switch": 1, "off-cpu": 700, "wall": 950}


def test_protobuf_report(tracepane):
    path = save(tracepane, protobuf_report())
    assert tracepane.functions(path, "--metric", "wall") == {
        "main": (0, 1150), "wait": (900, 900), "[libx.so]": (250, 250)}
    assert [row["name"] for row in tracepane.rows("threads", path)] == ["app"]
    assert [count for text, count in tracepane.warnings(path).items() if "lost" in text] == [9]


def test_protobuf_report_cut_off_or_of_another_version(tracepane):
    whole = protobuf_report()
    assert any("cut off" in text for text in tracepane.warnings(save(tracepane, whole[:-4])))
    assert "version 2" in tracepane.error(save(tracepane, b"SIMPLEPERF\2\0" + whole[12:]))
