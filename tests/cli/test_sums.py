"""Weights stay exact: fractions are kept, units stay apart, and no sum wraps."""

import json

import pprof_writer
import pytest
from trace_events import complete, write_chrome

SMALL = {"main": (0, 0.1305), "read": (0.0005, 0.0005), "sort": (0.13, 0.13)}


@pytest.fixture(autouse=True)
def profiles(tmp_path):
    (tmp_path / "small").write_text("main;read 5e-4\nmain;sort 0.13\n")
    (tmp_path / "whole").write_text("main;sort 2\n")


def test_fractions_are_shown_as_they_were_written(tracepane):
    report = tracepane.report("functions", "small")
    assert (report["unit"], report["total"]) == ("count", 0.1305)
    assert tracepane.functions("small") == SMALL
    assert "0.0005" in tracepane.text("report", "functions", "small")
    assert tracepane.sql("small", "SELECT unit, total FROM metrics") == [["billionths", 130500000]]


@pytest.mark.parametrize("name", ["p.folded", "p.pb.gz", "p.sqlite", "p.firefox.json"])
def test_fractions_survive_an_export(tracepane, name):
    kind = {"folded": "folded", "gz": "pprof", "sqlite": "sqlite", "json": "firefox"}
    tracepane.run("export", "small", "--to", kind[name.split(".")[-1]], "-o", name)
    assert tracepane.functions(name) == SMALL


def test_weights_of_chrome_samples_keep_their_fractions(tracepane, tmp_path):
    samples = [{"ts": ts, "tid": 1, "sf": "1", "weight": 0.25} for ts in range(3)]
    trace = {"traceEvents": [], "stackFrames": {"1": {"name": "main"}}, "samples": samples}
    (tmp_path / "p").write_text(json.dumps(trace))
    assert tracepane.functions("p") == {"main": (0.75, 0.75)}


def test_fractions_add_up_with_whole_counts(tracepane):
    for paths in ("small", "whole"), ("whole", "small"):
        assert tracepane.functions(*paths)["sort"] == (2.13, 2.13)
    for shard in "1/2", "2/2":
        tracepane.run("index", "whole", "small", "--shard", shard)
    assert tracepane.functions("whole", "small")["sort"] == (2.13, 2.13)


def test_fractions_compare_with_whole_counts(tracepane):
    report = tracepane.report("threads", "whole", "--base", "small")
    assert (report["change"], report["base_scale"], report["notes"]) == (1.8695, 1, [])
    assert report["rows"][0]["total"] == 2
    assert tracepane.report("functions", "small", "--base", "whole")["change"] == -1.8695
    tracepane.run("report", "functions", "whole", "--base", "small", "--fail-above", 5, status=3)


def test_beside_billions_fractions_keep_their_sum(tracepane, tmp_path):
    (tmp_path / "p").write_text("main;big 7000000000000\n" + "main;small 0.25\n" * 8)
    assert tracepane.functions("p")["main"] == (0, 7_000_000_000_002)


def test_metrics_in_different_units_are_not_added(tracepane, tmp_path):
    for unit in "nanoseconds", "ticks":
        (tmp_path / unit).write_bytes(pprof_writer.profile([("cpu", unit)], [(["a"], [5], {})]))
    report = tracepane.report("functions", "nanoseconds", "ticks")
    assert report["total"] == 5 and "--metric cpu-count" in report["notes"][0]


@pytest.mark.parametrize(
    "texts", [["a 1e30\n"], ["a;b 9e18\na;c 9e18\na;d 5e17\n"], ["a 3e18\n", "b 3e18\n"],
              ["a 4e18\nb -4e18\n"]]
)
def test_sums_past_the_limit_are_refused(tracepane, tmp_path, texts):
    paths = [tmp_path / str(number) for number in range(len(texts))]
    for path, text in zip(paths, texts):
        path.write_text(text)
    assert "add up to more than" in tracepane.error("report", "functions", *paths)


def test_sums_within_the_limit_are_exact(tracepane, tmp_path):
    (tmp_path / "p").write_text(f"a;b {2**61}\na;c {2**61 - 1}\n")
    assert tracepane.functions("p")["a"] == (0, 2**62 - 1)
    assert "50.0%" in tracepane.text("report", "functions", "p")


def test_scaling_does_not_wrap(tracepane, tmp_path):
    samples = [(["a"], [2**40], {})]
    (tmp_path / "p").write_bytes(pprof_writer.profile([("wall", "seconds")], samples))
    assert "add up to more than" in tracepane.error("report", "functions", "p")
    (tmp_path / "new").write_text("a 4e18\n")
    (tmp_path / "base").write_text("a 1000\nb -999\n")
    assert "overflow" in tracepane.error("report", "tree", "new", "--base", "base", "--normalize")


def test_slices_past_the_limit_are_refused(tracepane, tmp_path):
    events = [{**complete("idle", 0, 4e15), "tid": tid} for tid in range(3)]
    path = write_chrome(tmp_path / "trace.json", events)
    assert "292 years" in tracepane.error("report", "slices", path)
