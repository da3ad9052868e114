"""Types, clicks and resizes at random in a pseudo-terminal.

$MONKEY_STEPS makes the runs longer, and $MONKEY_SEED makes them different.
"""

from __future__ import annotations

import fcntl
import os
import random
import re
import select
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path
from typing import Any

STEPS = int(os.environ.get("MONKEY_STEPS", 120))
SEED = os.environ.get("MONKEY_SEED", "1")
PATIENCE = 120.0

# The monkey never types "/" or "~", so that the files it exports stay in its own directory.
CONFIG = "bind F9 search\nbind F12 quit\nunbind Q\n"
SEARCH, QUIT = "\x1b[20~", "\x1b[24~"

CHARACTERS = [chr(code) for code in range(32, 126) if chr(code) not in "/q"]
CONTROLS = [chr(code) for code in range(1, 32) if chr(code) not in "\x03\x1a\x1c"]
MOVES = [f"\x1b[{end}" for end in ("A", "B", "C", "D", "H", "F", "Z", "3~", "5~", "6~")]
COMMON = [*"\r\r\r\t\t\x7f\x1bq ", *"123456789", *"wsadvW[]ifz*", SEARCH]
PHRASES = [
    "main\r", "a\r", "*\r", "[\r", "漢字\r", "\x1b[200~one\ntwo\x1b[201~", "\x1b[999;999;999x",
    ":select * from slice;\r", ":select * from thread_state;\r", ":select nonsense(\r",
]
SIZES = [(80, 24), (80, 24), (160, 48), (200, 60), (140, 10), (30, 50), (10, 4), (2, 2), (1, 1)]

# A command other than "copy" and "reset colours", a C1 control, a bidirectional mark or bad UTF-8.
STRAY = re.compile("\x1b](?!52;|104\x07)|[\x80-\x9f\u2028-\u202e\u2066\udc80-\udcff]")

# A load that is slow to stop is interrupted.
LEFT_WHILE_LOADING = [(1, "tracepane: cancelled\n"), (-signal.SIGINT, "")]


class Monkey:
    """One run of the browser. `output` collects all that it sends to the terminal."""

    def __init__(self, tracepane: Any, args: list[object], dice: random.Random) -> None:
        self.dice = dice
        self.output = bytearray()
        self.errors = tracepane.directory / "errors"
        config = Path(tracepane.env["XDG_CONFIG_HOME"]) / "tracepane/config"
        config.parent.mkdir(parents=True, exist_ok=True)
        config.write_text(CONFIG)
        playground = tracepane.directory / "playground"
        playground.mkdir(exist_ok=True)
        env = dict(tracepane.env, VISUAL="true", HOME=str(playground),
                   TERM=dice.choice(["xterm-256color", "xterm-256color", "screen", "vt100"]),
                   LC_ALL=dice.choice(["C.UTF-8", "C.UTF-8", "C"]))
        self.master, self.slave = os.openpty()
        self.resize(SIZES[0])
        with self.errors.open("w") as errors:
            self.process = subprocess.Popen(
                [tracepane.program, *map(str, args)], stdin=self.slave, stdout=self.slave,
                stderr=errors, cwd=playground, env=env, start_new_session=True,
                preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            )

    def resize(self, size: tuple[int, int]) -> None:
        self.size = size
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", size[1], size[0], 0, 0))

    def listen(self, seconds: float) -> None:
        if select.select([self.master], [], [], seconds)[0]:
            self.output += os.read(self.master, 1 << 20)

    def has_unread_input(self) -> bool:
        return any(fcntl.ioctl(self.slave, termios.FIONREAD, bytes(4)))

    def send(self, text: str) -> None:
        """Returns once the browser has taken the text, or has ended."""
        os.write(self.master, text.encode())
        deadline = time.monotonic() + PATIENCE
        self.listen(0.002)
        while self.process.poll() is None and (self.has_unread_input() or not self.output):
            assert time.monotonic() < deadline, "the browser takes no more input"
            self.listen(0.002)

    def mouse(self) -> str:
        def at(button: int, end: str = "M") -> str:
            column, row = (self.dice.randint(1, extent + 1) for extent in self.size)
            return f"\x1b[<{button};{column};{row}{end}"

        press = at(self.dice.choice([0, 0, 0, 2, 16]))
        click = press + press[:-1] + "m"
        wheel = at(self.dice.choice([64, 65, 80, 81])) * 3
        return self.dice.choice([click, click * 2, wheel, press + at(32) + at(0, "m"), press])

    def act(self) -> None:
        roll = self.dice.random()
        if roll < 0.03:
            self.resize(self.dice.choice(SIZES) if roll > 0.01
                        else (self.dice.randint(1, 220), self.dice.randint(1, 70)))
        elif roll < 0.2:
            self.send(self.mouse())
        else:
            groups = [CHARACTERS, COMMON, MOVES, CONTROLS, PHRASES]
            self.send(self.dice.choice(self.dice.choices(groups, [8, 9, 6, 1, 1])[0]))

    def quit(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None:
            assert time.monotonic() < deadline, "the browser does not quit"
            self.send(self.dice.choice([QUIT, "\x1b"]))
            self.listen(0.05)

    def play(self, steps: int) -> int:
        """Returns how many steps are left, since the monkey may happen to quit."""
        try:
            self.send("")
            while steps and self.process.poll() is None:
                self.act()
                steps -= 1
            self.quit()
        finally:
            self.process.kill()
            self.process.wait()
            os.close(self.master)
            os.close(self.slave)
        errors = self.errors.read_text(errors="replace")
        status = self.process.returncode
        assert (status, errors) in [(0, ""), *LEFT_WHILE_LOADING], f"status {status}: {errors}"
        return steps


def play(tracepane: Any, args: list[object], name: str) -> None:
    """The name is part of the seed."""
    dice = random.Random(f"{SEED} {name}")
    steps = STEPS
    while steps:
        monkey = Monkey(tracepane, [*args, "--jobs", 4], dice)
        steps = monkey.play(steps)
        sent = monkey.output.decode(errors="surrogateescape")
        stray = STRAY.search(sent)
        assert not stray, ascii(sent[max(stray.start() - 80, 0):stray.end() + 80])
