"""Writes trace.dat files as trace-cmd does, for a kernel that is made up here."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

PAGE = 4096
COMMON = [("unsigned short common_type", "H"), ("unsigned char common_flags", "B"),
          ("unsigned char common_preempt_count", "B"), ("int common_pid", "i")]
WAKE = [("char comm[16]", "16s"), ("pid_t pid", "i"), ("int prio", "i"), ("int target_cpu", "i")]
CALL = [("unsigned long func", "L"), ("int depth", "i")]

# Text of the code "*" lies behind the fields, and of "0s" fills the event.
EVENTS = {
    "print": [("unsigned long ip", "L"), ("char buf[]", "0s")],
    "funcgraph_entry": CALL,
    "funcgraph_exit": CALL,
    "sched_switch": [("char prev_comm[16]", "16s"), ("pid_t prev_pid", "i"), ("int prev_prio", "i"),
                     ("long prev_state", "l"), ("char next_comm[16]", "16s"),
                     ("pid_t next_pid", "i"), ("int next_prio", "i")],
    "sched_waking": WAKE,
    "cpu_idle": [("u32 state", "I"), ("u32 cpu_id", "I")],
    "irq_handler_entry": [("int irq", "i"), ("__data_loc char[] name", "*")],
    "irq_handler_exit": [("int irq", "i"), ("int ret", "i")],
}
OWN_EVENTS = 3  # the first ones are ftrace's


def state_printing(letters: str, preempted: str) -> str:
    flags = ", ".join(f'{{ 0x{1 << bit:04x}, "{letter}" }}' for bit, letter in enumerate(letters))
    mask = (1 << len(letters)) - 1
    return (f'REC->prev_state & {mask} ? __print_flags(REC->prev_state & {mask}, "|", {flags})'
            f' : "R", REC->prev_state & {preempted} ? "+" : ""')


# Nanoseconds, the name, the tid, and the values of the fields.
Event = tuple[int, str, int, Sequence[int | str]]


@dataclass
class TraceDat:
    order: str = "<"
    long_size: int = 8
    states: str = state_printing("SDTtXZPI", "((0x0040 + 1) << 2 & 0x100)")
    symbols: str = ""
    names: str = ""
    options: list[tuple[int, bytes]] = field(default_factory=list)
    lost: int = 0  # before each CPU's first page

    def pack(self, codes: str, *values: object) -> bytes:
        if self.long_size == 8:
            codes = codes.replace("l", "q").replace("L", "Q")
        return struct.pack(self.order + codes.replace("*", "I"), *values)

    def size_of(self, code: str) -> int:
        return len(self.pack(code, b"" if code.endswith("s") else 0))

    def block(self, code: str, content: str | bytes) -> bytes:
        data = content.encode() if isinstance(content, str) else content
        return self.pack(code, len(data)) + data

    def describe(self, fields: list[tuple[str, str]]) -> list[str]:
        lines, offset = [], 0
        for declaration, code in fields:
            size = self.size_of(code)
            lines.append(f"\tfield:{declaration};\toffset:{offset};\tsize:{size};"
                         f"\tsigned:{int(code in 'il')};\n")
            offset += size
        return lines

    def printing(self, name: str) -> str:
        keys, values = [], []
        for declaration, code in EVENTS[name]:
            key = declaration.split()[-1].split("[")[0]
            is_state = key == "prev_state"
            keys.append(f"{key}=" + ("%s%s" if is_state else "%s" if code[-1] in "s*" else "%d"))
            values.append(self.states if is_state
                          else f"__get_str({key})" if code == "*" else f"REC->{key}")
        text = " ".join(keys).replace(" next_comm", " ==> next_comm")
        return f'"{text}", {", ".join(values)}'

    def formats(self, names: list[str]) -> bytes:
        out = self.pack("I", len(names))
        for name in names:
            lines = self.describe(COMMON + EVENTS[name])
            out += self.block("Q", f"name: {name}\nID: {list(EVENTS).index(name) + 1}\nformat:\n"
                              f"{''.join(lines[:4])}\n{''.join(lines[4:])}\n"
                              f"print fmt: {self.printing(name)}\n")
        return out

    def parts(self) -> list[bytes]:
        stamp, commit, data = self.describe([(" u64 timestamp", "Q"), (" local_t commit", "l"),
                                             (" char data", f"{PAGE - 8 - self.long_size}s")])
        names = list(EVENTS)
        return [
            b"header_page\0" + self.block("Q", stamp + commit + data)
            + b"header_event\0" + self.block("Q", "\n"),
            self.formats(names[:OWN_EVENTS]),
            self.pack("I", 1) + b"sched\0" + self.formats(names[OWN_EVENTS:]),
            self.block("I", self.symbols), self.block("I", ""), self.block("Q", self.names),
        ]

    def payload(self, name: str, tid: int, values: Sequence[int | str]) -> bytes:
        out, tail = self.pack("HBBi", list(EVENTS).index(name) + 1, 0, 0, tid), b""
        for (_, code), value in zip(EVENTS[name], values):
            if code in ("*", "0s"):
                tail = f"{value}\0".encode()
                out += self.pack("I", len(tail) << 16 | len(out) + 4) if code == "*" else b""
            else:
                out += self.pack(code, value.encode() if isinstance(value, str) else value)
        return out + tail + bytes(-len(out + tail) % 4)

    def word(self, kind: int, delta: int) -> bytes:
        return self.pack("I", delta << 5 | kind if self.order == "<" else kind << 27 | delta)

    def entry(self, delta: int, payload: bytes) -> bytes:
        if delta >> 27:
            more = self.word(30, delta % (1 << 27)) + self.pack("I", delta >> 27)
            return more + self.entry(0, payload)
        if len(payload) > 28 * 4:
            return self.word(0, delta) + self.pack("I", len(payload) + 4) + payload
        return self.word(len(payload) // 4, delta) + payload

    def page(self, time: int, entries: bytes, lost: int) -> bytes:
        commit = len(entries) | (3 << 30 if lost else 0)
        return (self.pack("QL", time, commit) + entries + self.pack("L", lost)).ljust(PAGE, b"\0")

    def pages(self, events: Iterable[Event]) -> Iterator[bytes]:
        entries, start, last, lost = b"", 0, 0, self.lost
        for time, name, tid, values in events:
            payload = self.payload(name, tid, values)
            if len(entries) + len(payload) > PAGE - 40:
                yield self.page(start, entries, lost)
                entries, lost = b"", 0
            if not entries:
                start = last = time
            entries += self.entry(time - last, payload)
            last = time
        if entries:
            yield self.page(start, entries, lost)

    def start(self, version: int) -> bytes:
        return (b"\x17\x08\x44tracing%d\0" % version
                + self.pack("BBI", self.order == ">", self.long_size, PAGE))

    def option_list(self, options: list[tuple[int, bytes]]) -> bytes:
        return b"".join(self.pack("H", key) + self.block("I", value) for key, value in options)

    def version_6(self, cpus: Sequence[Iterable[Event]]) -> bytes:
        data = [b"".join(self.pages(events)) for events in cpus]
        out = (self.start(6) + b"".join(self.parts()) + self.pack("I", len(cpus)) + b"options  \0"
               + self.option_list(self.options) + b"\0\0flyrecord\0")
        offset = first = -(-(len(out) + 16 * len(cpus)) // PAGE) * PAGE
        for pages in data:
            out += self.pack("QQ", offset, len(pages))
            offset += len(pages)
        return b"".join([out.ljust(first, b"\0"), *data])

    def version_7(self, cpus: Sequence[Iterable[Event]], packed: bool = False) -> bytes:
        def squeeze(data: bytes) -> bytes:
            small = zlib.compress(data)
            return self.pack("II", len(small), len(data)) + small if packed else data

        def section(key: int, content: bytes, flags: int) -> bytes:
            return self.pack("HHI", key, flags, 0) + self.block("Q", content)

        head = self.start(7) + (b"zlib\0001.2\0" if packed else b"none\0\0")
        body, options = b"", [*self.options, (8, self.pack("I", len(cpus)))]
        for key, part in enumerate(self.parts(), 16):
            options.append((key, self.pack("Q", len(head) + 8 + len(body))))
            body += section(key, squeeze(part), packed)
        start, data, table = len(head) + 8 + len(body), b"", b""
        for cpu, events in enumerate(cpus):
            pages = [squeeze(page) for page in self.pages(events)]
            data += bytes(-(start + 16 + len(data)) % PAGE)
            table += self.pack("IQQ", cpu, start + 16 + len(data), sum(map(len, pages)))
            data += (self.pack("I", len(pages)) if packed else b"") + b"".join(pages)
        body += section(3, data, packed)
        buffer = self.pack("Q", start) + b"\0local\0" + self.pack("II", PAGE, len(cpus)) + table
        last = section(0, self.option_list([*options, (3, buffer), (0, bytes(8))]), 0)
        return head + self.pack("Q", len(head) + 8 + len(body)) + body + last


def switch(time: int, old: int, state: int, new: int) -> Event:
    def name(tid: int) -> str:
        return f"worker{tid % 3}" if tid else "swapper"

    return time, "sched_switch", old, (name(old), old, 120, state, name(new), new, 120)


def busy_cpu(cpu: int, runs: int) -> Iterator[Event]:
    """Eight threads take turns. Each is woken, runs for 700 ns, and sleeps."""
    for run in range(runs):
        time, tid = 10**9 + run * 1000 + cpu, 100 + cpu * 8 + run % 8
        yield time, "sched_waking", 0, (f"worker{tid % 3}", tid, 120, cpu)
        yield switch(time + 100, 0, 0, tid)
        yield switch(time + 800, tid, 1, 0)
