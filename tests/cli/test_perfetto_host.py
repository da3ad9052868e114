"""Where Perfetto's writers differ from the kernel: pid namespaces, clocks and running totals."""

import pytest
from perfetto_writer import BEGIN, END, SystemTrace, packet, track_event

OWNERS = """select s.name, tid, pid from slice s join thread_track k on k.id = track_id
            join thread using (utid) join process using (upid) order by s.ts"""
TREE = packet({2: {
    1: [{1: 1, 3: "init"}, {1: 5000, 3: "a", 6: [40, 1]}, {1: 6000, 3: "b", 6: 1}],
    2: [{1: 5001, 3: 5000, 4: [41, 2]}, {1: 2, 3: 1}, {1: 3, 3: 1}],
}})


def load(tracepane, packets, query):
    (tracepane.directory / "t").write_bytes(b"".join(packets))
    return tracepane.sql("t", query)


@pytest.mark.parametrize("before, after", [(TREE, b""), (b"", TREE)], ids=["first", "last"])
def test_descriptors_in_pid_namespaces(tracepane, before, after):
    packets = []
    for uuid, (writer, tid) in enumerate([(5000, 1), (5000, 2), (6000, 1), (6000, 3), (1, 3)], 1):
        packets += [
            packet({60: {1: uuid, 4: {1: 1, 2: tid}}, 79: writer}, sequence=writer),
            track_event(uuid * 10, BEGIN, uuid, "work"),
            track_event(uuid * 10 + 5, END, uuid),
        ]
    owners = load(tracepane, [before, *packets, after], OWNERS)
    assert [row[1:] for row in owners] == [[5000, 5000], [5001, 5000], [6000, 6000], [3, 6000],
                                           [3, 1]]


def test_markers_in_a_pid_namespace(tracepane):
    trace = SystemTrace()
    trace.process(5000, "a", {5001: "worker"})
    trace.switch(10, 0, 5001)
    trace.mark(20, 0, "B|1|work")
    trace.mark(25, 0, "C|1|items|3")
    trace.mark(30, 0, "E|1")
    assert load(tracepane, [trace.proto(), TREE], OWNERS) == [["work", 5001, 5000]]
    assert tracepane.report("why", "t")["running"] == 10
    assert tracepane.sql("t", "select pid from process_counter_track join process using (upid)") \
        == [[5000]]


def test_the_service_writes_boot_time_under_any_primary_clock(tracepane):
    trace = SystemTrace()
    trace.process(70, "app")
    trace.switch(105_010, 0, 70)
    trace.switch(105_030, 0, 0)
    packets = [
        packet({6: {1: [{1: 6, 2: 105_000}, {1: 3, 2: 5000}], 2: 3}}),
        packet({69: {2: 1}}, 105_000),
        packet({9: {1: {1: 70, 3: 8}}}, 105_020),
        track_event(5015, BEGIN, 9, "own"),
        trace.proto(),
    ]
    query = "select (select min(ts) from sched), (select ts from slice), (select ts from counter)"
    assert load(tracepane, packets, query) == [[5010, 5015, 5020]]


def sampled(timebase, totals, followers=None):
    """`totals` are each sample's CPU, timebase and followers."""
    yield packet({13: 1, 59: {12: {1: timebase, 4: followers}}})
    for ts, (cpu, total, *others) in enumerate(totals, 1):
        yield packet({66: {1: cpu, 2: 70, 3: 70, 6: total, 7: others}}, ts)


@pytest.mark.parametrize("event, name, unit", [
    ({5: {1: 4, 2: 23}, 10: "l2"}, "l2", "count"),
    ({5: {1: 4, 2: 23}}, "raw-4-0x17", "count"),
    ({5: {5: "armv8", 2: 1}}, "armv8/config=0x1/", "count"),
    ({5: {1: 1, 2: 1}, 10: "task"}, "task", "nanoseconds"),
    ({}, "cpu-clock", "nanoseconds"),
])
def test_only_clocks_count_time(tracepane, event, name, unit):
    packets = sampled({1: 100, **event}, [(0, 100), (0, 200)])
    assert load(tracepane, packets, "select name, unit, total from metrics") == [[name, unit, 200]]


@pytest.mark.parametrize("totals, weights", [
    ([(0, 5), (0, 25), (0, 55)], [5, 20, 30]),
    ([(0, 9000), (1, 7000), (0, 9020), (0, 9050)], [20, 30, 20, 30]),
    ([(0, 9000), (0, 9020), (0, 8), (0, 18)], [20, 20, 8, 10]),
], ids=["from zero", "wrapped", "restarted"])
def test_a_sample_weighs_what_its_counter_advanced(tracepane, totals, weights):
    rows = load(tracepane, sampled({2: 1000, 4: 10}, totals),
                "select weight from perf_sample order by ts")
    assert [weight for weight, in rows] == weights


def test_followers_are_metrics(tracepane):
    followers = [{1: 11}, {1: 10, 5: 1}, {1: 2, 4: "faults"}]
    totals = [(0, 100, 200, 50, 0), (0, 200, 400, 110, 0), (0, 300, 700, 170, 4)]
    assert load(tracepane, sampled({1: 100, 4: 10}, totals, followers),
                "select name, total from metrics") == [
        ["cpu-cycles", 300], ["instructions", 700], ["cpu-cycles:u", 170], ["faults", 4]
    ]
