"""Replays doc/tutorial.md: presses each row's keys, and waits for what it says to look for."""

import re
from pathlib import Path

from terminal import Terminal

ROOT = Path(__file__).resolve().parents[2]
KEY_NAMES = {"Enter", "Tab", "Up", "Down", "Left", "Right", "PgUp", "PgDn", "C-u"}


def steps():
    for row in (ROOT / "doc/tutorial.md").read_text().splitlines():
        cells = [re.findall("`(.+?)`", cell) for cell in row.split("|")[1:3]]
        if row.startswith("|") and cells[1]:
            yield cells


def test_the_tutorial_can_be_followed(tracepane):
    assert len(list(steps())) > 20
    with Terminal(tracepane, ROOT / "contrib/demo.sqlite", findings=True) as screen:
        for keys, expected in steps():
            for key in keys:
                (screen.press if key in KEY_NAMES else screen.type)(key)
            screen.wait(*expected)
