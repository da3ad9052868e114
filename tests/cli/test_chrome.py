"""Chrome trace-event JSON: what events mean, and what damage costs."""

import gzip
import json
import random

import pytest
from trace_events import complete, event, lines, metadata, write_chrome

SLICES = "select name, ts, dur, depth from slice order by ts, depth"
OWNERS = """select s.name, p.pid, p.name, t.tid, t.name from slice s
    join thread_track k on k.id = s.track_id join thread t using (utid)
    join process p using (upid) order by s.ts"""
FLOWS = """select a.name, b.name from flow
    join slice a on a.id = slice_out join slice b on b.id = slice_in order by 1, 2"""
PAIR = [complete("inner", 2, 3), complete("outer", 1, 10)]
PAIR_ROWS = [["outer", 1000, 10000, 0], ["inner", 2000, 3000, 1]]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trace.json"


def warned(tracepane, path, words):
    return sum(count for text, count in tracepane.warnings(path).items() if words in text)


@pytest.mark.parametrize("data", [
    json.dumps(PAIR).encode(),
    lines(PAIR).encode(),
    json.dumps({"early": [{"x": "]}"}] * 20000, "traceEvents": PAIR, "late": 1}).encode(),
    json.dumps({"traceEvents": PAIR + [{}]}, indent=2).replace("\n", "\r\n\r\n").encode(),
    json.dumps({"traceEvents": PAIR}).replace("}", ",}").replace("]", ",]").encode(),
    json.dumps(PAIR).encode("utf-8-sig"),
    json.dumps(PAIR).encode("utf-16"),
    (json.dumps(PAIR[:1]) + json.dumps(PAIR[1:])).encode(),
    b"".join(json.dumps({"traceEvents": [item]}).encode() for item in PAIR),
    gzip.compress(json.dumps(PAIR).encode()),
], ids=["array", "lines", "late key", "pretty", "commas", "bom", "utf-16", "joined arrays",
        "joined objects", "gzip"])
def test_containers(tracepane, path, data):
    path.write_bytes(data)
    assert tracepane.sql(path, SLICES) == PAIR_ROWS
    info = tracepane.report("info", path)
    assert (info["format"], info["warnings"]) == ("chrome", [])


@pytest.mark.parametrize("text, nanoseconds", [
    ("1712195495519689.047", 1712195495519689047), ('"12.5"', 12500), ("-75", -75000),
    ("1.5e3", 1500000), ("0.0006", 1), ("123456789012", 123456789012000),
])
def test_times_are_exact(tracepane, path, text, nanoseconds):
    path.write_text('[{"ph":"X","name":"a","pid":1,"tid":1,"ts":%s,"dur":1}]' % text)
    assert tracepane.sql(path, "select ts from slice") == [[nanoseconds]]


def test_times_in_the_wrong_unit_are_explained(tracepane, path):
    write_chrome(path, [complete("a", 1712195495519689047, 5)])
    assert "microseconds" in tracepane.error("report", "info", path)


def test_begins_and_ends_pair_in_time_order_and_merge_arguments(tracepane, path):
    write_chrome(path, [
        event("E", "", 9, args={"result": 2}, tts=70), event("B", "outer", 0),
        event("B", "inner", 1, args={"input": 1}, tts=65), event("E", "nobody", 5),
    ])
    assert tracepane.sql(path, SLICES) == [["outer", 0, -1, 0], ["inner", 1000, 8000, 1]]
    merged = """select extract_arg(arg_set_id, 'args.input'),
        extract_arg(arg_set_id, 'args.result'), thread_dur from slice where name = 'inner'"""
    assert tracepane.sql(path, merged) == [[1, 2, 5000]]
    assert warned(tracepane, path, "no beginning") == 1


def test_complete_events_without_a_duration(tracepane, path):
    write_chrome(path, [event("X", "cpu only", 1, tdur=4), event("X", "open", 7),
                        complete("minus one", 8, -1)])
    assert tracepane.sql(path, "select dur from slice") == [[4000], [-1], [-1]]
    assert warned(tracepane, path, "unfinished") == 2


def test_overlapping_slices_are_kept_on_their_thread(tracepane, path):
    write_chrome(path, [complete("a", 0, 10), complete("b", 5, 10)])
    assert tracepane.sql(path, SLICES) == [["a", 0, 10000, 0], ["b", 5000, 10000, 0]]
    assert [row[3] for row in tracepane.sql(path, OWNERS)] == [1, 1]


