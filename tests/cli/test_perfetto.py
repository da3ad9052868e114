"""Perfetto's protobuf traces: TrackEvent, clocks, samples, system data and damage."""

import random
import zlib

import pytest
from perfetto_writer import (
    BEGIN,
    CLEARS_STATE,
    COUNTER,
    END,
    INSTANT,
    NEEDS_STATE,
    Fixed64,
    app_start,
    encode,
    packed,
    packet,
    process_track,
    sdk_sample,
    thread_track,
    track_event,
)

SLICES = "select name, ts, dur, depth from slice"
THREAD = thread_track(1, 10, 11, "worker")


@pytest.fixture
def save(tmp_path):
    def write(*packets):
        (tmp_path / "trace").write_bytes(b"".join(packets))
        return "trace"

    return write


def count_of(warnings, words):
    return sum(count for message, count in warnings.items() if words in message)


def test_what_the_sdk_writes(tracepane, save):
    path = save(sdk_sample())
    assert tracepane.sql(
        path, "select name, category, ts, dur, thread_name, process_name from thread_slice"
    ) == [
        ["Request", "net", 6000, 9000, "worker", "server"],
        ["Query", None, 8000, 5000, "worker", "server"],
        ["Done", None, 17000, 0, "worker", "server"],
    ]
    assert tracepane.sql(path, "select key, display_value from args order by key") == [
        ["debug.plan.keys[0]", "7"],
        ["debug.plan.keys[1]", "9"],
        ["source.file_name", "server.c"],
        ["source.line_number", "40"],
    ]
    assert tracepane.sql(path, "select slice_out, slice_in from flow") == [[0, 2]]
    counter = (
        "select name, unit, ts, value from counter join process_counter_track t on t.id = track_id"
    )
    assert tracepane.sql(path, counter) == [["queue", "count", 14000, 42]]
    assert tracepane.warnings(path) == {}


def test_annotations_keep_their_types(tracepane, save):
    old_style = {1: 1, 2: ["a", "b"], 3: [{5: 3}, {1: 2, 4: [{8: "deep"}]}]}
    values = [{2: 1}, {3: 2**63}, {4: -4}, {5: 0.5}, {6: "text"}, {7: 0xAB}, {8: old_style}]
    annotations = [{10: f"v.{i}", **value} for i, value in enumerate(values)]
    path = save(THREAD, track_event(5, INSTANT, 1, "x", {4: annotations}))
    assert tracepane.sql(path, "select key, value_type from args order by key") == [
        ["debug.v_0", "bool"],
        ["debug.v_1", "uint"],
        ["debug.v_2", "int"],
        ["debug.v_3", "real"],
        ["debug.v_4", "string"],
        ["debug.v_5", "pointer"],
        ["debug.v_6.a", "int"],
        ["debug.v_6.b[0]", "string"],
    ]


def test_json_annotations_are_flattened(tracepane, save):
    values = {"a": '{"b":[1,2.5,{"c":"x\\n"}],"d":true}', "e": "7", "f": "{broken"}
    annotations = [{10: name, 9: text} for name, text in values.items()]
    path = save(THREAD, track_event(5, INSTANT, 1, "x", {4: annotations}))
    assert tracepane.sql(path, "select key, display_value from args order by key") == [
        ["debug.a.b[0]", "1"],
        ["debug.a.b[1]", "2.5"],
        ["debug.a.b[2].c", "x\n"],
        ["debug.a.d", "true"],
        ["debug.e", "7"],
        ["debug.f", "{broken"],
    ]


def test_a_source_location_places_its_slice(tracepane, save):
    rows = tracepane.rows("lines", save(sdk_sample()))
    assert any("server.c" in str(row) and 40 in row.values() for row in rows), rows


def test_endless_nesting_is_cut_short(tracepane, save):
    annotation = encode({4: 1})
    for _ in range(3000):
        annotation = encode({12: annotation})
    path = save(THREAD, track_event(5, INSTANT, 1, "x", {4: annotation}))
    assert tracepane.sql(path, SLICES) == [["x", 5, 0, 0]]
    assert count_of(tracepane.warnings(path), "malformed") == 1


