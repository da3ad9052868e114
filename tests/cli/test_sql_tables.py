"""The tables that need no INCLUDE, beyond slices and threads: kernel events, facts and flows."""

import json

import pytest
from perfetto_writer import (
    BEGIN,
    CLEARS_STATE,
    END,
    INSTANT,
    SystemTrace,
    app_start,
    encode,
    packet,
    thread_track,
    track_event,
)

THREAD = thread_track(1, 10, 11, "worker")
FIELDS = "SELECT e.name, key, display_value FROM args JOIN raw e USING (arg_set_id)"


@pytest.fixture
def save(tmp_path):
    def write(*parts):
        (tmp_path / "trace").write_bytes(b"".join(parts))
        return "trace"

    return write


def bundle(*events, cpu=0, more=None):
    """Each event is (time, tid, field, body)."""
    listed = [{1: ts, 2: tid, field: body} for ts, tid, field, body in events]
    return packet({1: {1: cpu, 2: listed, **(more or {})}})


def chrome(events, **members):
    events = [{"pid": 1, "tid": 1, **event} for event in events]
    return json.dumps({"traceEvents": events, **members}).encode()


@pytest.mark.parametrize("form", ["proto", "compact", "text"])
@pytest.mark.parametrize("table", ["ftrace_event", "raw"])
def test_every_kernel_event_is_a_row(tracepane, save, form, table):
    story = SystemTrace()
    story.process(10, "first one")
    story.process(20, "second")
    story.switch(1000, 0, 10)
    story.wake(2000, 0, 20)
    story.begin(3000, 0, "work")
    story.switch(4000, 0, 20)
    story.frequency(5000, 0, 300)
    path = save(story.text().encode() if form == "text" else story.proto(form == "compact"))
    detail = ", ".join(f"extract_arg(arg_set_id, '{key}')" for key in "prev_comm pid state".split())
    detail += ", trim(extract_arg(arg_set_id, 'buf'), char(10))"
    assert tracepane.sql(
        path,
        f"SELECT ts, e.name, tid, coalesce({detail})"
        f" FROM {table} e JOIN thread USING (utid) WHERE ts > 1000 ORDER BY ts",
    ) == [
        [2000, "sched_waking", 10, 20],
        [3000, "print", 10, "B|10|work"],
        [4000, "sched_switch", 10, "first one"],
        [5000, "cpu_frequency", 20, 300],
    ]


def test_fields_of_events_that_are_not_shown(tracepane, save):
    described = {11: {1: 70000, 2: {1: "mine", 2: [{1: "depth", 3: 1, 5: 3}]}}}
    generic = {1: "theirs", 2: [{1: "who", 3: "me"}, {1: "delta", 4: -2}]}
    events = [(1, 5, 327, generic), (2, 5, 70000, {1: -7}), (3, 5, 329, {1: 0, 2: [8, 9]})]
    assert tracepane.sql(save(bundle(*events, more=described)), FIELDS + " ORDER BY args.id") == [
        ["theirs", "who", "me"],
        ["theirs", "delta", "-2"],
        ["mine", "depth", "-7"],
        ["sys_enter", "id", "0"],
        ["sys_enter", "args[0]", "8"],
        ["sys_enter", "args[1]", "9"],
    ]


def test_args_gain_kernel_events_after_they_were_read(tracepane, save):
    path = save(bundle((1, 5, 11, {1: 300, 2: 0})))
    script = "CREATE TABLE t AS SELECT * FROM args; SELECT count(*) FROM (" + FIELDS + ")"
    assert tracepane.sql(path, script) == [[2]]


def test_a_reused_tid_is_another_thread(tracepane, save):
    free, spawn = (2, 1, 240, {2: 5}), (3, 1, 235, {1: 5, 2: "new"})
    path = save(bundle((1, 5, 3, {2: "old"}), free, spawn, (4, 5, 3, {2: "young"})))
    sql = "SELECT start_ts, end_ts FROM raw e JOIN thread USING (utid) WHERE tid = 5 ORDER BY ts"
    assert tracepane.sql(path, sql) == [[None, 2], [3, None]]


def test_kernel_events_from_the_cache_a_cut_and_a_pipe(tracepane, save):
    story = app_start()
    path = save(story.proto())
    tracepane.run("index", path)
    assert tracepane.sql(path, "SELECT count(*) FROM raw") == [[len(story.events)]]
    [[kept]] = tracepane.sql(path, "SELECT count(*) FROM raw", "--cut", "--time", "0..1ms")
    assert 0 < kept < len(story.events)
    piped = tracepane.run("query", "-", "SELECT count(*) FROM ftrace_event", stdin=story.proto())
    assert piped.stdout.split()[1] == str(len(story.events))
    refused = tracepane.run("query", "-", "SELECT 1 FROM raw", stdin=story.proto(), status=1)
    assert "save the trace to a file" in refused.stderr


