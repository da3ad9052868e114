"""Reports with --base or --base-time."""

import json

import pytest
from trace_events import complete, write_chrome


@pytest.fixture
def pair(tmp_path):
    """The arguments that compare a run in which `draw` got slower and `cache` went away."""
    base, new = tmp_path / "base.folded", tmp_path / "new.folded"
    base.write_text("main;draw 1000\nmain;parse 500\nmain;cache 500\n")
    new.write_text("main;parse 510\nmain;draw 1000\nmain;draw;blur 690\n")
    return [new, "--base", base]


def changes(rows, key):
    return [(row["name"], row[f"base_{key}"], row[key], row[f"{key}_change"]) for row in rows]


def test_functions_are_matched_by_name_and_sorted_by_change(tracepane, pair):
    report = tracepane.report("functions", *pair)
    assert (report["base_total"], report["total"], report["change"]) == (2000, 2200, 200)
    assert changes(report["rows"], "self") == [
        ("blur", 0, 690, 690), ("cache", 500, 0, -500), ("parse", 500, 510, 10),
        ("draw", 1000, 1000, 0), ("main", 0, 0, 0),
    ]
    assert [row["name"] for row in report["rows"] if not row["noise"]] == ["blur", "cache"]


def test_tree_and_callers(tracepane, pair):
    assert changes(tracepane.rows("tree", *pair), "total") == [
        ("main", 2000, 2200, 200), ("draw", 1000, 1690, 690), ("blur", 0, 690, 690),
        ("cache", 500, 0, -500), ("parse", 500, 510, 10),
    ]
    assert changes(tracepane.rows("callers", *pair, "--function", "cache"), "total") == [
        ("main", 500, 0, -500), ("cache", 500, 0, -500),
    ]


def test_steps_apply_to_both_sides(tracepane, pair):
    rows = tracepane.rows("functions", *pair, "--focus", "draw", "--merge", "blur")
    assert changes(rows, "self") == [("draw", 1000, 1690, 690)]


def test_normalising(tracepane, pair):
    report = tracepane.report("functions", *pair, "--normalize")
    assert (report["base_total"], report["base_scale"]) == (2200, 1.1)
    assert ("draw", 1100, 1000, -100) in changes(report["rows"], "self")


def test_fail_above(tracepane, pair):
    def run(status, *flags):
        return tracepane.run("report", "functions", *pair, "--fail-above", *flags, status=status)

    failed = run(3, "5%")
    assert "blur" in failed.stdout and "grew by 10.0%" in failed.stderr
    run(0, "10%")
    run(3, "50%", "--focus", "draw")
    run(0, "0%", "--exclude", "blur", "--exclude", "parse")
    assert "blur grew" in run(3, "30%", "--normalize").stderr


def refusal(tracepane, *args):
    return tracepane.error("report", "functions", *args, "--fail-above", "500%")


@pytest.mark.parametrize(
    "flags, cause",
    [
        ("--focus typo", "--focus typo selects nothing on either side"),
        ("--thread typo", "--thread typo selects nothing"),
        ("--with main --filter typo", "--filter typo selects nothing"),
        ("--leaf draw --leaf typo", "--leaf typo selects nothing"),
        ("--focus draw --with parse", "--with parse selects nothing"),
        ("--with draw --with parse", "--with parse leaves nothing of the new side"),
        ("--focus blur", "--focus blur leaves nothing of the base"),
        ("--focus cache --normalize", "--focus cache leaves nothing of the new side"),
    ],
)
def test_the_gate_fails_when_a_step_selects_nothing(tracepane, pair, flags, cause):
    assert cause in refusal(tracepane, *pair, *flags.split())


@pytest.mark.parametrize(
    "text, cause", [("main 0\n", "has no samples"), ("main;draw 9\nmain;pa", "not read whole")]
)
def test_the_gate_fails_on_an_empty_or_cut_off_side(tracepane, pair, tmp_path, text, cause):
    (tmp_path / "bad").write_text(text)
    line = refusal(tracepane, "bad", "--base", pair[0])
    assert "the new side" in line and cause in line
    line = refusal(tracepane, pair[0], "--base", "bad")
    assert "the base" in line and cause in line


