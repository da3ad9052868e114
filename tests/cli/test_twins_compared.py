"""Functions of one name and one file, from one build to the next."""

import pytest
from test_twins import CALLER, MAIN, build, record

METHOD = "struct %s { static void run(long n) { sink *= n + %d; } };\n"


def methods(folder, blank_lines):
    text = "extern volatile long sink;\n" + "\n" * blank_lines
    text += METHOD % ("Parser", 1) + METHOD % ("Writer", 2)
    files = {"m.cpp": text + CALLER % ("a", "Parser::run(n); Writer::run(n)"), "main.cpp": MAIN}
    return build(folder, files, "-gline-tables-only", compiler="clang++")


def compare(tracepane, new, base):
    return {row["label"]: (row["self"], row["base_self"])
            for row in tracepane.rows("functions", new, "--base", base) if row["name"] == "run"}


@pytest.mark.parametrize("kind", ["perf", "folded", "pprof"])
def test_twins_keep_their_rows_when_their_lines_move(tracepane, tmp_path, kind):
    base = record(methods(tmp_path / "base", 0), (30, 10))
    if kind != "perf":
        tracepane.run("export", base, "--to", kind, "-o", "export")
        base = "export"
    assert compare(tracepane, record(methods(tmp_path / "new", 1), (11, 29)), base) == {
        "run (in m.cpp:3)": (11, 30), "run (in m.cpp:4)": (29, 10)}


def test_a_twin_that_ran_alone_goes_by_its_line(tracepane, tmp_path):
    base = record(methods(tmp_path / "base", 0), [7], skip=1)
    assert compare(tracepane, record(methods(tmp_path / "new", 0)), base) == {
        "run (in m.cpp:2)": (30, 0), "run (in m.cpp:3)": (10, 7)}
