"""Builds real binaries, and writes recordings whose samples lie at chosen addresses in them."""

from __future__ import annotations

import re
import shutil
import struct
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest
from perf_data import PerfData

PROGRAMS = Path(__file__).resolve().parents[1] / "programs"
KILN = PROGRAMS / "kiln.c"
PID = 100


def tool(*command: object, cwd: Path | None = None, stdin: str = "") -> str:
    """The output of a command. The test is skipped if the program is not installed."""
    if not shutil.which(str(command[0])):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(list(map(str, command)), cwd=cwd, input=stdin, capture_output=True,
                          text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def marked_line(name: str) -> int:
    """The line of kiln.c that has the comment `line: NAME`."""
    lines = KILN.read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if f"line: {name} " in text)


@dataclass
class Binary:
    """All that is asked of it is remembered, so the file may then be stripped or removed."""

    path: Path
    prefix: str = ""  # of the binutils for its architecture

    def __post_init__(self) -> None:
        headers = tool("readelf", "-lnW", self.path)
        code = re.search(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E", headers)
        found = re.search(r"Build ID: (\w+)", headers)
        assert code
        self.offset, self.start, self.size = (int(field, 16) for field in code.groups())
        self.build_id = bytes.fromhex(found[1]) if found else b""
        self.bias = 0 if "EXEC" in headers.split("\n")[1] else 0x55550000
        self.listing = tool(f"{self.prefix}objdump", "-d", "--no-show-raw-insn", self.path)

    @cached_property
    def code(self) -> dict[str, dict[int, str]]:
        """By symbol, the text of the instruction at each address."""
        return {
            name: {int(address, 16): text.strip()
                   for address, text in re.findall(r"^ *(\w+):\t(.*)", body, re.M)}
            for name, body in re.findall(r"^\w+ <(.*)>:\n((?:.+\n)*)", self.listing, re.M)}

    def at(self, symbol: str, pattern: str = "") -> int:
        """The address of the symbol's first instruction that matches."""
        return next(address for address, text in self.code[symbol].items()
                    if re.search(pattern, text))

    def after(self, symbol: str, pattern: str) -> int:
        """The address to which the call that matches returns."""
        return min(address for address in self.code[symbol] if address > self.at(symbol, pattern))

    def map_into(self, data: PerfData) -> None:
        data.comm(0, PID, self.path.name)
        data.mmap(0, PID, self.bias + self.start, self.size, str(self.path), self.offset,
                  build_id=self.build_id)

    def record(self, *stacks: Sequence[int], weights: Sequence[int] = ()) -> Path:
        """A recording beside the binary's folder. Stacks start at the leaf, and weigh 1."""
        data = PerfData()
        self.map_into(data)
        for index, stack in enumerate(stacks):
            data.sample(1000 * (index + 1), PID, [self.bias + address for address in stack],
                        weights[index] if weights else 1)
        output = self.path.parent.with_suffix(".data")
        output.write_bytes(data.file())
        return output


def compile_into(
    folder: Path, *flags: object, source: Path = KILN, compiler: str = "gcc"
) -> Binary:
    """Builds a copy of `source` in `folder`, optimised and with debug information."""
    folder.mkdir(exist_ok=True)
    shutil.copy(source, folder)
    tool(compiler, "-O2", "-g", "-Wl,--build-id", source.name, *flags, "-o", source.stem,
         cwd=folder)
    return Binary(folder / source.stem)


def section_span(path: Path, name: str) -> tuple[int, int]:
    """The offset and size of a section in its file."""
    found = re.search(rf" {re.escape(name)} +\w+ +\w+ (\w+) (\w+)", tool("readelf", "-SW", path))
    assert found
    return int(found[1], 16), int(found[2], 16)


def jitdump(
    start: int, name: str, code: bytes, lines: Sequence[tuple[int, str, int]], padding: int = 0
) -> bytes:
    """A jitdump of one function. A line is its offset in the code, its file and its number."""
    def record(kind: int, body: bytes) -> bytes:
        return struct.pack("<IIQ", kind, 16 + len(body), 0) + body

    entries = b"".join(struct.pack("<QII", start + offset, line, 0) + file.encode() + b"\0"
                       for offset, file, line in lines)
    return (struct.pack("<IIIIIIQQ", 0x4A695444, 1, 40, 62, padding, PID, 0, 0)
            + record(2, struct.pack("<QQ", start, len(lines)) + entries + b"\0")
            + record(0, struct.pack("<IIQQQQ", PID, PID, start, start, len(code), 1)
                     + name.encode() + b"\0" + code))
