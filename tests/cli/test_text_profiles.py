"""Folded stacks, `perf script` text and speedscope files."""

import json

import pytest


def test_folded_names_may_hold_blanks_and_digits(tracepane):
    functions = tracepane.functions(tracepane.data / "build.folded")
    assert functions["link (pass 2)"] == (40, 40)
    assert functions["walk"] == (12, 32)


def test_folded_lines_without_a_count_are_counted(tracepane, tmp_path):
    (tmp_path / "p").write_text("Profile of the build\n# a comment\na;b 2\na;b\na;c 1")
    assert tracepane.functions("p")["a"] == (0, 3)
    assert tracepane.warnings("p") == {
        "text above the first stack was skipped (from line 1)": 1,
        "lines that end in no count were skipped (first: line 4)": 1,
    }


def test_folded_fractions_keep_their_sum(tracepane, tmp_path):
    (tmp_path / "p").write_text("".join(f"main;f{i} 0.25\n" for i in range(40)))
    assert tracepane.functions("p")["main"] == (0, 10)


def test_folded_lines_with_two_counts_are_before_and_after(tracepane, tmp_path):
    (tmp_path / "p").write_text("app;read 4 9\napp;gone 6 0\napp;pass 2 0 1.5\n")
    assert tracepane.functions("p") == {"app": (0, 10.5), "read": (9, 9), "pass 2": (1.5, 1.5)}
    assert tracepane.functions("p", "--metric", "before")["app"] == (0, 10)


@pytest.mark.parametrize("text", ["app;worker 1 40\napp;worker 2 35\n", "worker 1 40\napp 3\n"])
def test_folded_names_that_end_in_a_number_are_no_counts(tracepane, tmp_path, text):
    (tmp_path / "p").write_text(text)
    assert tracepane.functions("p")["worker 1"] == (40, 40)


def test_folded_blanks_around_frames_are_no_part_of_names(tracepane, tmp_path):
    (tmp_path / "p").write_text("main; db::get 3\nmain ;db::get  4\n 2\n")
    assert tracepane.functions("p") == {"main": (0, 7), "db::get": (7, 7)}
    assert tracepane.report("functions", "p")["total"] == 9
    assert not tracepane.warnings("p")


def test_folded_tiers_of_a_method_are_one_function(tracepane, tmp_path):
    lines = [f"run_[j];add_[{tier}] 5\n" for tier in "01ji"] + ["run_[0];add_[k] 1\n"]
    (tmp_path / "p").write_text("".join(lines))
    assert tracepane.functions("p") == {"run": (0, 21), "add": (20, 20), "add_[k]": (1, 1)}
    assert tracepane.functions("p", "--no-inline")["run"] == (5, 21)


def test_perf_script_with_stacks(tracepane):
    path = tracepane.data / "server.perf.txt"
    functions = tracepane.functions(path)
    assert functions["Table::find(char const*) const"] == (0, 2_000_000)
    assert functions["hash_bytes"] == (2_000_000, 2_000_000)
    assert "hash_bytes" not in tracepane.functions(path, "--no-inline")
    objects = {row["name"]: row["self_samples"] for row in tracepane.rows("objects", path)}
    assert objects["[kernel]"] == 1
    assert {row["name"] for row in tracepane.rows("threads", path)} == {"server", "[io pool 2]"}
    assert tracepane.functions(path, "--event", "page-faults:u")["main"] == (7, 7)


@pytest.mark.parametrize(
    "header, weight",
    [
        ("cc1 77 cycles:", 1),
        ("cc1 2 [001] 5.000001: 9 cycles:u:", 9),
        ("cc1 70/77 5.000000001: sched:sched_switch: prev_comm=a", 1),
        ("cc1\t77 [007] 5.25:\t\t12 task-clock:u:", 12),
        ("cc1 77 5.25:", 1),
    ],
)
def test_perf_script_columns_are_optional(tracepane, tmp_path, header, weight):
    frames = "\t4005b1 f(int)+0x1c (/a.so (deleted))\n\t7f10 [unknown] ([unknown])\n\n"
    (tmp_path / "p").write_text(f"{header}\n{frames}" * 2)
    assert tracepane.functions("p")["f(int)"] == (2 * weight, 2 * weight)


