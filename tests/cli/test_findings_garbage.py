"""What garbage collection costs."""

import pytest
from timed_stacks import MS, findings, write_samples
from trace_events import complete, write_chrome

COLLECTING = ["(garbage collector)"]


@pytest.fixture
def sampled(tracepane, tmp_path):
    def find(stacks):
        return findings(tracepane, "garbage", write_samples(tmp_path / "a.cpuprofile", stacks))

    return find


def test_share_of_busy_time_longest_pause_and_allocator(sampled):
    turn = ["main;sum"] * 20 + ["main;churn"] * 10 + COLLECTING * 10 + ["(idle)"] * 60
    (row,) = sampled(turn * 5)
    assert row["text"] == (
        "Garbage collection takes 50.0 ms, 25.0% of the busy time, in pauses of up to 10.0 ms; "
        "churn sets off much of it"
    )


def test_a_collector_known_by_its_functions(sampled):
    assist = "main.grow;runtime.gcAssistAlloc;runtime.scanobject"
    (row,) = sampled(["main.sum", "main.sum", assist, "runtime.gcBgMarkWorker"] * 50)
    assert row["cost"] == 100 * MS and "pauses" not in row["text"] and "main.grow" in row["text"]


def test_a_small_share_counts_only_with_a_long_pause(sampled):
    assert not sampled((["main"] * 100 + COLLECTING * 5) * 10)
    (row,) = sampled(["main"] * 1000 + COLLECTING * 60 + ["main"])
    assert "pauses of up to 60.0 ms" in row["text"]


def test_nested_slices_count_once(tracepane, tmp_path):
    events = [complete("run", 0, 200_000)]
    for ts in (10_000, 100_000):
        events.append(complete("MinorGC", ts, 20_000))
        events.append(complete("V8.GCScavenger", ts + 1, 19_000, cat="v8"))
    path = write_chrome(tmp_path / "a.json", events)
    (row,) = findings(tracepane, "garbage", path)
    assert row["cost"] == 40 * MS and "pauses of up to 20.0 ms" in row["text"]
    assert not findings(tracepane, "garbage", path, "--time", "40ms..90ms")


@pytest.mark.parametrize("length, count", [(80_000, 0), (400_000, 1)])
def test_a_concurrent_collection_is_no_pause(tracepane, tmp_path, length, count):
    collection = complete("Background concurrent copying GC", 0, length, tid=2)
    path = write_chrome(tmp_path / "a.json", [complete("run", 0, 2_000_000), collection])
    rows = findings(tracepane, "garbage", path)
    assert len(rows) == count and not any("pause" in row["text"] for row in rows)
