"""`report slices`."""

import math
import random

import pytest
from trace_events import complete, write_chrome


def by_name(tracepane, *args):
    return {row["name"]: row for row in tracepane.rows("slices", *args)}


@pytest.fixture
def nested(tmp_path):
    return write_chrome(tmp_path / "t.json", [
        complete("walk", 0, 100), complete("walk", 10, 50), complete("leaf", 20, 10),
        complete("leaf", 200, 30, tid=2), complete("frame 1", 300, 4), complete("frame 2", 310, 6),
    ])


def test_a_name_nested_in_itself_counts_once_in_total(tracepane, nested):
    walk = by_name(tracepane, nested)["walk"]
    assert [walk[key] for key in ("count", "total", "self", "mean", "max")] == [
        2, 100000, 90000, 75000, 100000]


def test_numbered_names_are_one_row_that_during_selects(tracepane, nested):
    assert by_name(tracepane, nested)["frame"]["count"] == 2
    assert list(by_name(tracepane, nested, "--during", "frame")) == ["frame"]


def test_a_range_cuts_totals_but_not_durations(tracepane, nested):
    leaf = by_name(tracepane, nested, "--time", "25us..50us")["leaf"]
    assert (leaf["count"], leaf["total"], leaf["max"]) == (1, 5000, 10000)


def test_threads_and_stacks_narrow(tracepane, nested):
    assert list(by_name(tracepane, nested, "--tid", 2)) == ["leaf"]
    assert by_name(tracepane, nested, "--exclude", "walk")["leaf"]["total"] == 30000


@pytest.mark.parametrize("count", [1, 2, 16, 17, 1000])
def test_quantiles_and_histogram_agree_with_sorting(tracepane, tmp_path, count):
    rng = random.Random(count)
    lengths = [int(2 ** rng.uniform(-1, 24)) for _ in range(count)]
    path = write_chrome(tmp_path / "t.json",
                        [complete("a", i * 2**25, length) for i, length in enumerate(lengths)])
    ordered = sorted(length * 1000 for length in lengths)
    report = tracepane.report("slices", path, "--histogram", "a")
    for key, share in ("p50", 50), ("p99", 99), ("max", 100):
        assert report["rows"][0][key] == ordered[math.ceil(count * share / 100) - 1]
    assert sum(row["count"] for row in report["histogram"]) == count
    for row in report["histogram"]:
        assert row["count"] == sum(row["from"] <= length < row["below"] for length in ordered)


def test_an_unknown_histogram_is_an_error(tracepane, nested):
    assert "nothing" in tracepane.error("report", "slices", nested, "--histogram", "nothing")