def test_perf_script_with_source_lines(tracepane, tmp_path):
    (tmp_path / "p").write_text(
        "app 7 1.000001: 5 cycles:\n"
        "\t4005b1 add+0x1c (/app)\n  sum.h:8 (inlined)\n"
        "\t4005b1 main+0x2c (/app)\n  app.c:21\n"
        "\t27249 start+0x9 (/libc.so.6)\n  libc.so.6[27249]\n\n" * 2)
    hottest = tracepane.rows("lines", "p")[0]
    assert (hottest["name"], hottest["file"], hottest["line"]) == ("add", "sum.h", 8)
    assert tracepane.functions("p", "--no-inline") == {"main": (10, 10), "start": (0, 10)}
    assert not [message for message in tracepane.warnings("p") if "skipped" in message]


def test_perf_script_without_stacks(tracepane, tmp_path):
    (tmp_path / "p").write_text("app 7 1.000001: 5 cycles:  4005b1 add+0x1c (/app)\n" * 2)
    assert tracepane.functions("p") == {"add": (10, 10)}


def speedscope(tmp_path, profile, names="abc"):
    frames = [{"name": name} for name in names]
    (tmp_path / "p").write_text(json.dumps({"profiles": [profile], "shared": {"frames": frames}}))
    return "p"


def test_speedscope_sampled(tracepane):
    functions = tracepane.functions(tracepane.data / "script.speedscope.json")
    assert functions["load"] == (15_000_000, 15_000_000)
    assert functions["<module>"] == (5_000_000, 30_000_000)


def test_speedscope_unbalanced_events_are_closed(tracepane, tmp_path):
    events = [("O", 0, 0), ("O", 1, 1), ("O", 2, 3), ("C", 1, 7), ("C", 2, 8)]
    profile = {"type": "evented", "unit": "bytes", "startValue": 0, "endValue": 10}
    profile["events"] = [dict(zip(("type", "frame", "at"), event)) for event in events]
    path = speedscope(tmp_path, profile)
    assert tracepane.functions(path) == {"a": (4, 10), "b": (2, 6), "c": (4, 4)}
    assert any("not closed" in message for message in tracepane.warnings(path))


def test_speedscope_index_out_of_range_is_counted(tracepane, tmp_path):
    profile = {"type": "sampled", "unit": "none", "samples": [[0, 9], [0]], "weights": [2, 3]}
    path = speedscope(tmp_path, profile)
    assert tracepane.functions(path)["a"] == (3, 5)
    assert any("does not define" in message for message in tracepane.warnings(path))


def evented(unit, *events):
    rows = [dict(zip(("type", "frame", "at"), event)) for event in events]
    return {"type": "evented", "unit": unit, "events": rows}


@pytest.mark.parametrize("profile", [
    evented("seconds", ("O", 0, 0), ("O", 1, 1), ("C", 1, 7), ("C", 0, 9)),
    {"type": "sampled", "unit": "seconds", "samples": [[0], [0, 1], [0]], "weights": [1, 6, 2]},
])
def test_speedscope_ranges_clip_what_lasts(tracepane, tmp_path, profile):
    path, second = speedscope(tmp_path, profile), 10**9
    assert tracepane.report("info", path)["duration"] == 9 * second
    assert tracepane.functions(path, "--time", "2s..3s") == {"a": (0, second), "b": (second,) * 2}
    late = {"a": (second, 3 * second), "b": (2 * second, 2 * second)}
    assert tracepane.functions(path, "--time", "5s..8s") == late
    assert tracepane.functions(path, "--time", "5s..8s", "--cut") == late


@pytest.mark.parametrize("label", ["CPU_TIME", "UNMANAGED_CODE_TIME"])
def test_speedscope_labels_of_dotnet_take_no_self_time(tracepane, tmp_path, label):
    profile = evented("nanoseconds", ("O", 0, 0), ("O", 1, 0), ("C", 1, 6), ("C", 0, 6))
    path = speedscope(tmp_path, profile, ["Work", label])
    assert tracepane.functions(path) == {"Work": (6, 6)}
    assert tracepane.functions(path, "--show-hidden")[label] == (6, 6)


@pytest.mark.parametrize(
    "weights, cause, count",
    [([1, 2, 3, 4], "have no sample", 2), ([1], "without a weight", 1), ([1, -2], "negative", 1)],
)
def test_speedscope_weights_must_match_samples(tracepane, tmp_path, weights, cause, count):
    profile = {"type": "sampled", "unit": "none", "samples": [[0], [1]], "weights": weights}
    ((message, times),) = tracepane.warnings(speedscope(tmp_path, profile)).items()
    assert cause in message and times == count


def test_speedscope_counts_keep_their_fractions(tracepane, tmp_path):
    profile = {"type": "sampled", "unit": "none", "samples": [[0, 1], [0]], "weights": [0.1, 0.2]}
    assert tracepane.functions(speedscope(tmp_path, profile)) == {"a": (0.2, 0.3), "b": (0.1, 0.1)}
