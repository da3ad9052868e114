"""Findings about the headers and templates of a compilation."""

import shlex

import pytest
from trace_events import complete, event, write_chrome

MS = 1000


def work(name, detail, start, length, pid=1):
    return complete(name, start * MS, length * MS, pid=pid, tid=pid, args={"detail": detail})


def compilation(path, events, pid=1):
    whole = complete("ExecuteCompiler", 0, 1000 * MS, pid=pid, tid=pid)
    return write_chrome(path, [whole, *events])


def found(tracepane, kind, *arguments):
    return [row for row in tracepane.report("findings", *arguments)["rows"] if row["kind"] == kind]


@pytest.fixture
def nested(tmp_path):
    return compilation(tmp_path / "a.json", [
        work("Source", "/src/all.h", 0, 400), work("Source", "/src/inner.h", 10, 380),
        work("Source", "/usr/include/regex", 400, 200)])


def test_nested_headers_count_once(tracepane, nested):
    [row] = found(tracepane, "headers", nested)
    assert row["text"] == ("Headers take 600 ms of the 1.00 s compilation, above all "
                           "all.h (400 ms) and <regex> (200 ms)")
    assert (row["cost"], row["share"]) == (600_000_000, pytest.approx(0.6))
    assert "all.h" in row["remedy"]
    assert "args.detail=/src/all.h" in shlex.split(row["command"])


def test_the_selection_counts(tracepane, nested):
    [row] = found(tracepane, "headers", nested, "--time", "350ms..1s")
    assert "250 ms of the 650 ms compilation, above all <regex> (200 ms)" in row["text"]


def test_headers_of_later_versions_and_of_windows(tracepane, tmp_path):
    path = compilation(tmp_path / "a.json", [
        event("b", "Source", 0, cat="Source", id=0, args={"detail": "C:\\sdk\\windows.h"}),
        event("e", "Source", 700 * MS, cat="Source", id=0)])
    [row] = found(tracepane, "headers", path)
    assert row["text"].endswith("700 ms of the 1.00 s compilation, above all windows.h (700 ms)")


def test_compilations_add_up(tracepane, tmp_path):
    for pid in 1, 2, 3:
        compilation(tmp_path / f"{pid}.json", [
            work("Source", f"own{pid}.h", 0, 300 + 10 * pid, pid),
            work("Source", "common.h", 10, 250, pid)], pid)
    [row] = found(tracepane, "headers", tmp_path)
    assert row["text"] == ("Headers take 960 ms of 3.00 s in 3 compilations, above all "
                           "common.h (750 ms, 3 times) and own3.h (80.0 ms, once)")
    assert "fewer files" in row["remedy"]


def test_recursive_instantiation_counts_once(tracepane, tmp_path):
    path = compilation(tmp_path / "a.json", [
        *(work("InstantiateClass", f"Fib<{50 - n}>", n, 500 - 2 * n) for n in range(50)),
        work("InstantiateFunction", "std::vector<int>::resize", 600, 60),
        work("InstantiateFunction", "std::vector<char>::clear", 700, 40)])
    [row] = found(tracepane, "templates", path)
    assert row["text"] == ("Templates take 600 ms of the 1.00 s compilation, above all "
                           "Fib (500 ms) and std::vector (100 ms)")
    assert "recursion" in row["remedy"]
    assert "args.detail=Fib<*" in shlex.split(row["command"])


def test_an_operator_keeps_its_name(tracepane, tmp_path):
    path = compilation(tmp_path / "a.json", [
        work("InstantiateFunction", "log::operator<<<int>", 0, 500)])
    [row] = found(tracepane, "templates", path)
    assert "log::operator<< (500 ms)" in row["text"]
    assert "recursion" not in row["remedy"]


def test_a_compilation_that_is_mostly_optimisation_has_neither(tracepane, tmp_path):
    path = compilation(tmp_path / "a.json", [
        work("Source", "a.h", 0, 90), work("InstantiateClass", "A<int>", 100, 90),
        work("Optimizer", "", 200, 800)])
    assert found(tracepane, "headers", path) + found(tracepane, "templates", path) == []