def test_interned_ids_are_reused_after_a_clear_and_useless_after_a_loss(tracepane, save):
    def event(ts, flags, iid=1, name=None, dropped=None):
        names = {2: {1: iid, 2: name}} if name else None
        return packet({11: {9: INSTANT, 11: 1, 10: iid}, 12: names, 13: flags, 42: dropped}, ts, 2)

    path = save(
        THREAD,
        event(1, NEEDS_STATE),
        event(9, CLEARS_STATE, name="first"),
        event(2, NEEDS_STATE, iid=2**40, name="sparse"),
        event(3, NEEDS_STATE, dropped=1),
        event(4, CLEARS_STATE, name="second"),
        event(5, NEEDS_STATE, iid=2**40),
    )
    assert tracepane.sql(path, "select name from slice") == [
        ["sparse"],
        ["second"],
        [None],
        ["first"],
    ]
    warnings = tracepane.warnings(path)
    assert count_of(warnings, "overwritten or lost") == 2
    assert count_of(warnings, "interned") == 1


def test_clocks_convert_through_the_latest_snapshots(tracepane, save):
    def snapshot(*clocks):
        return packet({6: {1: [{1: clock, 2: time} for clock, time in clocks]}})

    def event(clock, ts):
        return packet({58: clock, 11: {9: INSTANT, 11: 1, 23: f"{clock}:{ts}"}}, ts)

    path = save(
        THREAD,
        snapshot((65, 0), (3, 100)),
        snapshot((3, 100), (6, 1000)),
        snapshot((3, 200), (6, 5000)),
        event(3, 50),
        event(3, 199),
        event(3, 200),
        event(65, 20),
        event(9, 7),
    )
    assert tracepane.sql(path, "select name, ts from slice") == [
        ["9:7", 7],
        ["3:50", 950],
        ["65:20", 1020],
        ["3:199", 1099],
        ["3:200", 5000],
    ]
    assert count_of(tracepane.warnings(path), "clock") == 1


def test_thread_time_and_incremental_counters(tracepane, save):
    path = save(
        THREAD,
        packet({60: {1: 2, 5: 1, 8: {1: 1, 4: 1000, 5: 1}}}),
        packet({60: {1: 3, 5: 1, 2: "bytes", 8: {5: 1}}}),
        packet({59: {11: {31: 2}}}),
        track_event(10, BEGIN, 1, "work", {12: 5}),
        track_event(20, COUNTER, 3, more={30: 7}),
        track_event(30, COUNTER, 3, more={44: 0.5}),
        track_event(9000, END, 1, more={12: packed([3])}),
    )
    assert tracepane.sql(path, "select thread_ts, thread_dur from slice") == [[5000, 3000]]
    assert tracepane.sql(path, "select value from counter") == [[7], [7.5]]


def test_async_tracks_of_one_name_share_lanes(tracepane, save):
    packets = [process_track(1, 10)]
    for uuid in range(2, 50):
        packets += [
            packet({60: {1: uuid, 5: 1}}),
            track_event(uuid * 10, BEGIN, uuid, "fetch"),
            track_event(uuid * 10 + 15, END, uuid),
        ]
    query = (
        "select count(*), sum(dur), max(depth), count(distinct track_id), pid from process_slice"
    )
    assert tracepane.sql(save(*packets), query) == [[48, 48 * 15, 0, 2, 10]]


def test_a_cycle_of_parents_does_no_harm(tracepane, save):
    path = save(
        packet({60: {1: 1, 5: 2}}), packet({60: {1: 2, 5: 1}}), track_event(5, INSTANT, 1, "x")
    )
    assert tracepane.report("info", path)["slices"] == 1


