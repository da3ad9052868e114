"""Files that have no clock, samples or states must not be shown with any."""

import re
from pathlib import Path

import pytest
from terminal import Terminal

DATA = Path(__file__).parent.parent / "data"


@pytest.fixture
def massif(tracepane):
    path = tracepane.directory / "massif.out"
    text = (DATA / "cache.massif").read_text().replace("unit: ms", "unit: i")
    path.write_text(re.sub(r"(?m)^time=\d+", r"\g<0>000", text))
    return path


def test_an_axis_of_instructions_is_in_percent(tracepane, massif):
    tracepane.run("export", massif, "-o", "shared.sqlite")
    for path in massif, "shared.sqlite":
        assert tracepane.report("info", path)["duration"] is None
        assert " over " not in tracepane.text("report", "summary", path).splitlines()[0]
        with Terminal(tracepane, path) as screen:
            assert not re.search(r"\dns", screen.wait("Timeline", "─50%─"))


def test_the_input_that_is_shown_is_named_and_not_called_left_out(tracepane, massif):
    (tracepane.directory / "callgrind.out").write_text("events: Ir\nfn=a\n1 60\nfn=b\n1 40\n")
    inputs = "callgrind.out", "massif.out"
    rows = tracepane.rows("findings", *inputs)
    assert "peak-bytes" in rows[0]["command"]
    assert not any("left out" in row["text"] for row in rows)
    with Terminal(tracepane, *inputs, "--metric", "peak-bytes") as screen:
        screen.wait("massif peak-bytes")


def test_cprofile_has_neither_samples_nor_states(tracepane):
    with Terminal(tracepane, DATA / "app.prof", "--screen", "info") as screen:
        text = screen.wait("of the whole")
    assert "samples" not in text and "States" not in text
    assert not re.search(r"time +[\d.]+ \w+ +\d", text)
