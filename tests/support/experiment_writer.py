"""Writes gprofng experiments. Run it with a directory to write tests/data/tool.er."""

from __future__ import annotations

import struct
import sys
from collections.abc import Sequence
from pathlib import Path

START = 100_000_000_000
BASE = 0x400000
FUNCTIONS = ["main", "parse", "emit", "lock"]
COMMON = [("LWPID", "q"), ("CPUID", "i"), ("TSTAMP", "q"), ("FRINFO", "Q")]
KINDS = {
    "profile": (8, [("MSTATE", "i"), ("NTICK", "i")]),
    "hwcounter": (3, [("HWCTAG", "i"), ("HWCINT", "Q")]),
    "synctrace": (2, [("SRQST", "q")]),
    "heaptrace": (5, [("HTYPE", "i"), ("HSIZE", "Q"), ("HVADDR", "Q"), ("HOVADDR", "Q")]),
}


class Experiment:
    """One process image of /bin/tool, whose functions are archived as a symbol table."""

    def __init__(self, pid: int = 50, big_endian: bool = False, states: int = 1) -> None:
        self.pid, self.states = pid, states
        self.order = ">" if big_endian else "<"
        self.word = "I" if big_endian else "Q"
        self.files: dict[str, bytearray] = {"data.frameinfo": bytearray()}
        self.uids: dict[tuple[int, ...], int] = {}
        self.exited = True

    def packet(self, file: str, kind: int, body: bytes) -> None:
        header = struct.pack(self.order + "HH", 4 + len(body), kind)
        self.files.setdefault(file, bytearray()).extend(header + body)

    def stack(self, addresses: tuple[int, ...]) -> int:
        """From the root. Each piece has one address, and a link to its caller's piece."""
        if addresses and addresses not in self.uids:
            link = self.stack(addresses[:-1])
            uid = self.uids[addresses] = 2 * len(self.uids) + 2
            piece = struct.pack(self.order + "Q" + self.word, uid, addresses[-1])
            part = struct.pack(self.order + "II", 16 + len(piece), 0x80000001)
            frame = struct.pack(self.order + "IQ", 16, uid + 1)
            self.packet("data.frameinfo", 11, frame + part + piece + struct.pack("<Q", link))
        return self.uids.get(addresses, 0)

    def event(self, kind: str, ms: int, stack: Sequence[str], *values: int) -> None:
        uid = self.stack(tuple(BASE + 0x100 * FUNCTIONS.index(name) + 8 for name in stack)) + 1
        layout = self.order + "".join(code for _, code in COMMON + KINDS[kind][1])
        body = struct.pack(layout, self.pid, 0, START + ms * 1_000_000, uid, *values)
        self.packet(kind, KINDS[kind][0], body)

    def describe(self, kind: str) -> str:
        settings = f'ptimer="10000" numstates="{self.states}" hwcname="insts" tag="0"'
        lines = [f'<profile name="{kind}" {settings}>', f'<profpckt kind="{KINDS[kind][0]}">']
        offset = 4
        for name, code in COMMON + KINDS[kind][1]:
            size = struct.calcsize(code)
            lines.append(f'<field name="{name}" offset="{offset}" type="INT{8 * size}"/>')
            offset += size
        return "\n".join(lines + ["</profpckt>", "</profile>"])

    def write(self, directory: Path, block: int = 16384) -> Path:
        (directory / "archives").mkdir(parents=True)
        arch, bits = ("sun4v", 32) if self.order == ">" else ("x86_64", 64)
        log = [
            '<experiment version="12.4">\n</experiment>',
            f'<system hostname="box" arch="{arch}"/>',
            f'<process pid="{self.pid}" wsize="{bits}">/bin/tool <in && more</process>',
            *(self.describe(kind) for kind in KINDS if kind in self.files),
            '<event kind="run" tstamp="100.000000000"/>',
            '<event kind="exit" tstamp="1.000000000"/>' if self.exited else "",
        ]
        (directory / "log.xml").write_text("\n".join(log) + "\n\0\0\0\n")
        (directory / "map.xml").write_text(
            f'<event kind="map" object="segment" tstamp="0.5" vaddr="{BASE:#x}" size="4096" '
            'foffset="+0x0" modes="0x005" name="/bin/tool"/>\n'
        )
        table = struct.pack(self.order + "HH", 0x100, 4)
        for i, name in enumerate(FUNCTIONS):
            table += struct.pack(self.order + "HHIII8s", 0x500, 24, 256 * i, 256, 0, name.encode())
        (directory / "archives/tool.00000000000").write_bytes(table)
        for name, data in self.files.items():
            padded = data + bytes(-len(data) % block)
            (directory / name.replace("hwcounter", "hwcounters")).write_bytes(padded)
        return directory


def tool(pid: int = 50, big_endian: bool = False) -> Experiment:
    """70 ms of CPU time and 30 ms of waiting, on a system that records microstates."""
    experiment = Experiment(pid, big_endian, states=10)
    for ms, leaf, state, ticks in [(60, "emit", 1, 2), (10, "parse", 0, 5), (90, "lock", 6, 3)]:
        experiment.event("profile", ms, ["main", leaf], state, ticks)
    return experiment


if __name__ == "__main__":
    tool().write(Path(sys.argv[1]))
