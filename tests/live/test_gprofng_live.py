"""Records a program with gprofng, and compares our reading with `gprofng display text`."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

PROGRAM = Path(__file__).resolve().parents[1] / "programs/ledger.c"


@pytest.fixture(autouse=True)
def with_expat(tracepane):
    tracepane.needs("expat")


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    """The binary is deleted afterwards, so names must come from the experiment's archives."""
    if not shutil.which("gprofng"):
        pytest.skip("gprofng is not installed")
    directory = tmp_path_factory.mktemp("gprofng")
    # gprofng 2.40 finds no lines in DWARF 5.
    subprocess.run(["cc", "-O1", "-gdwarf-4", "-o", "ledger", PROGRAM], cwd=directory, check=True)
    collect = "gprofng collect app -H on -i on -O ledger.er ./ledger".split()
    subprocess.run(collect, cwd=directory, check=True, capture_output=True)
    (directory / "ledger").unlink()
    return directory / "ledger.er"


def display(experiment, metrics, *commands):
    command = ["gprofng", "display", "text", "-metrics", metrics, *commands, experiment]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def seconds(nanoseconds):
    return pytest.approx(nanoseconds / 1e9, abs=0.0006)


def test_functions(tracepane, experiment):
    text = display(experiment, "e.totalcpu:i.totalcpu", "-functions")
    theirs = re.findall(r"^\s*([\d.]+)\s+([\d.]+)\s+(main|audit|close_month|balance)$", text, re.M)
    ours = tracepane.functions(experiment)
    assert len(theirs) == 4 and ours["balance"][0] > 0
    for own, total, name in theirs:
        assert (float(own), float(total)) == tuple(map(seconds, ours[name]))


def test_callers(tracepane, experiment):
    text = display(experiment, "e.totalcpu:i.totalcpu", "-csingle", "balance")
    theirs = dict(re.findall(r"^\s*([\d.]+)\s+(audit|close_month)$", text, re.M))
    rows = tracepane.rows("callers", experiment, "--function", "balance")
    ours = {row["name"]: row["total"] for row in rows}
    assert theirs
    for weight, name in theirs.items():
        assert float(weight) == seconds(ours[name])


def test_lines(tracepane, experiment):
    text = display(experiment, "e.totalcpu", "-lines")
    theirs = re.findall(r"^\s*([\d.]+)\s+balance, line (\d+) in", text, re.M)
    ours = {
        row["line"]: row["self"]
        for row in tracepane.rows("lines", experiment)
        if row["name"] == "balance"
    }
    assert any(float(weight) for weight, _ in theirs)
    for weight, line in theirs:
        assert float(weight) == seconds(ours.get(int(line), 0))


@pytest.mark.parametrize(
    "metric, theirs, function, total",
    [
        ("alloc-bytes", "heapallocbytes", "file_receipts", 3000),
        ("leaks", "heapleakcnt", "file_receipts", 10),
        ("write-bytes", "iowritebytes", "write_journal", 4096),
    ],
)
def test_heap_and_io(tracepane, experiment, metric, theirs, function, total):
    assert tracepane.functions(experiment, "--metric", metric)[function][1] == total
    assert re.search(
        rf"^\s*{total}\s+{function}$", display(experiment, "i." + theirs, "-func"), re.M
    )


def test_io_is_booked_to_its_file(tracepane, experiment):
    query = "SELECT extract_arg(arg_set_id, 'args.fname'), count(*) FROM slice WHERE name = 'write'"
    assert tracepane.sql(experiment, query) == [["journal", 8]]
