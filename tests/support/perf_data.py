"""Writes perf.data files, as Linux perf and simpleperf do, for tests of the reader."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field

(IP, TID, TIME, ADDR, READ, CHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCHES, REGS, STACK, WEIGHT,
 DATA_SRC, IDENTIFIER) = (1 << bit for bit in range(17))
USUAL = IP | TID | TIME | PERIOD | CHAIN
EVERY_FIELD = (1 << 17) - 1
KERNEL, USER = 1, 2
IN_KERNEL, IN_USER = 2**64 - 128, 2**64 - 512
EXCLUDE_KERNEL, FREQUENCY, SAMPLE_ID_ALL = 1 << 5, 1 << 10, 1 << 18
READ_TIMES, READ_ID, READ_GROUP, READ_LOST = 3, 4, 8, 16
BRANCH_CALL_STACK, BRANCH_INDEX, BRANCH_COUNTERS = 1 << 11, 1 << 17, 1 << 19
OUT, PREEMPTED = 0x2000, 0x4000


def padded(text: str | bytes) -> bytes:
    data = text.encode() if isinstance(text, str) else text
    return data + bytes(8 - len(data) % 8)


def varint(value: int) -> bytes:
    value %= 2**64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def message(*fields: tuple[int, int | str | bytes]) -> bytes:
    """A protobuf message of (number, value) pairs."""
    result = b""
    for number, value in fields:
        if isinstance(value, int):
            result += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            result += varint(number << 3 | 2) + varint(len(data)) + data
    return result


def stored_zstd(data: bytes) -> bytes:
    """A zstd frame of uncompressed blocks that, like perf's, never ends."""
    blocks = (data[start:start + 1000] for start in range(0, len(data), 1000))
    return b"\x28\xb5\x2f\xfd\x00\x50" + b"".join(
        (len(block) << 3).to_bytes(3, "little") + block for block in blocks)


@dataclass
class Event:
    name: str = "cpu-clock"
    type: int = 1
    config: int = 0
    fields: int = USUAL
    period: int = 1000
    options: int = SAMPLE_ID_ALL
    read_format: int = 0
    branch_type: int = 0
    registers: int = 0


@dataclass
class UserState:
    """What `--call-graph dwarf` copies. The registers are those of the event's mask, in order."""

    word_size: int
    registers: Sequence[int]
    memory: bytes