def test_pids_and_tids(tracepane, path):
    no_tid = complete("c", 3, 1, pid=7)
    del no_tid["tid"]
    write_chrome(path, [
        complete("a", 1, 1, pid="GPU", tid="stream 7"), complete("b", 2, 1, pid="7", tid=2**47),
        no_tid, complete("d", 4, 1, pid=0, tid=0),
        metadata("process_name", 7, name="app"), metadata("thread_name", 7, 7, name="main"),
        metadata("thread_name", 7, 7, name=""),
    ])
    assert tracepane.sql(path, OWNERS) == [
        ["a", None, "GPU", None, "stream 7"], ["b", 7, "app", 2**47, None],
        ["c", 7, "app", 7, "main"], ["d", 0, None, 0, None],
    ]


@pytest.mark.parametrize("sort_keys", [False, True])
def test_arguments_keep_their_paths_and_types(tracepane, path, sort_keys):
    args = {"a": {"b c": [[1, -2.5], True]}, "big": 2**64 - 1, "text": 'q"\n\U0001F600',
            "a rather long name for a key": "long enough to be interned"}
    path.write_text(json.dumps([complete("a", 0, 1, args=args)], sort_keys=sort_keys))
    assert tracepane.sql(path, "select key, value_type, display_value from args order by key") == [
        ["args.a rather long name for a key", "string", "long enough to be interned"],
        ["args.a.b c[0][0]", "int", "1"], ["args.a.b c[0][1]", "real", "-2.5"],
        ["args.a.b c[1]", "bool", "true"], ["args.big", "uint", str(2**64 - 1)],
        ["args.text", "string", args["text"]],
    ]


def test_very_deep_arguments_stay_as_text(tracepane, path):
    deep = "[" * 200000 + "]" * 200000
    path.write_text('[{"ph":"X","name":"a","ts":1,"dur":1,"args":{"k":%s}}]' % deep)
    assert tracepane.sql(path, "select length(string_value) > 399900 from args") == [[1]]


def test_async_operations_match_by_category_id_and_name(tracepane, path):
    write_chrome(path, [
        event("b", "load", 0, cat="c", id=1), event("b", "load", 1, cat="c", id=2),
        event("b", "parse", 2, cat="c", id=1), event("e", "load", 4, cat="c", id=1, tid=2),
        event("e", "", 6, cat="c", id=2), event("e", "parse", 9, cat="c", id="1"),
        event("S", "old", 10, id="0x1"), event("F", "old", 12, id="0x1"),
        event("b", "far", 20, id2={"global": 5}), event("e", "far", 27, id2={"global": 5}, pid=2),
    ])
    rows = "select s.name, dur from slice s join process_track t on t.id = track_id order by ts"
    assert tracepane.sql(path, rows) == [
        ["load", 4000], ["load", 5000], ["parse", 7000], ["old", 2000], ["far", 7000]]


ASYNC = """select s.name, dur / 1000, depth, t.name, pid from slice s
    join process_track t on t.id = track_id join process using (upid) order by ts"""


def test_async_events_of_one_id_nest_but_the_older_kind_does_not(tracepane, path):
    write_chrome(path, [
        event("b", "parse", 1, id=1), event("n", "token", 2, id=1), event("e", "", 4, id=1),
        event("b", "request", 0, id=1), event("e", "request", 9, id=1),
        event("S", "load", 10, id=1), event("S", "draw", 11, id=1),
        event("F", "", 13, id=1), event("F", "load", 15, id=1),
    ])
    assert tracepane.sql(path, ASYNC) == [
        ["request", 9, 0, "request", 1], ["parse", 3, 1, "request", 1],
        ["token", 0, 2, "request", 1], ["load", 5, 0, "load", 1], ["draw", 2, 0, "draw", 1]]


def test_a_plain_id_crosses_processes_unless_the_process_has_its_own(tracepane, path):
    write_chrome(path, [
        event("b", "rpc", 0, id=1), event("e", "rpc", 7, id=1, pid=2),
        event("b", "timer", 10, id=2), event("b", "timer", 11, id=2, pid=2),
        event("e", "timer", 12, id=2), event("e", "timer", 19, id=2, pid=2),
        event("b", "own", 20, id2={"local": 3}), event("e", "own", 25, id2={"local": 3}, pid=2),
    ])
    assert tracepane.sql(path, ASYNC) == [
        ["rpc", 7, 0, "rpc", 1], ["timer", 2, 0, "timer", 1], ["timer", 8, 0, "timer", 2],
        ["own", 0, 0, "own", 1]]