def test_clocks(tracepane, save):
    def snapshot(boot, wall):
        return packet({6: {1: [{1: 6, 2: boot}, {1: 1, 2: wall}]}})

    path = save(snapshot(100, 86400 * 10**9), snapshot(200, 86400 * 10**9 + 50), THREAD)
    sql = "SELECT abs_time_str(99), to_realtime(190) % 100, to_realtime(210) % 100, to_monotonic(1)"
    assert tracepane.sql(path, sql) == [["1970-01-01T23:59:59.999999999", 50, 60, None]]
    assert tracepane.sql(path, "SELECT count(*), max(snapshot_id) FROM clock_snapshot") == [[4, 1]]


def test_metadata_and_what_a_share_file_keeps_of_it(tracepane, save):
    config = packet({33: {48: {1: {1: "run", 3: "secret"}}}})
    attributes = [config, packet({126: {1: {1: "run", 2: 7}}})]
    system = packet({45: {1: {1: "Linux"}, 16: 7_600_000_000}})
    path = save(*attributes, system, THREAD, track_event(5, INSTANT, 1, "tick"))
    sql = (
        "SELECT name, str_value, int_value FROM metadata "
        "WHERE name IN ('system_name', 'system_ram_gb', 'trace_attribute.run') ORDER BY 1"
    )
    public = [["system_name", "Linux", None], ["system_ram_gb", None, 8]]
    assert tracepane.sql(path, sql) == [*public, ["trace_attribute.run", None, 7]]
    tracepane.run("export", path, "-o", "shared.sqlite")
    assert tracepane.sql("shared.sqlite", sql) == public


def test_cpus_and_packages(tracepane, save):
    cpus = packet({67: {1: [{1: "big", 2: [900]}, {1: "small", 2: [100, 300]}, {2: [900]}]}})
    packages = packet({47: {1: {1: "com.shop", 2: 10001, 5: 42}}})
    path = save(cpus, packages, packages, THREAD, track_event(5, INSTANT, 1, "tick"))
    clusters = [[0, 1, "big"], [1, 0, "small"], [2, 1, None]]
    for flags in [], ["--cut", "--pid", "10"]:
        assert tracepane.sql(path, "SELECT cpu, cluster_id, processor FROM cpu", *flags) == clusters
    sql = "SELECT package_name, uid, version_code FROM package_list"
    assert tracepane.sql(path, sql) == [["com.shop", 10001, 42]]


def test_arguments_of_counters_survive_a_share_file(tracepane, save):
    path = save(packet({40: {1: {1: 0, 2: "rail"}, 2: {1: 0, 2: 3, 3: 50}}}, ts=4_000_000))
    tracepane.run("export", path, "-o", "shared.sqlite")
    for each in path, "shared.sqlite":
        sql = "SELECT ts, name, extract_arg(arg_set_id, 'packet_ts') FROM counters"
        assert tracepane.sql(each, sql) == [[3_000_000, "power.rail_uws", 4_000_000]]


def test_whose_fault_a_frame_was(tracepane, save):
    janks = [1, 64 | 4096, 8, 128, 2048]
    frames = [{4: {1: n + 1, 2: n, 4: 10, 9: jank, 10: 1}} for n, jank in enumerate(janks)]
    path = save(*(packet({76: frame}, ts=n + 1) for n, frame in enumerate(frames)))
    sql = "SELECT jank_type, jank_tag, jank_severity_type FROM actual_frame_timeline_slice"
    assert tracepane.sql(path, sql) == [
        ["None", "No Jank", "None"],
        ["App Deadline Missed, App Resynced Jitter", "Self Jank", "Unknown"],
        ["Display HAL", "Other Jank", "Unknown"],
        ["Buffer Stuffing", "Buffer Stuffing", "Unknown"],
        ["Non Animating", "Non-perceivable Jank", "Unknown"],
    ]


