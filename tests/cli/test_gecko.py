"""Gecko profiles: raw, processed, saved by Cleopatra, and tagged text."""

import json

import gecko_profiles
import pytest

TRACKS = "SELECT s.name, ts / 1000000, dur / 1000000 FROM slice s JOIN track t ON t.id = track_id"


def save(tmp_path, profile):
    (tmp_path / "profile").write_text(json.dumps(profile))
    return "profile"


def test_child_processes_share_the_parents_clock(tracepane):
    rows = tracepane.sql(
        tracepane.data / "page.gecko.json",
        "SELECT tid, count(*), min(ts) FROM perf_sample JOIN thread USING (utid) GROUP BY 1",
    )
    assert rows == [[8, 11, 20_000_000], [9, 13, 0]]


def test_samples_also_weigh_their_interval(tracepane):
    path = tracepane.data / "page.gecko.json"
    assert tracepane.functions(path)["total"] == (9, 9)
    assert tracepane.functions(path, "--metric", "running-time")["total"][0] == 90_000_000
    assert "XRE_main" not in tracepane.functions(path, "--js-only")


def test_only_a_refresh_that_paints_is_a_frame(tracepane):
    path = tracepane.data / "page.gecko.json"
    assert tracepane.sql(path, TRACKS + " WHERE t.name = 'Frames' ORDER BY ts") == [
        ["RefreshDriverTick", 102, 16],
        ["Reflow (sync)", 103, 5],
        ["DisplayList", 109, 6],
        ["Composite", 118, 2],
    ]
    assert tracepane.sql(path, TRACKS + " WHERE t.name = 'Markers' ORDER BY ts") == [
        ["Jank", 20, 80],
        ["RefreshDriverTick", 22, 2],
        ["Load", 115, 5],
    ]


@pytest.mark.parametrize(
    "location, name, place",
    [
        ("non-virtual thunk to A::f(int) (in XUL) + 9", "A::f(int)", "XUL"),
        ("g (in libc.so) (g.c:4)", "g", "libc.so"),
        ("get x (a.js -> https://h.example/b.js:1:2)[3]", "get x", "b.js"),
        ("https://h.example/c.js:7", "(root scope) https://h.example/c.js", "c.js"),
    ],
)
def test_locations(tracepane, tmp_path, location, name, place):
    path = save(tmp_path, {"threads": [{"samples": [{"frames": [{"location": location}]}]}]})
    assert [(row["name"], row["object"]) for row in tracepane.rows("functions", path)] == [
        (name, place)
    ]


def test_processed_tables_weights_and_deltas(tracepane, tmp_path):
    shared = {
        "stringArray": ["main", "sleep"],
        "funcTable": {"name": [0, 1], "resource": [-1, -1]},
        "frameTable": {"func": [0, 1], "address": [-1, -1]},
        "stackTable": {"frame": [0, 1], "prefixOffset": [0, 1]},
    }
    samples = {"stack": [1, 0, None, 7], "timeDeltas": [1, 2, 3, 4], "weight": [50, None, 1, 1]}
    meta = {"interval": 1, "preprocessedProfileVersion": 999}
    threads = [{"name": "t", "tid": "5.1", "pid": "5", "samples": samples}]
    path = save(tmp_path, {"meta": meta, "threads": threads, "shared": shared})
    assert tracepane.functions(path) == {"main": (1, 51), "sleep": (50, 50)}
    info = tracepane.report("info", path)
    assert (info["samples"], info["end"]) == (51, 3_000_000)
    warnings = " ".join(tracepane.warnings(path))
    assert "version 999" in warnings and "outside their tables" in warnings


def test_a_string_table_saved_as_an_object(tracepane, tmp_path):
    thread = {"samples": {"stack": [0]}, "stackTable": {"frame": [0]}, "frameTable": {"func": [0]}}
    thread.update(funcTable={"name": [0]}, stringTable={"_array": ["main"], "_stringToIndex": {}})
    assert tracepane.functions(save(tmp_path, {"threads": [thread]})) == {"main": (1, 1)}


def test_saved_by_cleopatra(tracepane, tmp_path):
    samples = [None, {"frames": [0, 1], "extraInfo": {"time": 1}}, {"frames": [0]}]
    profile = {
        "format": "profileJSONWithSymbolicationTable,1",
        "profileJSON": {"threads": {"0": {"name": "GeckoMain", "samples": samples}}},
        "symbolicationTable": {"0": "start (in firefox) + 52", "1": "Timer::Fire"},
    }
    assert tracepane.functions(save(tmp_path, profile)) == {"start": (1, 2), "Timer::Fire": (1, 1)}


def test_tagged_text(tracepane, tmp_path):
    (tmp_path / "p").write_text("s-main\nc-paint\nt-1\nm-Tick\ns-main\nr-3.5\nt-2\n")
    assert tracepane.functions("p") == {"main": (1, 2), "paint": (1, 1)}
    assert tracepane.sql("p", "SELECT name, ts FROM slice") == [["Tick", 2_000_000]]


def test_a_cut_off_profile_keeps_its_whole_threads(tracepane, tmp_path):
    text = json.dumps(gecko_profiles.page())
    (tmp_path / "p").write_text(text[: text.index("GeckoMain")])
    assert tracepane.functions("p")["Wait"] == (13, 13)
    assert any("cut off" in message for message in tracepane.warnings("p"))