def test_legacy_events(tracepane, save):
    def legacy(step_us, phase, name, more=None):
        return packet({11: {1: step_us, 22: "c", 23: name, 6: {2: ord(phase), **(more or {})}}})

    path = save(
        packet({44: {1: 10, 2: 11, 5: "old", 6: 100}}),
        legacy(1, "X", "whole", {3: 5}),
        legacy(1, "s", "hop", {6: 9}),
        legacy(1, "b", "async", {6: 4}),
        legacy(7, "f", "hop", {6: 9}),
        legacy(1, "B", "next"),
        legacy(1, "E", None),
        legacy(1, "e", "async", {6: 4}),
        legacy(1, "i", "elsewhere", {19: 12}),
    )
    assert tracepane.sql(path, "select name, ts / 1000, dur / 1000, tid from thread_slice") == [
        ["whole", 101, 5, 11],
        ["next", 111, 1, 11],
        ["elsewhere", 114, 0, 12],
    ]
    assert tracepane.sql(path, "select name, dur from process_slice") == [["async", 10000]]
    assert tracepane.sql(path, "select slice_out, slice_in from flow") == [[0, 2]]


def test_a_flow_ends_with_its_terminating_id(tracepane, save):
    steps = [{47: Fixed64(1)}, {36: 1}, {48: Fixed64(1)}, {47: Fixed64(1)}]
    path = save(THREAD, *(track_event(ts, INSTANT, 1, "x", more) for ts, more in enumerate(steps)))
    assert tracepane.sql(path, "select slice_out, slice_in from flow") == [[0, 1], [1, 2]]


def test_frames(tracepane, save):
    query = "select name, dur, layer_name, present_type, jank_type from actual_frame_timeline_slice"
    assert tracepane.sql(save(app_start().proto()), query) == [
        ["101", 14_000_000, "MainActivity#0", "Late Present", "App Deadline Missed"]
    ]


def test_statistics_and_logs(tracepane, save):
    lines = [
        {2: 10, 3: 11, 5: 1030, 6: "Shop", 7: 5, 8: "slow start"},
        {2: 10, 3: 11, 5: 1040, 6: "am_kill", 9: [{1: "pid", 2: 7}, {1: "why", 4: "memory"}]},
    ]
    path = save(
        packet({6: {1: [{1: 1, 2: 1000}, {1: 6, 2: 0}]}}),
        packet({9: {1: {1: 10, 3: 2, 10: -900}}}, 10),
        packet({7: {1: {1: 2, 2: 3}}}, 20),
        packet({39: {1: lines}}),
        packet({35: {1: {3: 6}}}),
        packet({777: b"new"}),
    )
    assert tracepane.sql(
        path, "select name, value from counter join counter_track t on t.id = track_id"
    ) == [["mem.rss", 2048], ["oom_score_adj", -900], ["MemFree", 3072]]
    assert tracepane.sql(path, "select ts, prio, tag, msg from android_logs") == [
        [30, 5, "Shop", "slow start"],
        [40, 4, "am_kill", "pid=7 why=memory"],
    ]
    warnings = tracepane.warnings(path)
    assert count_of(warnings, "ring buffer") == 6
    assert count_of(warnings, "field 777") == 1


STACKS = {
    5: [{1: 1, 2: "main"}, {1: 2, 2: "parse"}],
    16: {1: 1, 2: b"\x12\x34"},
    17: [{1: 1, 2: "system"}, {1: 2, 2: "libshop.so"}],
    19: {1: 1, 2: 1, 7: [1, 2]},
    6: [{1: 1, 2: 1, 3: 1, 4: 16}, {1: 2, 2: 2, 3: 1, 4: 32}, {1: 3, 3: 1, 4: 48}],
    7: [{1: 1, 2: [1, 2]}, {1: 2, 2: packed([1, 3])}],
}


