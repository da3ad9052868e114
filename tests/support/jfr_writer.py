"""Writes chunks of Flight Recorder files. Run as a program, it writes tests/data/shop.jfr."""

from __future__ import annotations

import struct
import sys
from collections.abc import Sequence

START = 1_700_000_000 * 10**9
EVENT = "long:startTime long:duration *java.lang.Thread:eventThread *Stack:stackTrace"
TYPES = {
    "long": "", "boolean": "", "java.lang.String": "",
    "Symbol": "java.lang.String:string",
    "Class": "*Symbol:name",
    "Method": "*Class:type *Symbol:name *Symbol:descriptor",
    "Frame": "*Method:method long:lineNumber *Symbol:type",
    "Stack": "boolean:truncated Frame[]:frames",
    "java.lang.Thread": "long:osThreadId java.lang.String:javaName long:javaThreadId",
    "jdk.ExecutionSample": "long:startTime *java.lang.Thread:sampledThread *Stack:stackTrace",
    "jdk.JavaMonitorEnter": EVENT,
    "jdk.ObjectAllocationSample": EVENT + " long:weight",
    "jdk.ObjectAllocationInNewTLAB": EVENT + " long:allocationSize long:tlabSize",
    "jdk.GCPhasePause": EVENT + " *Symbol:name",
    "jdk.GCHeapSummary": "long:startTime long:heapUsed",
}
IDS = {name: number for number, name in enumerate(TYPES, 10)}


def packed(*numbers: int) -> bytes:
    out = bytearray()
    for number in numbers:
        number %= 1 << 64
        for _ in range(8):
            out.append(number & 0x7F | (0x80 if number > 0x7F else 0))
            number >>= 7
            if not number:
                break
        else:
            out.append(number)
    return bytes(out)


def string(text: str) -> bytes:
    return b"\3" + packed(len(text.encode())) + text.encode()


def record(type_id: int, body: bytes) -> bytes:
    size = 4 + len(packed(type_id)) + len(body)
    padded = bytes(size >> shift & 0x7F | (shift < 21) << 7 for shift in (0, 7, 14, 21))
    return padded + packed(type_id) + body


def metadata() -> bytes:
    strings: dict[str, int] = {}

    def element(tag: str, attributes: dict[str, str], children: Sequence[bytes] = ()) -> bytes:
        texts = [tag, *(text for pair in attributes.items() for text in pair)]
        words = [strings.setdefault(text, len(strings)) for text in texts]
        return packed(words[0], len(attributes), *words[1:], len(children)) + b"".join(children)

    def field(declared: str) -> bytes:
        kind, name = declared.split(":")
        return element("field", {"name": name, "class": str(IDS[kind.strip("*[]")]),
                                 "dimension": str(kind.count("[")),
                                 "constantPool": str("*" in kind).lower()})

    classes = [element("class", {"name": name, "id": str(IDS[name])},
                       [field(f) for f in fields.split()])
               for name, fields in TYPES.items()]
    root = element("root", {}, [element("metadata", {}, classes)])
    return record(0, packed(0, 0, 1, len(strings)) + b"".join(map(string, strings)) + root)


class Chunk:
    def __init__(self, rate: int = 10**9, start: int = START) -> None:
        self.rate, self.start = rate, start
        self.pools: dict[str, dict[bytes, int]] = {}
        self.events = b""

    def constant(self, kind: str, value: bytes) -> int:
        pool = self.pools.setdefault(kind, {})
        return pool.setdefault(value, len(pool) + 1)

    def symbol(self, text: str) -> int:
        return self.constant("Symbol", string(text))

    def thread(self, tid: int, name: str | bytes, java_id: int = 1) -> int:
        encoded = string(name) if isinstance(name, str) else name
        return self.constant("java.lang.Thread", packed(tid) + encoded + packed(java_id))

    def stack(self, *frames: str, truncated: bool = False) -> int:
        """From the leaf on, each like "shop/Cart add 12"."""
        body = bytes([truncated]) + packed(len(frames))
        for holder, name, line in map(str.split, frames):
            method = packed(self.constant("Class", packed(self.symbol(holder))), self.symbol(name),
                            self.symbol("()V"))
            body += packed(self.constant("Method", method), int(line), self.symbol("Interpreted"))
        return self.constant("Stack", body)

    def event(self, kind: str, *fields: int) -> None:
        self.events += record(IDS["jdk." + kind], packed(*fields))

    def checkpoint(self) -> bytes:
        return record(1, packed(0, 0, 0, 0, len(self.pools)) + b"".join(
            packed(IDS[kind], len(pool))
            + b"".join(packed(key) + value for value, key in pool.items())
            for kind, pool in self.pools.items()))

    def finish(self, unflushed: bytes | None = None) -> bytes:
        """With `unflushed`, it is as a JVM that is killed leaves it."""
        described = metadata()
        body = described + self.checkpoint() + self.events
        return struct.pack(">4sHH7Q4B", b"FLR\0", 2, 1, 68 + len(body), 68 + len(described), 68,
                           self.start, 10**9, 0, self.rate,
                           unflushed is not None, 0, 0, 1) + body + (unflushed or b"")


def shop(start: int = START) -> Chunk:
    chunk, ms = Chunk(start=start), 10**6
    main, clerk = chunk.thread(101, "main"), chunk.thread(102, "clerk", 2)
    vm = chunk.thread(103, "VM Thread", 0)
    total = chunk.stack("java/util/LinkedList indexOf 610", "shop/Cart total 12",
                        "shop/Shop main 30")
    pay = chunk.stack("shop/Shop$Till pay 21", "shop/Shop$$Lambda$14+0x0000000801001200/99 run -1",
                      "java/lang/Thread run 833")
    chunk.event("JavaMonitorEnter", 5 * ms, 30 * ms, clerk, pay)
    chunk.event("GCPhasePause", 50 * ms, 4 * ms, vm, 0, chunk.symbol("GC Pause"))
    chunk.event("GCHeapSummary", 54 * ms, 1 << 20)
    chunk.event("ObjectAllocationInNewTLAB", 40 * ms, 0, main, total, 24, 4096)
    for i in range(8):
        chunk.event("ExecutionSample", 20 * ms * i, *((main, total) if i % 4 else (clerk, pay)))
    return chunk


if __name__ == "__main__":
    sys.stdout.buffer.write(shop().finish() + shop(START + 10**9).finish())