@pytest.mark.parametrize("seed", range(4))
def test_pairs_in_any_order_that_share_their_times(tracepane, path, seed):
    spans = [("all", 0, 30, 0), ("one", 0, 10, 1), ("inner", 0, 4, 2), ("two", 10, 30, 1),
             ("last", 20, 30, 2), ("after", 30, 40, 0)]
    shuffled = random.Random(seed).sample(spans, len(spans))
    write_chrome(path, [item for name, start, end, _ in shuffled
                        for item in (event("B", name, start), event("E", "", end))])
    assert tracepane.sql(path, SLICES) == [
        [name, start * 1000, (end - start) * 1000, depth] for name, start, end, depth in spans]


def test_an_id_that_is_reused_at_once_in_an_unsorted_file(tracepane, path):
    write_chrome(path, [event("b", "job", 10, id=1), event("e", "job", 30, id=1),
                        event("b", "job", 0, id=1), event("e", "job", 10, id=1)])
    assert tracepane.sql(path, SLICES) == [["job", 0, 10000, 0], ["job", 10000, 20000, 0]]


def test_one_start_may_have_many_ends(tracepane, path):
    write_chrome(path, [
        complete("launch", 0, 5), event("s", "m", 0, id=1),
        complete("k1", 10, 5, tid=2), event("f", "m", 10, id=1, tid=2, bp="e"),
        complete("k2", 20, 5, tid=2), event("f", "m", 20, id=1, tid=2, bp="e"),
    ])
    assert tracepane.sql(path, FLOWS) == [["launch", "k1"], ["launch", "k2"]]


def test_uftrace_names_threads_as_if_they_were_processes(tracepane, path):
    names = [{"ph": "M", "pid": task, "name": record, "args": {"name": f"[{task}] app"}}
             for task in (5, 6) for record in ("process_name", "thread_name")]
    write_chrome(path, [*names, complete("a", 0, 1, pid=5, tid=5),
                        complete("b", 1, 1, pid=5, tid=6)])
    assert tracepane.sql(path, OWNERS) == [
        ["a", 5, "[5] app", 5, "[5] app"], ["b", 5, "[5] app", 6, "[6] app"]]
    assert tracepane.sql(path, "select pid from process where upid") == [[5]]


def test_flows(tracepane, path):
    write_chrome(path, [
        complete("send", 0, 10), event("s", "m", 1, id=1),
        complete("relay", 20, 10, tid=2), event("t", "m", 21, id=1, tid=2),
        event("f", "m", 35, id=1, tid=3), complete("next", 40, 1, tid=3),
        event("s", "m", 2, id=2), event("f", "m", 25, id=2, tid=2, bp="e"),
        complete("post", 50, 1, bind_id="0x9", flow_out=True),
        complete("task", 60, 1, bind_id="0x9", flow_in=True, tid=2),
        event("f", "m", 60, id=3),
    ])
    assert tracepane.sql(path, FLOWS) == [
        ["post", "task"], ["relay", "next"], ["send", "relay"], ["send", "relay"]]


def test_counters_and_instants(tracepane, path):
    write_chrome(path, [
        event("C", "heap", 1, args={"used": 2.5, "free": "7", "note": "none"}),
        event("C", "pool", 2, id="a", args={"size": 3}),
        event("i", "thread", 3), event("I", "process", 4, s="p"), event("i", "global", 5, s="g"),
        event("O", "snapshot", 6),
    ])
    series = "select name, value from counter join counter_track t on t.id = track_id order by 1"
    assert tracepane.sql(path, series) == [
        ["heap free", 7.0], ["heap used", 2.5], ["pool id: a size", 3.0]]
    places = """select name, track_id in (select id from thread_track),
        track_id in (select id from process_track) from slice"""
    assert tracepane.sql(path, places) == [["thread", 1, 0], ["process", 0, 1], ["global", 0, 0]]
    assert warned(tracepane, path, "not shown") == 1


def test_system_trace_joins_the_threads(tracepane, path):
    switch = ("  app-1 [000] d..2 %s: sched_switch: prev_comm=a prev_pid=%d prev_prio=120 "
              "prev_state=S ==> next_comm=b next_pid=%d next_prio=120\n")
    text = "# tracer: nop\n" + switch % ("0.000001", 0, 1) + switch % ("0.000005", 1, 0)
    write_chrome(path, PAIR, systemTraceEvents=text)
    ran = "select dur from sched join thread_track using (utid) where dur > 0"
    assert tracepane.sql(path, ran) == [[4000]]


def test_embedded_source(tracepane, path):
    name = "work (/gone/job.py:2)"
    write_chrome(path, [complete(name, 0, 5)], file_info={
        "files": {"/gone/job.py": ["import os\ndef work(): pass\n", 2]},
        "functions": {name: ["/gone/job.py", 2]}})
    assert "def work(): pass" in tracepane.text("report", "source", path, "--function", name)


