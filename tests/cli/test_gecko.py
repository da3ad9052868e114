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


def raw(samples, **members):
    """One thread, whose members can be replaced."""
    thread = {**gecko_profiles.thread("GeckoMain", 1, 1, samples, []), **members}
    return gecko_profiles.profile(0, [thread], [])


def test_markers_from_before_phases_keep_their_data(tracepane, tmp_path):
    markers = gecko_profiles.table("name time data", [
        ["Paint", 1, {"interval": "start"}],
        ["Paint", 4, {"interval": "end"}],
        ["GC", 9, {"startTime": 5, "endTime": 7, "share": 0.5, "full": True, "stack": {}}],
        ["Vsync", 20, {"vsync": 16}],
        ["Lost", None, None],
    ])
    path = save(tmp_path, raw([(["main"], 0, 0)], markers=markers))
    assert tracepane.sql(path, TRACKS + " ORDER BY ts") == [
        ["Paint", 1, 3], ["GC", 5, 2], ["Vsync", 16, 0]]
    assert tracepane.sql(path, "SELECT key, value_type FROM slice JOIN args USING (arg_set_id) "
                         "WHERE name = 'GC' ORDER BY 1") == [
        ["args.endTime", "int"], ["args.full", "bool"], ["args.share", "real"],
        ["args.startTime", "int"]]
    assert tracepane.warnings(path)["markers without a time were skipped"] == 1


@pytest.mark.parametrize("samples", [
    {"samples": {"time": [2, 5], "count": [100, -30]}},
    {"samples": {"timeDeltas": [2, 3], "count": [100, -30]}},
    {"sample_groups": [{"samples": gecko_profiles.table("time count", [[2, 100], [5, -30]])}]},
])
def test_counters_add_up_their_changes(tracepane, tmp_path, samples):
    path = save(tmp_path, {**raw([(["main"], 0, 0)]), "counters": [{"name": "malloc", **samples}]})
    assert tracepane.sql(path, "SELECT name, ts / 1000000, value FROM counter JOIN counter_track t "
                         "ON t.id = track_id") == [["malloc", 2, 100], ["malloc", 5, 70]]


def test_addresses_find_their_libraries_in_any_order(tracepane, tmp_path):
    libs = [{"start": 0x9000, "end": 0xA000, "name": "high.so"},
            {"start": 0x1000, "end": 0x2000, "name": "low.so"}]
    samples = [(["0x1800"], 0, 0), (["0x9800"], 1, 0), (["0x9900"], 2, 0)]
    path = save(tmp_path, {**raw(samples), "libs": libs})
    assert {row["name"]: row["self"] for row in tracepane.rows("objects", path)} == {
        "high.so": 2, "low.so": 1}


def test_processes_as_strings_and_nested_too_deeply(tracepane, tmp_path):
    profile = raw([(["main"], 0, 0)])
    for depth in range(8):
        profile = {**raw([(["main"], 0, 0)]), "processes": [
            json.dumps(profile) if depth == 7 else profile]}
    assert tracepane.functions(save(tmp_path, profile))["main"] == (9, 9)
    deeper = save(tmp_path, {**raw([(["main"], 0, 0)]), "processes": [profile]})
    assert "nested too deeply" in tracepane.error("report", "info", deeper)


def test_the_age_of_a_thread_without_an_event_loop_is_no_lag(tracepane, tmp_path):
    def samples(lags):
        return [(["main"], 4_000_000 + time, lag) for time, lag in enumerate(lags)]

    threads = [
        gecko_profiles.thread("GeckoMain", 1, 1, samples([0, 70, 0]), [("Early", 1, 2, 1)]),
        gecko_profiles.thread("Compositor", 1, 2, samples([3_900_000, 3_900_001]), []),
    ]
    path = save(tmp_path, gecko_profiles.profile(0, threads, []))
    info = tracepane.report("info", path)
    assert info["max_lag"] == 70_000_000
    assert "event loop never ran" in info["warnings"][0]["message"]
    summary = tracepane.text("report", "summary", path)
    assert "70.0 ms at most, at 4000.000s" in summary
    assert "3999.999" in summary, "the time axis covers only the samples"


def quoted(value):
    if isinstance(value, dict):
        return {key: quoted(member) for key, member in value.items()}
    if isinstance(value, list):
        return [quoted(element) for element in value]
    return str(value) if type(value) in (int, float) else value


def test_numbers_in_quotes_are_read_as_numbers(tracepane, tmp_path):
    def contents(profile):
        path = save(tmp_path, profile)
        return (tracepane.rows("functions", path), tracepane.warnings(path),
                tracepane.sql(path, "SELECT ts FROM perf_sample"), tracepane.sql(path, TRACKS))

    native = {**raw([(["0x1800"], 12.5, 0)]),
              "libs": [{"start": 0x1000, "end": 0x2000, "offset": 16, "name": "low.so"}]}
    for profile in gecko_profiles.page(), native:
        assert contents(quoted(profile)) == contents(profile)


def test_what_is_no_number_is_counted(tracepane, tmp_path):
    profile = raw([(["main"], 0, 0)])
    profile["threads"][0]["samples"] = gecko_profiles.table(
        "stack time", [[0, 1], [0, "2,5"], ["first", 3], [None, 4]])
    warnings = tracepane.warnings(save(tmp_path, profile))
    assert warnings["times, weights and indexes that are not numbers were ignored"] == 2


def test_settings_that_are_numbers(tracepane):
    info = tracepane.text("report", "info", tracepane.data / "page.gecko.json")
    assert "interval (ms) 10" in " ".join(info.split())


def test_a_long_line_of_json_is_not_a_folded_stack(tracepane, tmp_path):
    for shift in range(3):
        profile = {"label": "x" * shift, "ticks": [1] * 30_000, "profile": raw([(["main"], 0, 0)])}
        assert tracepane.functions(save(tmp_path, profile)) == {"main": (1, 1)}


@pytest.mark.parametrize("member", ["data", "fields"])
def test_the_schema_says_which_fields_are_indexes_of_strings(tracepane, tmp_path, member):
    data = {"type": "Net", "host": 0, "flow": 0, "last": 0, "size": 0}
    profile = raw([(["main"], 0, 0)], markers=gecko_profiles.table("name time data", [
        [0, 1, data], [0, 2, {"type": "Other", "host": 0}]]))
    formats = {"host": "unique-string", "flow": "flow-id", "last": "terminating-flow-id",
               "size": "bytes"}
    profile["meta"]["markerSchema"] = [
        {"name": "Net", member: [{"key": key, "format": kind} for key, kind in formats.items()]}]
    text = profile["threads"][0]["stringTable"][0]
    values = "SELECT display_value FROM args WHERE key != 'args.type' ORDER BY id"
    assert tracepane.sql(save(tmp_path, profile), values) == [[text], [text], [text], ["0"], ["0"]]