def test_samples_with_symbols_from_the_end_of_the_file(tracepane, save):
    symbols = {1: "/system/libshop.so", 2: b"\x12\x34", 3: {1: 48, 2: [{1: "inner"}, {1: "outer"}]}}
    path = save(
        packet({59: {12: {1: {2: 100, 4: 11}}}, 12: STACKS}),
        packet({66: {1: 0, 2: 10, 3: 11, 4: 1, 6: 500}}, 10),
        packet({66: {1: 1, 2: 10, 3: 11, 4: 1, 6: 40}}, 20),
        packet({66: {1: 0, 2: 10, 3: 11, 4: 2, 6: 800}}, 30),
        packet({66: {1: 0, 17: 8}}, 40),
        packet({61: symbols}),
    )
    assert tracepane.functions(path) == {
        "main": (0, 840),
        "parse": (540, 540),
        "outer": (0, 300),
        "inner": (300, 300),
    }
    assert tracepane.report("functions", path)["metric"] == "instructions"
    assert tracepane.rows("objects", path)[0]["name"] == "libshop.so"
    assert count_of(tracepane.warnings(path), "lost") == 8


def test_the_last_heap_dump_counts(tracepane, save):
    def dump(ts, stack, allocated, freed, continued=None, interned=None):
        samples = {1: stack, 2: allocated, 3: freed, 5: 2}
        return packet({37: {5: {1: 10, 9: ts, 2: samples}, 6: continued}, 12: interned}, ts)

    path = save(
        dump(10, 1, 50, 0, continued=1),
        dump(10, 2, 1, 0, interned=STACKS),
        dump(20, 1, 80, 30, continued=1),
        dump(20, 1, 8, 8),
    )
    assert tracepane.functions(path) == {"main": (0, 88), "parse": (88, 88)}
    assert tracepane.functions(path, "--metric", "leak-bytes")["parse"] == (50, 50)


def test_a_heap_dump_at_its_maximum_is_no_leak(tracepane, save):
    path = save(packet({37: {5: {1: 10, 9: 10, 2: {1: 1, 8: 70, 9: 2}}}, 12: STACKS}, 10))
    assert tracepane.functions(path, "--metric", "peak-bytes")["parse"] == (70, 70)
    assert "leak-bytes" not in tracepane.text("report", "info", path)


def test_chromes_sampler(tracepane, save):
    path = save(
        packet({44: {1: 10, 2: 11, 6: 100}}), packet({54: {1: [1, 1], 2: [5, 5]}, 12: STACKS})
    )
    info = tracepane.report("info", path)
    assert (info["samples"], info["start"], info["end"]) == (2, 105000, 110000)


def many_slices(count, first=0):
    return [track_event(ts, INSTANT, 1, f"event {ts % 50}") for ts in range(first, first + count)]


def test_compressed_and_concatenated_packets(tracepane, save):
    path = save(
        THREAD,
        packet({50: zlib.compress(b"".join(many_slices(9000)))}),
        THREAD,
        *many_slices(5000, 9000),
    )
    for jobs in 1, 4:
        rows = tracepane.sql(
            path, "select count(*), sum(ts = id) from slice", "--jobs", jobs, "--no-cache"
        )
        assert rows == [[14000, 14000]]


def test_a_cut_file_keeps_its_whole_packets(tracepane, save):
    path = save(THREAD, track_event(1, BEGIN, 1, "open"), track_event(2, END, 1)[:-1])
    assert tracepane.sql(path, SLICES) == [["open", 1, -1, 0]]
    assert count_of(tracepane.warnings(path), "cut off") == 1


@pytest.mark.parametrize("junk", [bytes(300_000), b"\x0a\xff\xff\xff\x7f"], ids=["zeros", "length"])
def test_reading_resumes_after_damage(tracepane, save, junk):
    path = save(THREAD, *many_slices(10), junk, *many_slices(10, 10))
    assert tracepane.report("info", path)["slices"] == 20
    assert count_of(tracepane.warnings(path), "damaged bytes") == len(junk)


@pytest.mark.parametrize("seed", range(4))
def test_corruption_never_crashes(tracepane, save, seed):
    chance = random.Random(seed)
    whole = app_start().proto(compact=seed % 2) + sdk_sample()
    for _ in range(10):
        data = bytearray(whole)
        for _ in range(chance.randint(1, 30)):
            data[chance.randrange(len(data))] = chance.randrange(256)
        assert tracepane.run("report", "why", save(data), "--no-cache", status=None).returncode in (
            0,
            1,
        )


