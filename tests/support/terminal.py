"""A real terminal for screen tests: tmux on a socket of its own. Wait for text, never for time.

    with Terminal(tracepane, path) as screen:
        screen.wait("Call tree")
        screen.press("Down", "f").wait("All › focus")
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pytest

PATIENCE = float(os.environ.get("SCREEN_PATIENCE", 30))
CURSOR_BACKGROUND = "48;5;25m"


def short_path(tracepane: Any, arg: object) -> str:
    """A path as seen from the test's directory, so that no screen depends on where that is."""
    if isinstance(arg, Path) and arg.is_relative_to(tracepane.directory):
        return str(arg.relative_to(tracepane.directory))
    if isinstance(arg, Path) and arg.is_relative_to(tracepane.data):
        link = tracepane.directory / "data"
        if not link.exists():
            link.symlink_to(tracepane.data)
        return str("data" / arg.relative_to(tracepane.data))
    return str(arg)


class Terminal:
    """Runs the program of the `tracepane` fixture with `args`, or else the command line `shell`.

    The browser opens on the whole trace unless `findings` is set.
    When it ends, the line "exit STATUS" is printed.
    """

    def __init__(
        self,
        tracepane: Any,
        *args: object,
        size: tuple[int, int] = (80, 24),
        env: Mapping[str, str] | None = None,
        shell: str | None = None,
        findings: bool = False,
    ) -> None:
        if not shutil.which("tmux"):
            pytest.skip("tmux is not installed")
        self.folder = tempfile.TemporaryDirectory(prefix="tmux-")
        self.env = {name: value for name, value in tracepane.env.items() if name != "TMUX"}
        self.env["TRACEPANE_TYPE_AHEAD"] = "10000"
        words = [short_path(tracepane, arg) for arg in args]
        if not findings and words[:1] not in (["record"], ["top"]):
            words.append("--no-findings")
        command = shell or shlex.join([str(tracepane.program), *words])
        settings = [f"{name}={value}" for name, value in (env or {}).items()]
        script = f'{command}; echo "exit $?"; cat > /dev/null'
        self.tmux(
            *("set", "-g", "default-terminal", "tmux-256color", ";"),
            *("set", "-g", "status", "off", ";", "set", "-g", "set-clipboard", "on", ";"),
            *("new-session", "-d", "-x", str(size[0]), "-y", str(size[1])),
            *("-c", str(tracepane.directory), "env", *settings, "sh", "-c", script),
        )

    def __enter__(self) -> Terminal:
        return self

    def __exit__(self, *_: object) -> None:
        self.tmux("kill-server")
        self.folder.cleanup()

    def tmux(self, *args: str) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{self.folder.name}/socket", *args]
        done = subprocess.run(command, capture_output=True, env=self.env, check=True)
        return done.stdout.decode(errors="replace")

    def press(self, *keys: str) -> Terminal:
        """Keys have tmux's names: "j", "Enter", "Escape", "BSpace", "C-d"."""
        self.tmux("send-keys", "--", *(re.sub(";$", r"\\;", key) for key in keys))
        return self

    def type(self, text: str) -> Terminal:
        return self.press_bytes(text.encode())

    def press_bytes(self, data: bytes) -> Terminal:
        self.tmux("send-keys", "-H", *(f"{byte:x}" for byte in data))
        return self

    def paste(self, text: str) -> Terminal:
        return self.type(f"\x1b[200~{text}\x1b[201~")

    def click(self, column: int, row: int, times: int = 1) -> Terminal:
        """Columns and rows count from 0."""
        place = f"0;{column + 1};{row + 1}"
        return self.type(f"\x1b[<{place}M\x1b[<{place}m" * times)

    def drag(self, start: tuple[int, int], end: tuple[int, int]) -> Terminal:
        first, last = (f"{column + 1};{row + 1}" for column, row in (start, end))
        return self.type(f"\x1b[<0;{first}M\x1b[<32;{last}M\x1b[<0;{last}m")

    def resize(self, columns: int, rows: int) -> Terminal:
        self.tmux("resize-window", "-x", str(columns), "-y", str(rows))
        return self

    def text(self) -> str:
        return self.tmux("capture-pane", "-p")

    def styled(self) -> str:
        """The screen with its escape sequences for colours."""
        return self.tmux("capture-pane", "-p", "-e")

    def clipboard(self) -> str:
        """Waits until something has been copied."""
        self.until(bool, "a copy", lambda: self.tmux("list-buffers"))
        return self.tmux("show-buffer")

    def find(self, text: str) -> tuple[int, int]:
        """The column and row at which the text first shows."""
        lines = self.until(lambda screen: text in screen, repr(text)).splitlines(keepends=True)
        return next((line.index(text), row) for row, line in enumerate(lines) if text in line)

    def until(
        self, holds: Callable[[str], object], what: str, look: Callable[[], str] | None = None
    ) -> str:
        """Returns the first screen for which `holds` is true."""
        deadline = time.monotonic() + PATIENCE
        while not holds(screen := (look or self.text)()):
            assert time.monotonic() < deadline, f"waited in vain for {what}:\n{self.text()}"
            time.sleep(0.01)
        return screen

    def wait(self, *texts: str) -> str:
        """Waits until all the texts show. A run of blanks stands for any run of blanks, with
        or without a bar in it."""
        patterns = [re.sub(r"(\\ )+", " +(?:[█-▏]+ +)?", re.escape(text)) for text in texts]
        return self.until(lambda screen: all(re.search(p, screen) for p in patterns), repr(texts))

    def wait_gone(self, text: str) -> str:
        return self.until(lambda screen: text not in screen, f"{text!r} to go")

    def wait_cursor(self, text: str) -> None:
        """Waits until the focused pane's cursor is on a row that holds the text."""

        def holds(screen: str) -> bool:
            runs = re.findall(f"{CURSOR_BACKGROUND}(.*?)(?=\x1b\\[4[89]|$)", screen, re.MULTILINE)
            return any(text in re.sub("\x1b\\[[0-9;]*m", "", run) for run in runs)

        self.until(holds, f"the cursor on {text!r}", self.styled)
