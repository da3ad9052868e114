"""The `tracepane` fixture, which runs the program with private settings and cache."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

TESTS = Path(__file__).resolve().parent
sys.path.insert(0, str(TESTS / "support"))

# A background job of a shell ignores Ctrl-C, and so would every program that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "every_time: a live test that gets no second recording")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """A live test judges what the kernel happened to sample, so it may record a second time."""
    if config.pluginmanager.hasplugin("rerunfailures"):
        for item in items:
            if item.path.parent.name == "live" and not item.get_closest_marker("every_time"):
                item.add_marker(pytest.mark.flaky(reruns=1))


class Tracepane:
    """Runs the program in `directory`. Arguments may be anything that str() can spell."""

    def __init__(self, directory: Path) -> None:
        self.program = Path(os.environ.get("TRACEPANE", TESTS.parent / "build/tracepane")).resolve()
        self.directory = directory
        self.data = TESTS / "data"
        self.env = dict(os.environ, LC_ALL="C.UTF-8", TRACEPANE_CHECK="1")
        for name in ("DEBUGINFOD_URLS", "NO_COLOR", "COLUMNS"):
            self.env.pop(name, None)
        for name in ("config", "state", "cache"):
            self.env[f"XDG_{name.upper()}_HOME"] = str(directory / ".xdg" / name)

    def run(
        self, *args: object, status: int | None = 0, stdin: bytes | str = b""
    ) -> subprocess.CompletedProcess[str]:
        """Asserts the exit status, unless it is None, and that the output is UTF-8."""
        command = [str(self.program), *map(str, args)]
        done = subprocess.run(
            command,
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            cwd=self.directory,
            env=self.env,
            timeout=120,
        )
        errors = done.stderr.decode()
        assert status is None or done.returncode == status, f"exit {done.returncode}: {errors}"
        return subprocess.CompletedProcess(command, done.returncode, done.stdout.decode(), errors)

    def needs(self, library: str) -> None:
        """Skips the test in a build without that optional library, named as configure names it."""
        if library in self.text("--version").split():
            pytest.skip(f"this build lacks {library}")

    def text(self, *args: object) -> str:
        return self.run(*args).stdout

    def error(self, *args: object, status: int = 1) -> str:
        """The one line with which the program refuses."""
        lines = self.run(*args, status=status).stderr.splitlines()
        assert len(lines) == 1, lines
        return lines[0]

    def report(self, view: str, *args: object) -> Any:
        return json.loads(self.text("report", view, *args, "--format", "json"))

    def rows(self, view: str, *args: object) -> Any:
        return self.report(view, *args)["rows"]

    def functions(self, *args: object) -> dict[str, tuple[int, int]]:
        """Self and total weight by name."""
        return {row["name"]: (row["self"], row["total"]) for row in self.rows("functions", *args)}

    def warnings(self, *args: object) -> dict[str, int]:
        """Counts by message."""
        return {row["message"]: row["count"] for row in self.report("info", *args)["warnings"]}

    def sql(self, path: object, statement: str, *args: object) -> Any:
        """The rows of a query, as lists."""
        return json.loads(self.text("query", path, statement, *args, "--format", "json"))["rows"]


@pytest.fixture
def tracepane(tmp_path: Path) -> Tracepane:
    return Tracepane(tmp_path)