def test_heap_changes_between_dumps(tracepane, save):
    def dump(ts, allocated, freed):
        sample = {1: 1, 2: allocated, 3: freed, 5: allocated // 10, 6: freed // 10}
        stacks = {1: {1: 1, 2: "main"}, 2: {1: 1, 2: 1}, 3: {1: 1, 2: [1]}}
        return packet({37: {**stacks, 5: {1: 10, 2: sample, 11: "malloc"}}}, ts=ts)

    path = save(dump(1, 100, 0), dump(2, 130, 50))
    sql = "SELECT ts, count, size FROM heap_profile_allocation"
    assert tracepane.sql(path, sql) == [[1, 10, 100], [2, 3, 30], [2, -5, -50]]
    tracepane.run("export", path, "-o", "shared.sqlite")
    assert tracepane.sql("shared.sqlite", sql) == [[2, None, 130], [2, None, -50]]


def test_a_log_message_is_a_line(tracepane, save):
    interned = {4: {1: 1, 2: "a.cc", 4: 12}, 20: {1: 1, 2: "hello"}}
    event = encode({9: INSTANT, 11: 1, 23: "log", 21: {1: 1, 2: 1, 3: 6}})
    path = save(THREAD, packet({13: CLEARS_STATE, 12: interned, 11: event}, ts=5))
    sql = "SELECT ts, tid, prio, tag, msg FROM android_logs JOIN thread USING (utid)"
    assert tracepane.sql(path, sql) == [[5, 11, 6, "a.cc:12", "hello"]]


def test_flows_from_a_slice(tracepane, save):
    def call(name, tid, ts, dur, **flow):
        return {"ph": "X", "name": name, "tid": tid, "ts": ts, "dur": dur, **flow}

    calls = [
        call("post", 1, 0, 5, bind_id=1, flow_out=True),
        call("task", 2, 10, 10, bind_id=1, flow_in=True),
        call("middle", 2, 11, 8),
        call("reply", 2, 12, 1, bind_id=2, flow_out=True),
        call("done", 1, 30, 1, bind_id=2, flow_in=True),
    ]
    path = save(chrome(calls))

    def arrivals(function, start):
        return tracepane.sql(
            path,
            f"SELECT b.name FROM slice a, {function}(a.id) f JOIN slice b ON b.id = f.slice_in "
            f"WHERE a.name = '{start}' ORDER BY b.ts",
        )

    assert arrivals("following_flow", "post") == [["task"], ["done"]]
    assert arrivals("following_flow", "done") == []
    assert arrivals("preceding_flow", "done") == [["task"], ["done"]]
    assert arrivals("directly_connected_flow", "task") == [["task"]]


def test_json_states_metadata_and_ties(tracepane, save):
    state = {"ph": "T", "cat": "thread_state", "dur": 1}
    events = [
        {**state, "name": "Running", "ts": 1, "args": {"cpu": 2}},
        {**state, "name": "D", "ts": 2, "args": {"io_wait": 1, "blocked_function": "read"}},
        {"ph": "X", "name": "before", "ts": 5, "dur": 0},
        {"ph": "B", "name": "long", "ts": 5},
        {"ph": "X", "name": "inside", "ts": 5, "dur": 0},
        {"ph": "E", "ts": 9},
    ]
    path = save(chrome(events, metadata={"cores": 12, "by": "12"}))
    states = tracepane.sql(path, "SELECT state, cpu, io_wait, blocked_function FROM thread_state")
    assert states == [["Running", 2, None, None], ["D", None, 1, "read"]]
    assert tracepane.sql(path, "SELECT ts, dur, cpu FROM sched") == [[1000, 1000, 2]]
    depths = tracepane.sql(path, "SELECT name, depth FROM slice")
    assert depths == [["before", 0], ["long", 0], ["inside", 1]]
    sql = "SELECT int_value, str_value FROM metadata WHERE name GLOB 'json_metadata.*'"
    assert tracepane.sql(path, sql) == [[12, None], [None, "12"]]


def test_kernel_threads_are_named_by_the_listing(tracepane, save):
    path = save(packet({2: {1: {1: 28, 2: 2, 3: "kworker/1:0-events", 7: 40, 9: 1}}}, ts=50))
    sql = "SELECT t.name, p.name, p.start_ts FROM thread t JOIN process p USING (upid)"
    rows = tracepane.sql(path, sql + " WHERE pid != 2")
    assert rows == [["swapper", None, None], ["kworker/1:0", "kworker/1:0", 40]]


def test_sqlite_master_lists_what_is_built_in(tracepane, save):
    path = save(THREAD, track_event(5, BEGIN, 1, "work"), track_event(6, END, 1))
    script = (
        "CREATE VIEW cpu AS SELECT 1; INCLUDE PERFETTO MODULE slices.self_dur; "
        "SELECT m.name, sqlite_schema.type = 'view' AND m.name = 'cpu' FROM sqlite_master m "
        "JOIN sqlite_schema USING (name) WHERE name IN ('cpu', 'slice', 'slice_self_dur') "
        "ORDER BY 1"
    )
    assert tracepane.sql(path, script) == [["cpu", 1], ["slice", 0], ["slice_self_dur", 0]]


def test_a_slice_that_never_ends_stays_in_its_parent(tracepane, save):
    begins = [track_event(ts, BEGIN, 1, name) for ts, name in [(10, "outer"), (20, "lost")]]
    later = [track_event(50, BEGIN, 1, "next"), track_event(90, END, 1, "next")]
    path = save(THREAD, *begins, track_event(40, END, 1, "outer"), *later)
    tracepane.run("export", path, "-o", "shared.sqlite")
    for each in path, "shared.sqlite":
        rows = tracepane.sql(each, "SELECT name, dur, parent_id FROM slice")
        assert rows == [["outer", 30, None], ["lost", -1, 0], ["next", 40, None]]
        assert tracepane.functions(each)["outer"] == (10, 30)


@pytest.mark.parametrize("marker", ["C|10|queue|3", "S|10|fetch|1", "free text"])
def test_any_event_makes_its_thread_known(tracepane, save, marker):
    path = save(bundle((1, 11, 3, {2: marker})))
    assert tracepane.sql(path, "SELECT tid FROM raw JOIN thread USING (utid)") == [[11]]