def test_the_gate_fails_on_an_empty_range(tracepane, tmp_path):
    path = write_chrome(tmp_path / "trace.json", [complete("a", 0, 10), complete("a", 90, 10)])
    line = refusal(tracepane, path, "--time", "..10us", "--base-time", "20us..30us")
    assert "--base-time 20us..30us leaves nothing" in line


def test_growth_from_nothing_is_new(tracepane, pair):
    text = tracepane.text("report", "functions", *pair, "--focus", "blur")
    assert "change: +690 (new)" in text and text.split().count("new") == 1
    growths = {row["name"]: row["growth"] for row in tracepane.rows("functions", *pair)}
    assert (growths["blur"], growths["cache"], growths["parse"]) == (None, -1, 0.02)


def test_a_small_growth_is_not_rounded_away(tracepane, tmp_path):
    (tmp_path / "old").write_text("main 100000\n")
    (tmp_path / "new").write_text("main 100002\n")
    done = tracepane.run("report", "tree", "new", "--base", "old", "--fail-above", "0", status=3)
    assert "(+0.002%" in done.stdout and "grew by 0.002%" in done.stderr


def test_doubts_about_the_base_are_named(tracepane, tmp_path):
    data = tracepane.data / "server.data"
    alone = tracepane.report("functions", data)["notes"]
    assert any("unnamed code" in note for note in alone)
    notes = tracepane.report("functions", tracepane.data / "build.folded", "--base", data)["notes"]
    assert {f"in the base: {note}" for note in alone} <= set(notes)


def test_two_ranges_of_one_trace(tracepane, tmp_path):
    events = [complete("draw", 0, 10), complete("draw", 100, 12), complete("sort", 120, 5)]
    path = write_chrome(tmp_path / "trace.json", events)
    flags = [path, "--time", "100us..", "--base-time", "..100us"]
    rows = tracepane.rows("functions", *flags)
    assert changes(rows, "self") == [("sort", 0, 5000, 5000), ("draw", 10000, 12000, 2000)]
    assert not any(row["noise"] for row in rows)
    assert [row["total_change"] for row in tracepane.rows("threads", *flags)] == [7000]


def test_another_format_is_scaled_to_the_same_total(tracepane, pair, tmp_path):
    events = [complete("main", 0, 40), complete("draw", 0, 30), complete("parse", 30, 10)]
    report = tracepane.report("functions", write_chrome(tmp_path / "new.json", events), *pair[1:])
    assert ("draw", 20000, 30000, 10000) in changes(report["rows"], "self")
    assert any("another unit" in note for note in report["notes"])


def test_every_view_of_a_tree_compares(tracepane, pair):
    for view in "summary", "objects", "files", "lines", "threads", "processes":
        assert "change: +200" in tracepane.text("report", view, *pair)
    assert "change: +200" in tracepane.text("report", "source", *pair, "--function", "cache")


def test_lines_follow_a_function_that_moved(tracepane, tmp_path):
    def profile(name, first_line, hot_line):
        location = f"tick (app.js:{first_line})"
        samples = [{"frames": [{"location": location, "line": hot_line}], "time": 1}]
        path = tmp_path / name
        path.write_text(json.dumps({"meta": {"version": 2}, "threads": [{"samples": samples}]}))
        return path

    rows = tracepane.rows("lines", profile("new", 30, 32), "--base", profile("base", 10, 12))
    assert [(row["line"], row["base_self"], row["self"]) for row in rows] == [(32, 1, 1)]


def test_a_compilers_copy_of_a_function_is_that_function(tracepane, tmp_path):
    (tmp_path / "old").write_text("main;find.constprop.0 5\nmain;sum(int) [clone .isra.2] 3\n")
    (tmp_path / "new").write_text("main;find 2\nmain;sum(int) 4\n")
    rows = tracepane.rows("functions", "new", "--base", "old")
    changes = {row["name"]: row["self_change"] for row in rows}
    assert changes == {"main": 0, "find": -3, "sum(int)": 1}
