"""The pairing of allocations and frees, and the finding on leaks."""

import pytest
from experiment_writer import Experiment
from perf_data import PerfData

START, ALLOCATION, FREE, LOST, MISSED_ALLOCATIONS, MISSED_FREES = range(6)
BLOCK = 100_000


class Notes(PerfData):
    def note(self, time, pid, variant, address=0, size=0, count=0):
        head = self.pack("iiQBBHI", pid, pid, time, 5, variant, 0, 24)
        self.add(65, head + self.words(address, size, count), 0x7470)

    def saved(self, tracepane):
        (tracepane.directory / "perf.data").write_bytes(self.file())
        return "perf.data"


def totals(tracepane, path):
    return {row["name"]: row["total"] for row in tracepane.report("info", path)["metrics"]}


def two_processes():
    data = Notes()
    data.comm(1, 10, "parent")
    data.note(10, 10, ALLOCATION, 0xA0, 100, 4)
    data.fork(15, 10, 11)
    data.note(20, 11, ALLOCATION, 0xA0, 50, 1)
    data.note(25, 11, START)
    data.note(30, 11, ALLOCATION, 0xA0, 7, 1)
    data.note(31, 11, LOST, 0xA0)
    data.exit(35, 11)
    data.note(40, 10, ALLOCATION, 0xB0, 30, 64)
    data.note(45, 10, FREE, 0xB0, 0, 2)
    data.note(50, 10, FREE, 0xC0, 0, 1)
    return data


def test_samples_are_scaled_and_paired_within_a_program(tracepane):
    path = two_processes().saved(tracepane)
    tracepane.run("export", path, "-o", "shared.sqlite")
    for file in path, "shared.sqlite":
        assert totals(tracepane, file).items() >= {
            "allocs": 70, "alloc-bytes": 2377, "peak-bytes": 460, "leak-bytes": 407, "leaks": 5,
            "lost-bytes": 7}.items()
        assert tracepane.report("functions", file)["metric"] == "peak-bytes"
        assert tracepane.sql(file, "select value from counter order by ts") == [
            [400], [50], [0], [7], [0], [460], [400]]


def test_nothing_is_a_leak_where_frees_were_lost(tracepane):
    data = two_processes()
    data.note(60, 0, MISSED_FREES, count=3)
    path = data.saved(tracepane)
    assert not totals(tracepane, path).get("leak-bytes")
    assert [count for text, count in tracepane.warnings(path).items() if "frees" in text] == [3]


def leaks(tracepane, kept, freed=(), churn=True):
    """`parse` allocates at the times in `kept`, and frees its oldest block at those in `freed`."""
    tracepane.needs("expat")
    experiment = Experiment()
    for number, ms in enumerate(kept, 1):
        experiment.event("heaptrace", ms, ["main", "parse"], 0, BLOCK, number * 16, 0)
    for number, ms in enumerate(freed, 1):
        experiment.event("heaptrace", ms, ["main", "parse"], 1, 0, number * 16, 0)
    for ms in range(1, 1000, 10) if churn else ():
        experiment.event("heaptrace", ms, ["main", "emit"], 0, 2 * BLOCK, 8, 0)
        experiment.event("heaptrace", ms, ["main", "emit"], 1, 0, 8, 0)
    path = experiment.write(tracepane.directory / "t.er")
    return [row["text"] for row in tracepane.rows("findings", path)
            if row["kind"] == "leak" or "never freed" in row["text"]]


def test_growth_is_a_leak(tracepane):
    assert leaks(tracepane, range(5, 1000, 10)) == [
        "parse leaks 9.54 MiB: it keeps growing, and is never freed"]


@pytest.mark.parametrize("case", [
    {"kept": range(1, 100)},
    {"kept": range(900, 999)},
    {"kept": range(5, 1000, 100)},
    {"kept": [1] * 70 + [*range(5, 1000, 10)], "freed": range(5, 1000, 10)},
    {"kept": range(5, 1000, 10), "churn": False},
], ids=["working set", "last phase", "small", "full cache", "job that gathers"])
def test_what_is_no_leak(tracepane, case):
    assert leaks(tracepane, **case) == []
