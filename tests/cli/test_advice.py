"""A remedy is that of the input's own recorder, or is not given."""

import pytest
from perf_data import Event, PerfData
from perfetto_writer import SystemTrace, app_start, at, packet, sdk_sample


def said(tracepane, *words):
    return " ".join(tracepane.text("report", *words).split())


def markers_only():
    trace = SystemTrace()
    trace.process(7, "app")
    trace.running[0] = 7
    trace.begin(at(0), 0, "work")
    trace.end(at(1), 0)
    return trace


@pytest.mark.parametrize("data, remedy", [
    (markers_only().proto(), ": add sched/sched_switch and sched/sched_waking to ftrace_events"),
    (markers_only().text().encode(),
     ": record the events sched/sched_switch and sched/sched_waking too"),
    (sdk_sample(), ""),
    (b'[{"ph": "X", "name": "a", "ts": 0, "dur": 5, "pid": 1, "tid": 1}]', ""),
], ids=["traced", "ftrace", "sdk", "json"])
def test_scheduling_is_asked_only_of_who_can_record_it(tracepane, tmp_path, data, remedy):
    (tmp_path / "t").write_bytes(data)
    assert f"work from waiting{remedy}." in said(tracepane, "why", "t")
    assert tracepane.error("report", "states", "t").strip().endswith("no scheduling" + remedy)


def test_remedies_survive_the_joining_of_inputs(tracepane, tmp_path):
    (tmp_path / "a").write_bytes(sdk_sample())
    (tmp_path / "b").write_bytes(markers_only().proto())
    assert "to ftrace_events" in said(tracepane, "why", "a", "b")


@pytest.mark.parametrize("has_wakings", [True, False])
def test_what_is_recorded_already_is_not_asked_for(tracepane, tmp_path, has_wakings):
    trace = app_start()
    trace.events = [event for event in trace.events if has_wakings or event.field != 20]
    (tmp_path / "t").write_bytes(trace.proto())
    text = said(tracepane, "why", "t", "--tid", 4211, "--time", "37ms..41ms")
    assert ("add sched/sched_waking" in text) != has_wakings


def test_perfs_flags_are_not_offered_for_other_samplers(tracepane, tmp_path):
    sample = packet({66: {1: 0, 2: 7, 3: 7}}, 5)
    (tmp_path / "other").write_bytes(sample * 2)
    (tmp_path / "traced").write_bytes(packet({13: 1, 59: {12: {1: {2: 100}}}}) + sample * 2)
    text = said(tracepane, "summary", "other")
    assert "record for longer" in text and "-F" not in text and "-g" not in text
    assert "no call stacks: add callstack_sampling" in said(tracepane, "summary", "traced")


def test_the_summary_is_named_only_if_it_shows_states(tracepane, tmp_path):
    for modes in (2, 2), (1, 2):
        (tmp_path / "t").write_bytes(b"".join(packet({66: {2: 7, 3: 7, 5: m}}, m) for m in modes))
        is_named = "report summary" in tracepane.error("report", "states", "t")
        assert is_named == ("States" in said(tracepane, "summary", "t")) == (1 in modes)


@pytest.mark.parametrize("name, file, flag", [
    ("java", "libc.so.6", "-XX:+DumpPerfMapAtExit"),
    ("idea", "libjvm.so", "-XX:+DumpPerfMapAtExit"),
    ("node", "libjvm.so", "--perf-basic-prof"),
    ("luajit", "libc.so.6", None),
])
def test_generated_code_asks_for_its_own_runtimes_flag(tracepane, tmp_path, name, file, flag):
    pid = 1 << 30
    data = PerfData([Event()])
    data.comm(0, pid, name)
    data.mmap(0, pid, 0x10000, 0x1000, "//anon")
    data.mmap(0, pid, 0x20000, 0x1000, "/nowhere/" + file)
    data.sample(1000, pid, [0x10010, 0x20010])
    (tmp_path / "t").write_bytes(data.file())
    text = said(tracepane, "functions", "t")
    assert "write a perf map" in text
    assert [f for f in ("-XX:+DumpPerfMapAtExit", "--perf-basic-prof") if f in text] == (
        [flag] if flag else []
    )


def test_waits_without_stacks_are_not_blamed_on_the_call_graph(tracepane, tmp_path):
    switch_out = 1 << 13
    data = PerfData([Event()])
    data.comm(0, 7, "app")
    data.sample(1000, 7, [0x10010, 0x20010])
    data.switch(2000, 7, switch_out)
    data.switch(9000, 7)
    (tmp_path / "t").write_bytes(data.file())
    text = said(tracepane, "functions", "t", "--metric", "off-cpu")
    assert "the waits have no call stacks: as root" in text and "-F" not in text
