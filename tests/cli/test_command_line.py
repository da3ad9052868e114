"""Options, exit statuses, the help, and the output formats."""

import csv
import io
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def stacks(tmp_path):
    path = tmp_path / "app.folded"
    path.write_text("main;parse 10\nmain;draw;fill 60\nmain;draw 30\n")
    return path


def test_options_stand_anywhere(tracepane, stacks):
    expected = tracepane.text("report", "functions", stacks, "--focus", "draw", "--limit", 1)
    assert "fill" in expected and "1 more row" in expected
    assert tracepane.text("--focus", "draw", "report", "--limit=1", "functions", stacks) == expected
    same = tracepane.text("report", "functions", "-j1", "--focus=draw", "--limit", 1, "--", stacks)
    assert same == expected


def test_a_value_is_not_taken_for_a_command(tracepane, stacks):
    assert tracepane.report("functions", stacks, "--exclude", "query")["total"] == 100
    assert "fill" in tracepane.text("--exclude", "query", "report", "functions", stacks)


def test_without_a_terminal_the_summary_is_printed(tracepane, stacks):
    assert tracepane.text(stacks) == tracepane.text("report", "summary", stacks)


def test_the_default_input_is_perf_data(tracepane, stacks):
    assert "tracepane record" in tracepane.error("report", "summary")
    stacks.rename(stacks.with_name("perf.data"))
    assert tracepane.report("functions")["total"] == 100


def test_standard_input(tracepane):
    done = tracepane.run("report", "functions", "-", "--format", "tsv", stdin="a;b 3\n")
    assert done.stdout.splitlines()[1].split("\t") == ["3", "3", "3", "3", "b", ""]


@pytest.mark.parametrize(
    "words, message",
    [
        ("report", "needs a view"),
        ("report nothing", "nothing is no view"),
        ("report functions --frobnicate", "unknown option --frobnicate"),
        ("report functions --min-share 1", "option of `tree`"),
        ("report functions --focus", "needs a value"),
        ("report functions --invert=yes", "takes no value"),
        ("report functions --time 5", "1.5s..2s"),
        ("report functions --time 2s..1s", "1.5s..2s"),
        ("report functions --time 0%..101%", "1.5s..2s"),
        ("report functions --tid main", "numbers"),
        ("report functions --cpu 3-1", "0,2-5"),
        ("report functions --line a.c", "FILE:LINE"),
        ("report functions --format xml", "text, tsv"),
        ("report functions --limit -1", "a number"),
        ("report functions --jobs 0", "a number"),
        ("report functions --source-map old", "OLD=NEW"),
        ("report functions --off", "must follow"),
        ("report functions --fail-above 5%", "needs --base"),
        ("report tree --min-share much", "percentage"),
        ("report callers", "needs --function"),
        ("help nothing", "no command or view"),
    ],
)
def test_a_wrong_call_is_refused_before_anything_is_read(tracepane, words, message):
    assert message in tracepane.error(*words.split(), status=2)


def test_what_the_input_lacks_is_named(tracepane, stacks):
    for flags, message in [
        (["--metric", "cycles"], "the trace has samples"),
        (["--time", "1s..2s"], "no time axis"),
        (["--function", "nowhere"], "matches nowhere"),
    ]:
        error = tracepane.error("report", "lines", stacks, *flags)
        assert stacks.name in error and message in error
    assert "missing.data" in tracepane.error("report", "info", "missing.data")


def test_sorting(tracepane, stacks):
    def names(column):
        return [row["name"] for row in tracepane.rows("functions", stacks, "--sort", column)]

    assert names("total") == ["main", "draw", "fill", "parse"]
    assert names("-total") == ["parse", "fill", "draw", "main"]
    assert names("name") == ["draw", "fill", "main", "parse"]
    top = tracepane.rows("functions", stacks, "--sort", "total", "--limit", 1)
    assert [row["name"] for row in top] == ["main"]
    assert "self, total" in tracepane.error("report", "functions", stacks, "--sort=x", status=2)
    assert "tree" in tracepane.error("report", "tree", stacks, "--sort=self", status=2)


def test_text_is_cut_and_says_so_but_data_is_whole(tracepane, tmp_path):
    path = tmp_path / "many.folded"
    path.write_text("".join(f"main;{'long_' * 40}{i} {i}\n" for i in range(1, 100)))
    text = tracepane.text("report", "functions", path, "--width", 60)
    assert "70 more rows" in text and max(map(len, text.splitlines())) <= 60
    assert "more rows" not in tracepane.text("report", "functions", path, "--limit", 0)
    assert len(tracepane.rows("functions", path)) == 100
    assert len(tracepane.text("report", "functions", path, "--format=tsv").splitlines()) == 101


def test_names_are_data_in_every_format(tracepane, tmp_path):
    path = tmp_path / "odd.folded"
    path.write_bytes(b'main;a\x1b[2Jb\t"c",\xff 5\n')
    for view in "summary", "functions", "tree":
        for kind in "text", "tsv", "csv", "json":
            assert "\x1b" not in tracepane.text("report", view, path, "--format", kind)
    assert tracepane.rows("functions", path)[0]["name"] == 'a\x1b[2Jb\t"c",\ufffd'
    table = io.StringIO(tracepane.text("report", "functions", path, "--format", "csv"))
    assert next(csv.DictReader(table))["name"].startswith('a?[2Jb\t"c",')


def test_ascii_and_colour(tracepane, stacks):
    assert not tracepane.text("report", "summary", stacks).isascii()
    assert tracepane.text("report", "summary", stacks, "--ascii").isascii()
    assert "\x1b[1m" in tracepane.text("report", "summary", stacks, "--color", "always")
    tracepane.env["LC_ALL"] = "C"
    assert tracepane.text("report", "summary", stacks).isascii()


def test_one_table_of_several(tracepane, stacks):
    lines = tracepane.text("report", "info", stacks, "--table=inputs", "--format=tsv").splitlines()
    assert lines == ["path\tformat\tbytes", f"{stacks}\tfolded\t{stacks.stat().st_size}"]
    assert "metrics, inputs" in tracepane.error("report", "info", stacks, "--table=x", status=2)


def test_a_failed_write_is_an_error(tracepane, stacks):
    with open("/dev/full", "w") as full:
        command = [tracepane.program, "report", "functions", stacks]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, env=tracepane.env)
    assert done.returncode == 1 and b"cannot write" in done.stderr


def entries(help_text, title):
    section = help_text.partition(title)[2].partition("\n\n")[0]
    return re.findall(r"^  \[?([a-z]+)", section, re.MULTILINE)


def test_the_manual_has_every_command_view_and_flag(tracepane):
    manual = (ROOT / "doc/tracepane.1").read_text().replace("\\-", "-")
    overview = tracepane.text("--help")
    topics = entries(overview, "Commands:") + entries(overview, "Views of report:")
    assert {"report", "functions"} <= set(topics)
    helps = "".join(tracepane.text("help", topic) for topic in topics)
    words = set(re.findall(r"^  (?:-\w, )?(--[a-z-]+)", helps, re.MULTILINE)) | set(topics)
    assert {word for word in words if not re.search(rf"{word}(?![a-z-])", manual)} == set()
    assert re.fullmatch(r"tracepane \S+\n(built without:.*\n)?", tracepane.text("--version"))


def test_help_prefers_a_command_to_the_view_of_that_name(tracepane):
    assert "--pid PID,PID" in tracepane.text("help", "stacks").partition("Selection")[0]
    assert tracepane.text("help", "report", "stacks").startswith("Usage: tracepane report")