def test_a_pprof_profile_is_not_taken_for_a_trace(tracepane, save):
    profile = {
        1: [{1: 1, 2: 2}] * 4,
        2: {1: 1, 2: [1] * 4},
        4: {1: 1, 3: 16},
        6: ["", "samples", "count"],
    }
    assert tracepane.report("info", save(encode(profile)))["format"] == "pprof"


def test_what_chrome_interns(tracepane, save):
    interned = {
        1: [{1: 1, 2: "toplevel"}, {1: 2, 2: "ipc"}],
        3: {1: 1, 2: "url"},
        4: {1: 1, 2: "timer.cc", 3: "Fire", 4: 31},
        20: {1: 1, 2: "too late"},
        29: {1: 1, 2: "about:blank"},
    }
    more = {3: [1, 2], 4: {1: 1, 17: 1}, 5: {1: 1}, 21: {1: 1, 2: 1}}
    path = save(THREAD, packet({12: interned, 13: CLEARS_STATE}),
                track_event(5, INSTANT, 1, "task", more))
    assert tracepane.sql(path, "select category from slice") == [["toplevel,ipc"]]
    assert dict(tracepane.sql(path, "select key, display_value from args")) == {
        "track_event.log_message.file_name": "timer.cc",
        "track_event.log_message.function_name": "Fire",
        "track_event.log_message.line_number": "31",
        "debug.url": "about:blank",
        "task.posted_from.file_name": "timer.cc",
        "task.posted_from.function_name": "Fire",
        "task.posted_from.line_number": "31",
        "source.file_name": "timer.cc",
        "source.function_name": "Fire",
        "source.line_number": "31",
        "track_event.log_message.message": "too late",
    }


def test_only_kernel_events_lost_while_tracing_count(tracepane, save):
    start = packet({34: {1: 1, 2: [{3: 10}, {8: 1}], 5: "no such category\n"}})
    end = packet({34: {1: 2, 2: [{3: 15}, {8: 3}]}})
    warnings = tracepane.warnings(save(sdk_sample(), start, end))
    assert count_of(warnings, "kernel events were lost") == 7
    assert "atrace complained: no such category" in warnings


def busy_writers(more):
    """Three writers that clear their state, lose packets and name what they never interned."""
    rng = random.Random(3)
    packets = [thread_track(n, 10, 10 + n) for n in (1, 2, 3)]
    writer = 1
    for ts in range(1000, 4000):
        writer = rng.randint(1, 3) if rng.random() < 0.05 else writer
        if ts < 1003 or rng.random() < 0.005:
            names = [{1: iid, 2: f"n{ts}.{iid}"} for iid in (40, 1, 2, 3, 500)]
            state = {12: {2: names, 3: {1: 1, 2: f"key{ts}"}}, 59: {11: {11: writer}}}
            packets.append(packet({**state, 13: CLEARS_STATE}, sequence=writer))
        event = {9: rng.choice([BEGIN, END] * 9 + [INSTANT, COUNTER, 0])}
        if event[9] != END or rng.random() < 0.05:
            event[10] = rng.choice([1, 2, 3, 4, 40, 500])
            event[4] = [{1: rng.choice([1, 1, 2]), 4: ts}] * rng.choice([0, 0, 1, 2])
        lost = {42: 1} if rng.random() < 0.001 else {}
        packets.append(packet({11: {**event, **more}, 13: NEEDS_STATE, **lost}, ts, writer))
    return packets


def test_plain_events_are_read_like_any_others(tracepane, save):
    def read(more):
        path = save(*busy_writers(more))
        tables = ("slice", "args", "stats")
        return [tracepane.sql(path, f"select * from {table}") for table in tables]

    plain = read({})
    assert len(plain[0]) > 500 and len(plain[1]) > 300
    assert plain == read({9999: 1})
