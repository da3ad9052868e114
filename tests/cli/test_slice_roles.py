"""Slices that are not plain work: sums, slices that never ended, and those that are rounded."""

import pytest
from trace_events import call, complete, event, write_chrome, write_dftracer

WORK = [complete("compile", 0, 100), complete("parse", 10, 40)]
SUMS = {
    "clang": complete("Total parse", 0, 40, tid=2, args={"count": 1, "avg ms": 0}),
    "pytorch": complete("PyTorch Profiler (0)", 0, 500, cat="Trace", pid="Spans", tid="Profiler"),
    "bazel": complete("action 'cc'", 0, 100, cat="critical path component", tid=0),
    "around work": complete("forward", -5, 300, cat="gpu_user_annotation"),
    "inside work": complete("forward", 5, 60, cat="gpu_user_annotation"),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "t.json"


@pytest.mark.parametrize("producer", SUMS)
def test_sums_weigh_nothing_and_stay_in_sql(tracepane, path, producer):
    write_chrome(path, [SUMS[producer], *WORK])
    want = {"compile": (60000, 100000), "parse": (40000, 40000)}
    assert tracepane.functions(path) == want
    assert tracepane.functions(path, "--time", "0..400us") == want
    assert tracepane.report("functions", path)["total"] == 100000
    assert [row["name"] for row in tracepane.rows("slices", path)] == ["compile", "parse"]
    assert [SUMS[producer]["name"]] in tracepane.sql(path, "select name from thread_slice")
    assert tracepane.warnings(path) == {}


def test_sums_keep_their_role_among_several_inputs(tracepane, tmp_path):
    paths = [write_chrome(tmp_path / f"{n}.json", [*WORK, SUMS["clang"]]) for n in range(2)]
    assert tracepane.report("functions", *paths)["total"] == 200000


def test_a_name_alone_makes_no_sum(tracepane, path):
    write_chrome(path, [complete("Total price", 0, 7), SUMS["clang"]])
    assert tracepane.functions(path) == {"Total price": (7000, 7000)}


def test_a_slice_that_never_ended_has_no_duration(tracepane, path):
    write_chrome(path, [complete("wait", 0, 2), complete("wait", 5, 4), event("B", "wait", 10),
                        event("B", "idle", 10, tid=2), complete("last", 1000, 1, tid=3)])
    rows = {row["name"]: row for row in tracepane.rows("slices", path)}
    keys = "count", "unfinished", "mean", "p99", "max", "longest"
    assert [rows["wait"][key] for key in keys] == [3, 1, 3000, 4000, 4000, 1]
    assert [rows["idle"][key] for key in keys] == [1, 1, None, None, None, None]
    assert tracepane.report("slices", path, "--histogram", "idle")["histogram"] == []


def test_a_call_that_never_returned_adds_no_io_time(tracepane, tmp_path):
    path = write_dftracer(tmp_path / "t.pfw", [
        call("read", 0, 5, ret=8), call("read", 10, -1), call("close", 900, 1, tid=2)])
    report = tracepane.report("io", path)
    assert (report["calls"], report["time"], report["duration"]) == (3, 6000, 6000)


@pytest.mark.parametrize("overrun", [0.002, 0.25, 1])
def test_a_child_that_overruns_by_a_rounding_stays_a_child(tracepane, path, overrun):
    write_chrome(path, [complete("step", 0, 500), complete("layer", 0.5, 499.5 + overrun),
                        complete("kernel", 200, 300 + overrun), complete("next", 500, 10)])
    assert tracepane.functions(path) == {
        "step": (500, 500000), "layer": (199500, 499500), "kernel": (300000, 300000),
        "next": (10000, 10000)}
    assert tracepane.sql(path, "select dur, depth from slice where name = 'kernel'") == [
        [round(300000 + 1000 * overrun), 2]]
    assert tracepane.warnings(path) == {}


def test_a_slice_that_starts_a_rounding_early_follows(tracepane, path):
    write_chrome(path, [complete("a", 0, 101), complete("in a", 50, 51), complete("b", 100, 50)])
    assert tracepane.functions(path) == {
        "a": (50000, 100000), "in a": (50000, 50000), "b": (50000, 50000)}


def test_more_than_a_rounding_is_an_overlap(tracepane, path):
    write_chrome(path, [complete("a", 0, 100), complete("b", 50, 52)])
    assert tracepane.functions(path, "--metric", "async-slices") == {"b": (52000, 52000)}
