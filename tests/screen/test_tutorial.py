"""Replays doc/tutorial.md: presses each row's keys, and waits for what it says to look for."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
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


def test_the_picture_and_the_readme_show_the_finding_of_the_demo(tracepane, tmp_path):
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    copy = tmp_path / "tree"
    (copy / "doc").mkdir(parents=True)
    (copy / "contrib").mkdir()
    for name in ("contrib/update-picture", "contrib/demo.sqlite"):
        shutil.copyfile(ROOT / name, copy / name)
    (copy / "README").write_text("before\n```text\nold\n```\nafter\n")
    subprocess.run([sys.executable, copy / "contrib/update-picture"], check=True,
                   env=tracepane.env | {"TRACEPANE": str(tracepane.program)})
    finding = tracepane.rows("findings", ROOT / "contrib/demo.sqlite")[0]
    assert finding["kind"] == "lock"
    for tree in (copy, ROOT):
        picture = ElementTree.parse(tree / "doc/demo.svg").getroot()
        for text in ((tree / "README").read_text(), "".join(picture.itertext())):
            assert finding["text"] in " ".join(text.split()), "run contrib/update-picture"
        assert "#005faf" in {element.get("fill") for element in picture.iter()}
    assert re.fullmatch("before\n```text\n(.*\n){24}```\nafter\n", (copy / "README").read_text())
