"""A stranger's names stay text on the screen, and in the command that `Y` gives."""

import shutil
import subprocess

import pytest
from hostile import NAMES, UNSAFE, speedscope
from terminal import Terminal

INJECTION = next(name for name in NAMES if "touch ran" in name)


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "fish"])
def test_the_copied_command_quotes_names_and_paths(tracepane, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    path = speedscope(tracepane.directory / INJECTION, [(INJECTION, ""), ("other", "")])
    with Terminal(tracepane, path.name, "--function", "*touch*") as screen:
        screen.wait_cursor("touch ran")
        screen.press("f").wait("› focus")
        screen.press("Y").wait("Copied: ")
        command = screen.clipboard().replace("tracepane", "printf '%s\\n'", 1)
    words = subprocess.run([shell, "-c", command], cwd=tracepane.directory, env=tracepane.env,
                           capture_output=True, text=True, check=True).stdout.splitlines()
    assert words[:2] == [INJECTION, "--focus"]
    assert not (tracepane.directory / "ran").exists()
    assert list(tracepane.functions(*words[:3])) == [INJECTION]


def test_names_cannot_act_on_the_terminal(tracepane):
    path = speedscope(tracepane.directory / "p.json", [(name, "") for name in NAMES])
    with Terminal(tracepane, path, "--screen", "functions", size=(120, 24)) as screen:
        shown = screen.wait("?]0;title??[2J?31m", "left?right??", "invalid \ufffd", "%s%n%999999d")
        assert not UNSAFE.search(shown)
        assert screen.tmux("display", "-p", "#{pane_title}").strip() != "title"
