"""Names and paths in a trace are a stranger's text, and stay text wherever they go."""

import csv
import io
import json
import os
import sqlite3
from xml.etree import ElementTree

import pytest
from hostile import NAMES, UNSAFE, hostile_chrome, hostile_profile, speedscope
from perf_data import PerfData

VIEWS = ["summary", "info", "functions", "objects", "files", "lines", "categories", "threads",
         "processes", "tree", "callers", "source", "disasm", "slices", "states", "why", "io",
         "waits"]


@pytest.mark.parametrize("write", [hostile_chrome, hostile_profile])
@pytest.mark.parametrize("form", ["text", "tsv", "csv", "json"])
def test_no_view_lets_a_control_character_through(tracepane, write, form):
    path = write(tracepane.directory)
    shown = ""
    for view in VIEWS:
        flags = ["--function", "*title*"] if view in ("callers", "source", "disasm") else []
        done = tracepane.run("report", view, path, "--format", form, *flags, status=None)
        assert done.returncode in (0, 1), done.stderr
        assert not UNSAFE.search(done.stdout + done.stderr), view
        shown += done.stdout
    shown += tracepane.text("query", path, "SELECT * FROM slice; SELECT * FROM args;"
                            "SELECT * FROM thread; SELECT * FROM metadata", "--format", form)
    assert "title" in shown and not UNSAFE.search(shown)


def test_an_error_names_a_hostile_path_safely(tracepane):
    assert not UNSAFE.search(tracepane.error("report", "info", NAMES[0]))


def test_svg_holds_names_as_text(tracepane):
    text = tracepane.text("export", hostile_profile(tracepane.directory), "--to", "svg")
    elements = list(ElementTree.fromstring(text).iter())
    assert not UNSAFE.search(text)
    assert sum(element.tag.endswith("script") for element in elements) == 1
    assert "]]></text><script>alert(1)</script>" in [element.text for element in elements]


@pytest.mark.parametrize("form, separator", [("csv", ","), ("tsv", "\t")])
def test_a_table_holds_no_formula(tracepane, form, separator):
    acting = ["=1+1", " =A1", "+SUM(A1)", "-2+3|cmd!A0", "@SUM(A1)", "+A1", "-2+3", "-O2", "-inf"]
    plain = ["-5", "+1.5e3", 'say "a,b"', "operator=(int)", "a-b"]
    (acting if form == "tsv" else plain).append('"open')
    path = speedscope(tracepane.directory / "p.json", [(name, "") for name in acting + plain])
    table = tracepane.text("report", "functions", path, "--format", form)
    rows = csv.DictReader(io.StringIO(table), delimiter=separator)
    assert {row["name"] for row in rows} == {"'" + name for name in acting} | set(plain)


def test_a_query_holds_no_formula_and_numbers_stay_numbers(tracepane):
    path = speedscope(tracepane.directory / "p.json", [("main", "")])
    assert tracepane.text("query", path, "SELECT '=1' AS a, -1 AS b").endswith('"\'=1",-1\n')


def test_a_glob_can_name_any_byte(tracepane):
    path = speedscope(tracepane.directory / "p.json", [("a\x1bb", ""), ("a-b", ""), ("a\tb", "")])
    assert set(tracepane.functions(path, "--focus", r"a\x1bb", "--merge", "a[\t-]b")) == {"a\x1bb"}
    assert "a\x1bb" not in tracepane.functions(path, "--merge", r"a\x1bb")


@pytest.fixture(params=["fifo", "device"])
def trap(request):
    """Puts something that is no regular file at a path."""
    return os.mkfifo if request.param == "fifo" else lambda path: os.symlink("/dev/zero", path)


def test_source_that_is_no_file_is_not_opened(tracepane, trap):
    trap(tracepane.directory / "main.c")
    path = speedscope(tracepane.directory / "p.json", [("main", "main.c")])
    done = tracepane.run("report", "source", path, "--function", "main", status=None)
    assert "main.c was not found" in done.stdout + done.stderr
    assert embedded(tracepane, path) == []


def test_a_binary_that_is_no_file_is_not_opened(tracepane, trap):
    trap(tracepane.directory / "app")
    data = PerfData()
    data.mmap(1, 7, 0x1000, 0x1000, str(tracepane.directory / "app"))
    data.sample(2, 7, [0x1100])
    (tracepane.directory / "perf.data").write_bytes(data.file())
    assert [row["name"] for row in tracepane.rows("objects", "perf.data")] == ["app"]
    assert embedded(tracepane, "perf.data") == []


@pytest.mark.parametrize("name", ["log.xml", "map.xml", "profile", "data.frameinfo", "archives"])
def test_a_part_of_an_experiment_that_is_no_file_is_not_opened(tracepane, trap, name):
    experiment = tracepane.directory / "tool.er"
    experiment.mkdir()
    for part in (tracepane.data / "tool.er").iterdir():
        if part.name == name:
            trap(experiment / name)
        else:
            (experiment / part.name).symlink_to(part)
    done = tracepane.run("report", "summary", experiment, status=None)
    assert done.returncode in (0, 1), done.stderr


def test_a_member_of_a_directory_that_is_no_file_is_not_opened(tracepane, trap):
    folder = tracepane.directory / "traces"
    folder.mkdir()
    trap(folder / "a.json")
    (folder / "b.folded").write_text("main;work 3\n")
    assert tracepane.functions(folder)["work"] == (3, 3)


def embedded(tracepane, path):
    tracepane.run("export", path, "-o", "share.sqlite")
    with sqlite3.connect(tracepane.directory / "share.sqlite") as share:
        return sorted(row[0] for row in share.execute("SELECT path FROM source"))


def test_a_share_file_embeds_only_the_source_of_its_functions(tracepane):
    files = {
        "job.py": ("Job.load", "class Job:\n    def load(self): pass\n"),
        "cart.cpp": ("int shop::add<int>(int)", "template <class T> T add(T a);\n"),
        "deploy": ("push", "#!/bin/sh\npush() { :; }\n"),
        "accounts": ("root", "root:SECRET:0:0\n"),
        "server.pem": ("KEY", "KEY SECRET\n"),
        ".env": ("TOKEN", "TOKEN=SECRET\n"),
        "login.json": ("token", json.dumps({"token": "SECRET"})),
        "settings.py": ("load", "download = 'SECRET'\n"),
    }
    for name, (_, text) in files.items():
        (tracepane.directory / name).write_text(text)
    (tracepane.directory / "link.c").symlink_to("accounts")
    frames = [(function, name) for name, (function, _) in files.items()] + [("root", "link.c")]
    path = speedscope(tracepane.directory / "p.json", frames)

    assert embedded(tracepane, path) == ["cart.cpp", "deploy", "job.py"]
    assert b"SECRET" not in (tracepane.directory / "share.sqlite").read_bytes()
    notes = tracepane.warnings("share.sqlite")
    assert [count for note, count in notes.items() if "not embedded" in note] == [6]
