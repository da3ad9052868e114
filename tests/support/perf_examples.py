"""Writes the recordings in tests/data that are in perf's and simpleperf's formats."""

from __future__ import annotations

import struct
from pathlib import Path

import perf_data as perf
from perf_data import Event, PerfData, message

APP, LIB, DEX, JIT, KERNEL = 0x400000, 0x7F0000000000, 0x30000, 0x40000, 0xFFFFFFFF81000000
PID, WORKER, CHILD = 42, 43, 44
TICK = 1_000_000
FIELDS = perf.USUAL | perf.IDENTIFIER | perf.CPU


def server() -> PerfData:
    """Two threads that take turns on one CPU, and a child. Its binaries do not exist."""
    data = PerfData([Event(fields=FIELDS),
                     Event("sched:sched_switch", 2, 301, FIELDS | perf.RAW, 1),
                     Event("sched:sched_waking", 2, 302, FIELDS | perf.RAW, 1)])
    data.tracepoints({301: ("sched_switch", [("prev_state", 0, 8), ("next_pid", 8, 4)]),
                      302: ("sched_waking", [("pid", 0, 4)])})
    data.comm(0, PID, "server")
    data.mmap(0, -1, KERNEL, 0x1000000, "[kernel.kallsyms]_text", KERNEL)
    data.mmap(0, PID, APP, 0x10000, "/opt/example/server", build_id=bytes(range(20)))
    data.mmap(0, PID, LIB, 0x10000, "/opt/example/libqueue.so")
    data.fork(TICK, PID, PID, tid=WORKER)
    data.comm(TICK, PID, "worker", tid=WORKER)
    for turn in range(1, 5):
        now = 4 * turn * TICK
        own, other = (PID, WORKER) if turn % 2 else (WORKER, PID)
        data.sample(now + TICK, PID, [LIB + turn, APP + 32], TICK, tid=own)
        data.sample(now + 2 * TICK, PID, [APP + 16], TICK, tid=own, kernel=[KERNEL + 8])
        data.sample(now + 3 * TICK, PID, [LIB], 1, tid=own, event=2, raw=data.pack("i", other))
        data.sample(now + 4 * TICK, PID, [LIB, APP + 32], 1, tid=own, event=1,
                    raw=data.pack("qi", 1, other))
    data.add(68, b"")
    data.fork(21 * TICK, PID, CHILD)
    data.sample(22 * TICK, CHILD, [APP + 48], TICK, cpu=1)
    data.exit(23 * TICK, CHILD)
    return data


def android_app() -> PerfData:
    """simpleperf with --trace-offcpu, of interpreted, compiled and native code."""
    data = PerfData([Event(fields=FIELDS), Event("", 2, 91, FIELDS, 1)], named=False)
    data.features[6] = data.string("aarch64")
    data.features[129] = (b"event_type_info\0cpu-clock,1,0\nsched:sched_switch,2,91\0"
                          b"trace_offcpu\0true\0")
    art, dex, cache = "/apex/lib64/libart.so", "/data/app/base.vdex", "/data/p_jit_app_cache:0-99"
    data.comm(0, PID, "com.example.app")
    data.mmap(0, PID, LIB, 0x1000, art)
    data.mmap(0, PID, DEX, 0x1000, dex)
    data.mmap(0, PID, JIT, 0x1000, cache, protection=0x4005)
    data.embed(art, 2, [(0, 8, "Interpret"), (8, 8, "art_jni_trampoline"), (16, 8, "_Z4Waiti")])
    data.embed(dex, 3, [(0, 8, "App.main"), (8, 8, "App.draw")])
    data.embed(cache, 2, [(JIT, 8, "App.sort")])
    symbols = f"{KERNEL:x} T schedule\n".encode()
    data.add(32769, data.pack("I", len(symbols)) + symbols)
    data.mmap(0, -1, 0, 2**64 - 1, "[kernel.kallsyms]")
    for now in range(TICK, 24 * TICK, 8 * TICK):
        data.sample(now, PID, [JIT, LIB, DEX], TICK)
        data.sample(now + TICK, PID, [LIB, DEX + 8, LIB, DEX], TICK)
        data.sample(now + 2 * TICK, PID, [LIB + 16, LIB + 8, DEX], 1, event=1, kernel=[KERNEL])
        data.switch(now + 2 * TICK + 1, PID, perf.OUT)
        data.switch(now + 7 * TICK, PID)
    return data


def protobuf_report() -> bytes:
    """`simpleperf report-sample --protobuf`: a sample, a wait, and losses, out of order."""
    def sample(time: int, event: int, *symbols: int) -> tuple[int, bytes]:
        frames = ((3, message((1, 64), (2, 5), (3, symbol))) for symbol in symbols)
        return 1, message((1, time), (2, PID), *frames, (4, 250), (5, event))

    records = [
        (5, message((1, "cpu-clock"), (1, "sched:sched_switch"), (6, 1))),
        (6, message((1, 1), (2, 2900), (3, PID))), sample(2000, 1, 1, 0), sample(1000, 0, -1, 0),
        (2, message((1, 2), (2, 9))),
        (3, message((1, 5), (2, "/system/lib64/libx.so"), (3, "main"), (3, "wait"))),
        (4, message((1, PID), (2, PID), (3, "app"))),
    ]
    return b"SIMPLEPERF\1\0" + b"".join(
        struct.pack("<I", len(record)) + record for record in [*map(message, records), b""])


def compressed_pipe() -> bytes:
    data = server()
    data.compress(piece=1000)
    return data.pipe()


if __name__ == "__main__":
    folder = Path(__file__).resolve().parent.parent / "data"
    (folder / "server.data").write_bytes(server().file())
    (folder / "server-pipe.data").write_bytes(compressed_pipe())
    (folder / "app.simpleperf.data").write_bytes(android_app().file())
    (folder / "app.simpleperf.trace").write_bytes(protobuf_report())
