"""V8's CPU profiles, as files and inside traces, and a trace's own samples."""

import json

import pytest
from trace_events import event, write_chrome


@pytest.fixture
def path(tmp_path):
    return tmp_path / "app.cpuprofile"


def node(number, name, line=0, **fields):
    frame = {"functionName": name, "url": "file:///app.js" if line else "", "lineNumber": line - 1}
    return {"id": number, "callFrame": frame, **fields}


def profile(**changes):
    nodes = [node(1, "(root)", children=[2]), node(2, "main", 1, children=[3, 4], hitCount=2),
             node(3, "work", 5, hitCount=3), node(4, "", 9)]
    return {"nodes": nodes, "startTime": 100, "endTime": 170, "samples": [2, 3, 3, 4],
            "timeDeltas": [10, 5, 20, 30], **changes}


def test_a_sample_lasts_until_the_next(tracepane, path):
    path.write_text(json.dumps(profile()))
    assert tracepane.functions(path) == {
        "main": (5000, 60000), "work": (50000, 50000), "(anonymous)": (5000, 5000)}


def test_negative_deltas_are_sorted(tracepane, path):
    path.write_text(json.dumps(profile(samples=[2, 3, 4], timeDeltas=[10, 20, -15])))
    assert tracepane.functions(path)["(anonymous)"] == (15000, 15000)


def test_ticks_give_lines(tracepane, path):
    data = profile()
    data["nodes"][2]["positionTicks"] = [{"line": 6, "ticks": 1}, {"line": 7, "ticks": 1}]
    path.write_text(json.dumps(data))
    own = {row["line"]: row["self"] for row in tracepane.rows("lines", path)}
    assert (own[6], own[7]) == (20000, 30000)


def test_hit_counts_serve_where_there_are_no_samples(tracepane, path):
    path.write_text(json.dumps(profile(samples=[], timeDeltas=[])))
    assert tracepane.functions(path) == {"main": (2, 5), "work": (3, 3)}


def test_the_nested_layout_at_any_depth(tracepane, path):
    depth = 20000
    head = ('{"functionName":"(root)","children":[' + '{"functionName":"f","children":[' * depth
            + "".join('],"id":%d}' % i for i in range(depth + 1)))
    path.write_text('{"head":%s,"startTime":1,"endTime":1.00001,"samples":[0,0],'
                    '"timestamps":[1000002,1000005]}' % head)
    assert tracepane.functions(path) == {"f": (8000, 8000)}


def test_a_cycle_and_a_cut_are_reported(tracepane, path):
    data = profile(nodes=[node(2, "a", 1, parent=3), node(3, "b", 2, parent=2)])
    path.write_text(json.dumps(data)[:-9])
    info = tracepane.report("info", path)
    text = " ".join(warning["message"] for warning in info["warnings"])
    assert info["samples"] == 4
    assert "cut off" in text and "lead back" in text and "lacks" in text


def test_chunks_belong_to_the_thread_that_began_the_profile(tracepane, path):
    def chunk(nodes, samples, deltas):
        data = {"cpuProfile": {"nodes": nodes, "samples": samples}, "timeDeltas": deltas}
        return event("P", "ProfileChunk", 999, id="0x1", tid=9, args={"data": data})

    write_chrome(path, [
        event("P", "Profile", 90, id="0x1", tid=4, args={"data": {"startTime": 100}}),
        chunk([node(1, "(root)"), node(2, "main", 1, parent=1)], [2], [10]),
        event("P", "ProfileChunk", 999, id="0x1", tid=9, args={}),
        chunk([node(3, "work", 5, parent=2)], [3, 2], [5, 20]),
    ])
    samples = "select ts, tid from perf_sample join thread using (utid)"
    assert tracepane.sql(path, samples) == [[110000, 4], [115000, 4], [135000, 4]]
    assert tracepane.functions(path)["work"] == (20000, 20000)


def test_a_whole_profile_in_an_instant(tracepane, path):
    write_chrome(path, [event("I", "CpuProfile", 170, args={"data": {"cpuProfile": profile()}})])
    assert tracepane.functions(path)["work"] == (50000, 50000)


@pytest.mark.parametrize("weight, want", [("1", (4000, 4000)), (3, (3, 3))])
def test_samples_that_name_stack_frames(tracepane, path, weight, want):
    samples = [{"ts": str(ts), "pid": 1, "tid": "2", "weight": weight, "sf": frame}
               for ts, frame in [(1, 2), (5, 1), (6, 1)]]
    frames = {"2": {"name": "draw(app.js:3:14)", "parent": 1}, "1": {"name": "[root]"}}
    write_chrome(path, [], samples=samples, stackFrames=frames)
    assert tracepane.functions(path)["draw"] == want


def test_a_file_url_is_a_path(tracepane, path, tmp_path):
    script = tmp_path / "my app 100%.js"
    script.write_text("".join(f"line {number}\n" for number in range(1, 10)))
    path.write_text(json.dumps(profile()).replace("file:///app.js", script.as_uri()))
    report = tracepane.report("source", path, "--function", "work")
    assert report["file"] == str(script)
    assert "line 5" in [row["text"] for row in report["rows"]]


def test_a_heap_profile_weighs_bytes(tracepane, path):
    work = node(3, "work", 5, selfSize=4096, children=[])
    main = node(2, "main", 1, selfSize=64, children=[work])
    root = node(1, "(root)", selfSize=0, children=[main])
    path.write_text(json.dumps({"head": root, "samples": [{"size": 4096, "nodeId": 3}]}))
    assert tracepane.functions(path) == {"main": (64, 4160), "work": (4096, 4096)}
    assert tracepane.report("functions", path)["unit"] == "bytes"
    assert not tracepane.warnings(path)