@dataclass
class PerfData:
    """Collects records. The event at index i has the id 100 + i."""

    events: list[Event] = field(default_factory=lambda: [Event()])
    order: str = "<"
    attr_size: int = 128
    named: bool = True
    records: list[bytes] = field(default_factory=list)
    features: dict[int, bytes] = field(default_factory=dict)

    def pack(self, layout: str, *values: int) -> bytes:
        return struct.pack(self.order + layout, *values)

    def words(self, *values: int) -> bytes:
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text: str) -> bytes:
        return self.pack("I", len(padded(text))) + padded(text)

    def framed(self, kind: int, body: bytes, misc: int = 0) -> bytes:
        size = 8 + len(body)
        return self.pack("IHH", kind, misc | size >> 16, size & 0xFFFF) + body

    def add(self, kind: int, body: bytes, misc: int = 0) -> None:
        self.records.append(self.framed(kind, body, misc))

    # Records

    def side(self, kind: int, body: bytes, misc: int, time: int, pid: int, tid: int,
             cpu: int = 0) -> None:
        parts = {TID: self.pack("ii", pid, tid), TIME: self.words(time), ID: self.words(100),
                 STREAM_ID: self.words(7), CPU: self.pack("II", cpu, 0),
                 IDENTIFIER: self.words(100)}
        first = self.events[0]
        if first.options & SAMPLE_ID_ALL:
            body += b"".join(part for bit, part in parts.items() if first.fields & bit)
        self.add(kind, body, misc)

    def comm(self, time: int, pid: int, name: str, tid: int | None = None) -> None:
        self.side(3, self.pack("ii", pid, tid or pid) + padded(name), 0, time, pid, tid or pid)

    def fork(self, time: int, parent: int, pid: int, tid: int | None = None) -> None:
        body = self.pack("iiiiQ", pid, parent, tid or pid, parent, time)
        self.side(7, body, 0, time, parent, parent)

    def exit(self, time: int, pid: int, tid: int | None = None) -> None:
        self.side(4, self.pack("iiiiQ", pid, 1, tid or pid, 1, time), 0, time, pid, tid or pid)

    def mmap(self, time: int, pid: int, start: int, size: int, path: str, offset: int = 0,
             protection: int = 5, build_id: bytes = b"") -> None:
        body = self.pack("iiQQQ", pid, pid, start, size, offset)
        if pid == -1:
            self.side(1, body + padded(path), KERNEL, time, pid, 0)
            return
        identity = bytes([len(build_id), 0, 0, 0]) + build_id.ljust(20, b"\0")
        body += identity + self.pack("II", protection, 2) + padded(path)
        self.side(10, body, USER | (0x4000 if build_id else 0), time, pid, pid)

    def switch(self, time: int, pid: int, misc: int = 0, cpu: int = 0) -> None:
        self.side(14, b"", misc, time, pid, pid, cpu)

    def counters(self, layout: int, values: Sequence[int]) -> bytes:
        times = self.words(11, 12) if layout & READ_TIMES else b""
        tails = [(self.words(100 + index) if layout & READ_ID else b"")
                 + (self.words(0) if layout & READ_LOST else b"") for index in range(len(values))]
        if not layout & READ_GROUP:
            return self.words(*values[:1]) + times + b"".join(tails[:1])
        return self.words(len(values)) + times + b"".join(
            self.words(value) + tail for value, tail in zip(values, tails))

    def branches(self, layout: int, jumps: Sequence[tuple[int, int]]) -> bytes:
        return (self.words(len(jumps)) + (self.words(3) if layout & BRANCH_INDEX else b"")
                + b"".join(self.words(source, target, 0) for source, target in jumps)
                + (bytes(8 * len(jumps)) if layout & BRANCH_COUNTERS else b""))

    def sample(self, time: int, pid: int, stack: Sequence[int], period: int = 1000, *,
               tid: int | None = None, event: int = 0, kernel: Sequence[int] = (), cpu: int = 0,
               counts: Sequence[int] = (0,), raw: bytes = b"",
               jumps: Sequence[tuple[int, int]] = (), user: UserState | None = None) -> None:
        """`kernel` and `stack` begin at the leaf."""
        kind = self.events[event]
        chain = ([IN_KERNEL, *kernel] if kernel else []) + ([IN_USER, *stack] if stack else [])
        raw += bytes(-(len(raw) + 4) % 8)
        parts = {
            IDENTIFIER: self.words(100 + event), IP: self.words([*kernel, *stack][0]),
            TID: self.pack("ii", pid, tid or pid), TIME: self.words(time), ADDR: self.words(0xDA7A),
            ID: self.words(100 + event), STREAM_ID: self.words(7), CPU: self.pack("II", cpu, 0),
            PERIOD: self.words(period), READ: self.counters(kind.read_format, counts),
            CHAIN: self.words(len(chain), *chain), RAW: self.pack("I", len(raw)) + raw,
            BRANCHES: self.branches(kind.branch_type, jumps),
            REGS: self.words(2, *range(bin(kind.registers).count("1"))),
            STACK: self.words(16, 1, 2, 8), WEIGHT: self.words(5), DATA_SRC: self.words(6),
        }
        if user:
            size = self.words(len(user.memory))
            parts[REGS] = self.words(user.word_size // 4, *user.registers)
            parts[STACK] = size + user.memory + size
        body = b"".join(part for bit, part in parts.items() if kind.fields & bit)
        self.add(9, body, KERNEL if kernel else USER)

    def compress(self, kind: int = 81, piece: int = 100) -> None:
        """Cuts the stream at arbitrary places, so that records span several pieces."""
        stream = stored_zstd(b"".join(self.records))
        self.records = []
        for start in range(0, len(stream), piece):
            part = stream[start:start + piece]
            self.add(kind, self.words(len(part)) + padded(part) if kind == 83 else part)
            self.add(68, b"")

    # Sections

    def tracepoints(self, formats: dict[int, tuple[str, Sequence[tuple[str, int, int]]]]) -> None:
        """By id: the name of a tracepoint of the scheduler, and each field's offset and size."""
        data = b"\x17\x08Dtracing0.6\0" + bytes([self.order == ">", 8]) + self.pack("I", 4096)
        data += b"header_page\0" + self.words(0) + b"header_event\0" + self.words(0)
        data += self.pack("II", 0, 1) + b"sched\0" + self.pack("I", len(formats))
        for number, (name, fields) in formats.items():
            text = f"name: {name}\nID: {number}\nformat:\n" + "".join(
                f"\tfield:int {label};\toffset:{offset};\tsize:{size};\tsigned:1;\n"
                for label, offset, size in fields)
            data += self.words(len(text)) + text.encode()
        self.features[1] = data

    def embed(self, path: str, kind: int, symbols: Sequence[tuple[int, int, str]],
              first: int = 0, offset: int | None = 0, feature: int = 132) -> None:
        """Adds one of simpleperf's symbol tables, in the old form (128) or the new one."""
        if feature == 132:
            entry = message((1, path), (2, kind), (3, first), *(
                (4, message((1, start), (2, size), (3, name))) for start, size, name in symbols),
                (7 if kind == 1 else 6, message((1, offset or 0))))
        else:
            entry = path.encode() + b"\0" + self.pack("IQI", kind, first, len(symbols)) + b"".join(
                self.pack("QI", start, size) + name.encode() + b"\0"
                for start, size, name in symbols)
            entry += b"" if offset is None else self.words(offset)
        self.features[feature] = (self.features.get(feature, b"") + self.pack("I", len(entry))
                                  + entry)

    # Containers

    def attr(self, event: Event) -> bytes:
        options = event.options.to_bytes(8, "little")
        if self.order == ">":
            options = bytes(int(f"{byte:08b}"[::-1], 2) for byte in options)
        data = self.pack("IIQQQQ", event.type, self.attr_size, event.config, event.period,
                         event.fields, event.read_format)
        data += options + bytes(24) + self.words(event.branch_type, event.registers)
        return data.ljust(self.attr_size, b"\0")[:self.attr_size]

    def sections(self) -> dict[int, bytes]:
        sections = {3: self.string("example"), 6: self.string("x86_64"), **self.features}
        if self.named:
            sections[12] = self.pack("II", len(self.events), self.attr_size) + b"".join(
                self.attr(event) + self.pack("I", 1) + self.string(event.name)
                + self.words(100 + index) for index, event in enumerate(self.events))
        return dict(sorted(sections.items()))

    def magic(self) -> bytes:
        return b"PERFILE2" if self.order == "<" else b"2ELIFREP"

    def file(self, killed: bool = False) -> bytes:
        ids = self.words(*range(100, 100 + len(self.events)))
        attrs = b"".join(self.attr(event) + self.words(104 + 8 * index, 8)
                         for index, event in enumerate(self.events))
        data, sections = b"".join(self.records), self.sections()
        start, mask = 104 + len(ids) + len(attrs), sum(1 << bit for bit in sections)
        result = self.magic() + self.words(
            104, self.attr_size + 16, 104 + len(ids), len(attrs), start, 0 if killed else len(data),
            0, 0, *(mask >> shift & 2**64 - 1 for shift in range(0, 256, 64))) + ids + attrs + data
        if killed:
            return result
        offset = len(result) + 16 * len(sections)
        for section in sections.values():
            result += self.words(offset, len(section))
            offset += len(section)
        return result + b"".join(sections.values())

    def pipe(self) -> bytes:
        result = self.magic() + self.words(16) + b"".join(
            self.framed(64, self.attr(event) + self.words(100 + index))
            for index, event in enumerate(self.events))
        for bit, section in self.sections().items():
            if bit == 1:
                section = padded(section)
                result += self.framed(66, self.pack("II", len(section), 0)) + section
            else:
                result += self.framed(80, self.words(bit) + section)
        return result + b"".join(self.records)