def test_every_cut_keeps_the_whole_events(tracepane, path):
    head = '{"traceEvents":[' + json.dumps(PAIR[0])
    last = json.dumps(complete("b", 7, 1, args={"k": ["\\", 1.5, None]}))
    whole = head + "," + last + "]}"
    for size in range(len(head), len(whole), 3):
        path.write_text(whole[:size])
        info = tracepane.report("info", path)
        assert info["slices"] == 1 + (size >= len(whole) - 2), size
        assert "cut off" in info["warnings"][0]["message"], size


@pytest.mark.parametrize("bad", [
    '{"name":"half', '{"name":"a","ph":"X","ts":1,"args":{"k":', "\0\0\0\0", "42",
    '{"name":"no time","ph":"X"}', '{"name" "a","ph":"X","ts":1}', '{"ph":"X","ts":1x}',
    '{"ph":"X","ts":1,"args":{"k":[1,', '{"ph":"X","ts":1,"dur":NaN}', '{"ph":"X","ts":1,"dur":-5}',
])
def test_a_malformed_event_costs_only_itself(tracepane, path, bad):
    path.write_text("[\n" + lines(PAIR[:1]) + bad + "\n" + lines(PAIR[1:]) + "]")
    assert tracepane.sql(path, SLICES) == PAIR_ROWS
    assert warned(tracepane, path, "trace.json at line 3") == 1


@pytest.mark.parametrize("text, words", [
    ('{"nodes": [{"id": 1}], "name": "graph"}', "no trace"), ("[1, 2]", "no trace"),
    ('[{"name": "a"}]', "no trace"), ('{"traceEvents": []}', "no events"),
])
def test_json_without_events_is_refused(tracepane, path, text, words):
    path.write_text(text)
    assert words in tracepane.error("report", "info", path)


@pytest.mark.parametrize("seed, indent", [(1, None), (2, 1), (3, None)])
def test_pieces_give_the_same_trace_even_where_arguments_look_like_events(
        tracepane, path, seed, indent):
    rng = random.Random(seed)
    decoy = complete("decoy", 0, 1)
    payloads = [0, "x", [decoy] * 9, json.dumps([decoy] * 9), '\\"},{']
    events = [complete(f"n{i % 50}", 10 * i, rng.randrange(9), tid=i % 7,
                       args={"i": i, "p": rng.choice(payloads)}) for i in range(5000)]
    events[2500]["args"]["p"] = "y" * 700000
    rng.shuffle(events)
    path.write_text(json.dumps({"traceEvents": events, "other": [decoy] * 9000},
                               indent=indent, sort_keys=seed == 3))
    want = sorted([e["ts"] * 1000, e["dur"] * 1000, e["name"], e["args"]["i"]] for e in events)
    for jobs in (1, 4):
        rows = "select ts, dur, name, extract_arg(arg_set_id, 'args.i') from slice"
        assert tracepane.sql(path, rows, "--jobs", jobs) == want
    assert tracepane.warnings(path) == {}


def test_lines_are_counted_across_pieces(tracepane, path):
    good = lines(complete("a", i, 1) for i in range(20000))
    path.write_text(good + "oops\n" + good + "again\n" + good)
    assert tracepane.report("info", path)["slices"] == 60000
    assert warned(tracepane, path, f"line 20001, byte {len(good)}") == 2


def test_a_stray_bracket_does_not_end_the_events(tracepane, path):
    first, second = map(json.dumps, PAIR)
    path.write_text(f'{{"traceEvents": [{first}]oops,\n{second}]}}')
    assert tracepane.sql(path, SLICES) == PAIR_ROWS
    assert warned(tracepane, path, "malformed")


def test_what_pytorch_adds(tracepane, path):
    write_chrome(path, [complete("model.py(12): forward", 1, 5)], distributedInfo={"rank": 3})
    (line,) = tracepane.rows("lines", path)
    assert (line["file"], line["line"]) == ("model.py", 12)
    assert tracepane.functions(path, "--rank", 3) == {"model.py(12): forward": (5000, 5000)}


def test_of_a_repeated_key_the_last_value_counts(tracepane, path):
    path.write_text('[{"name": "f", "ph": "X", "dur": 1, "ts": 1700000000000000000, "ts": 5,'
                    ' "pid": "app", "pid": 7000, "tid": "main", "tid": 7001}]')
    assert tracepane.sql(path, "SELECT ts, pid, tid FROM thread_slice") == [[5000, 7000, 7001]]
