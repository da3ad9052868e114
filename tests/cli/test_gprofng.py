"""gprofng and Performance Analyzer experiments."""

import random
from collections import Counter

import pytest
from experiment_writer import START, Experiment, tool

MS = 1_000_000


@pytest.fixture(autouse=True)
def with_expat(tracepane):
    tracepane.needs("expat")


@pytest.mark.parametrize("big_endian", [False, True])
def test_cpu_time_leaves_out_the_waiting_microstates(tracepane, tmp_path, big_endian):
    path = tool(big_endian=big_endian).write(tmp_path / "t.er")
    assert tracepane.functions(path) == {
        "main": (0, 70 * MS),
        "parse": (50 * MS, 50 * MS),
        "emit": (20 * MS, 20 * MS),
    }
    assert tracepane.functions(path, "--metric", "thread-time")["lock"] == (30 * MS, 30 * MS)
    assert "/bin/tool <in && more" in tracepane.text("report", "info", path)


def test_counters_waits_and_leaks(tracepane, tmp_path):
    experiment = Experiment()
    experiment.event("hwcounter", 1, ["main"], 0, 5000)
    experiment.event("synctrace", 9, ["main", "lock"], START + 2 * MS)
    experiment.event("heaptrace", 4, ["main", "emit"], 1, 0, 0xA0, 0)
    experiment.event("heaptrace", 1, ["main", "parse"], 0, 10, 0xA0, 0)
    experiment.event("heaptrace", 5, ["main", "parse"], 0, 20, 0xA0, 0)
    experiment.event("heaptrace", 6, ["main", "emit"], 2, 40, 0xB0, 0xA0)
    path = experiment.write(tmp_path / "t.er")
    totals = {row["name"]: row["total"] for row in tracepane.report("info", path)["metrics"]}
    assert totals == {
        "insts": 5000,
        "sync-wait": 7 * MS,
        "alloc-bytes": 70,
        "allocs": 3,
        "leak-bytes": 40,
        "leaks": 1,
        "peak-bytes": 40,
    }


def test_leaks_are_exact_unless_realloc_hides_its_block(tracepane, tmp_path):
    experiment = Experiment()
    experiment.event("heaptrace", 1, ["main", "parse"], 0, 10, 0xA0, 0)
    experiment.event("heaptrace", 2, ["main", "parse"], 2, 40, 0xB0, 0)
    path = experiment.write(tmp_path / "t.er")
    metrics = "--metric", "alloc-bytes", "--metric", "leak-bytes"
    text = tracepane.text("report", "functions", path, *metrics)
    assert "Total leak-bytes" in text and "leaks may be too high" in text
    assert "too few" not in text


def test_descendants_groups_and_several_experiments_add_up(tracepane, tmp_path):
    tool().write(tmp_path / "a.er")
    tool(pid=51).write(tmp_path / "a.er/_f1.er")
    tool().write(tmp_path / "b.er")
    (tmp_path / "all.erg").write_text("#analyzer experiment group\na.er\nb.er\nlost.er\n")
    for inputs in (["a.er", "b.er"], ["all.erg"]):
        assert tracepane.functions(*inputs)["main"] == (0, 210 * MS)
        assert len(tracepane.rows("threads", *inputs)) == 3
    assert any("lost.er" in message for message in tracepane.warnings("all.erg"))

    tracepane.run("index", "all.erg")
    tool(pid=52).write(tmp_path / "b.er/_f1.er")
    assert tracepane.functions("all.erg")["main"] == (0, 280 * MS)


def test_a_killed_experiment_opens_with_what_it_has(tracepane, tmp_path):
    experiment = tool()
    experiment.exited = False
    del experiment.files["profile"][-4:]
    path = experiment.write(tmp_path / "t.er", block=1)
    (path / "map.xml").unlink()
    assert tracepane.report("functions", path)["total"] == 70 * MS
    warnings = " ".join(tracepane.warnings(path))
    assert all(fault in warnings for fault in ("killed", "map.xml is missing", "profile is cut"))


def test_a_directory_that_is_no_experiment_says_so(tracepane, tmp_path):
    (tmp_path / "d").mkdir()
    (tmp_path / "d/log.xml").write_text("<log>started</log>\n")
    assert "not the log of a gprofng" in tracepane.error("report", "info", "d")


@pytest.mark.parametrize("jobs", [1, 4])
def test_a_heap_trace_of_many_pieces_adds_up(tracepane, tmp_path, jobs):
    draw = random.Random(1)
    experiment, allocated, in_use = Experiment(), Counter(), {}
    for ms in range(1, 36_000):
        stack = draw.choices(["main", "parse", "emit", "lock"], k=draw.randrange(1, 8))
        block, size = 16 * draw.randrange(1, 500), draw.randrange(1, 100)
        if in_use.pop(block, None):
            experiment.event("heaptrace", ms, stack, 1, 0, block, 0)
        else:
            experiment.event("heaptrace", ms, stack, 0, size, block, 0)
            in_use[block] = size
            allocated.update(dict.fromkeys(stack, size))
    path = experiment.write(tmp_path / "t.er")
    functions = tracepane.functions(path, "--metric", "alloc-bytes", "--jobs", jobs)
    assert {name: total for name, (_, total) in functions.items()} == allocated
    info = tracepane.report("info", path, "--jobs", jobs)
    totals = {row["name"]: row["total"] for row in info["metrics"]}
    assert totals["leak-bytes"] == sum(in_use.values())
    assert not [row for row in info["warnings"] if "damaged" in row["message"]]
