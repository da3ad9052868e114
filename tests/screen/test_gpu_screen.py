"""Replays the walk-through of doc/gpu.md, and looks at many ranks."""

import re
from pathlib import Path

from gpu_trace import training
from terminal import Terminal

PAGE = Path(__file__).resolve().parents[2] / "doc/gpu.md"


def test_the_walk_through_can_be_followed(tracepane):
    table = PAGE.read_text().split("| Press | Look for | |\n|---|---|---|\n")[1].split("\n\n")[0]
    assert len(table.splitlines()) > 5
    with Terminal(tracepane, tracepane.data / "train-step.json.gz", findings=True) as screen:
        for row in table.splitlines():
            keys, expected = (re.findall("`(.+?)`", cell) for cell in row.split("|")[1:3])
            for key in keys:
                (screen.press if key in ("Enter", "Tab", "Down") else screen.type)(key)
            screen.wait(*expected)


def test_a_rank_is_one_row_and_the_pane_has_the_outliers(tracepane):
    for rank in range(12):
        training(rank, loading=50000 * (rank == 5)).write(tracepane.directory / "job")
    with Terminal(tracepane, "job", size=(100, 40)) as screen:
        lines = screen.wait("▾ rank 0", "GPU 0", "▸ rank 11").splitlines()
        rows = [number for number, line in enumerate(lines) if "▸ rank" in line]
        assert rows == list(range(rows[0], rows[0] + 11))
        screen.press("5").wait("median", "GPU 5 of rank 5")


def test_every_table_is_reached_from_the_report_and_the_palette(tracepane):
    with Terminal(tracepane, tracepane.data / "train-step.json.gz", "--report", "gpu") as screen:
        screen.wait("─ Report", "Exposed", "By launching operator")
        screen.press("b").wait("gpu By step")
        screen.press("Enter").wait("Report By step", "ProfilerStep#2")
        screen.type(";operator").wait("GPU by operator")
        screen.press("Enter").wait("─ GPU by operator", "aten::conv2d")


def test_a_cause_of_idle_time_leads_to_a_gap(tracepane):
    path = training(loading=50000).write(tracepane.directory / "job")
    with Terminal(tracepane, path, "--report", "gpu") as screen:
        screen.wait("Exposed")
        screen.press("b").wait("gpu By step")
        screen.press("Down", "Enter").wait("Report Idle time by cause", "late launch")
        screen.press("Enter").wait("─ Tracks", "Event GPU 0", "load_batch")
