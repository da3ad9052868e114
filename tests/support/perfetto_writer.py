"""Writes Perfetto traces packet by packet, and system traces as protobuf or as ftrace text.

Run it to make the samples in tests/data again.
"""

from __future__ import annotations

import random
import struct
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MS = 1_000_000
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
CLEARS_STATE, NEEDS_STATE = 1, 2
STATE_BITS = {"R": 0, "S": 1, "D": 2, "X": 16, "I": 0x80, "R+": 0x100}


class Fixed64(int):
    """An integer that is written in eight bytes."""


def varint(value: int) -> bytes:
    value &= (1 << 64) - 1
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out + bytes([value]))


def packed(values: Iterable[int]) -> bytes:
    return b"".join(map(varint, values))


def encode(fields: dict[int, Any]) -> bytes:
    """A message from its fields by number. A dict nests, a list repeats and None is left out."""
    out = bytearray()
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, (Fixed64, float)):
                out += varint(number << 3 | 1)
                out += struct.pack("<d" if isinstance(value, float) else "<Q", value)
            elif isinstance(value, int):
                out += varint(number << 3) + varint(value)
            elif value is not None:
                data = encode(value) if isinstance(value, dict) else value
                data = data.encode() if isinstance(data, str) else data
                out += varint(number << 3 | 2) + varint(len(data)) + data
    return bytes(out)


def packet(fields: dict[int, Any], ts: int | None = None, sequence: int = 1) -> bytes:
    return encode({1: {8: ts, **fields, 10: sequence}})


def thread_track(uuid: int, pid: int, tid: int, name: str | None = None) -> bytes:
    return packet({60: {1: uuid, 4: {1: pid, 2: tid, 5: name}}})


def process_track(uuid: int, pid: int, name: str | None = None) -> bytes:
    return packet({60: {1: uuid, 3: {1: pid, 6: name}}})


def track_event(
    ts: int, kind: int, uuid: int, name: str | None = None, more: dict[int, Any] | None = None
) -> bytes:
    return packet({11: {9: kind, 11: uuid, 23: name, **(more or {})}}, ts)


@dataclass
class KernelEvent:
    ts: int
    cpu: int
    tid: int
    name: str
    text: str
    field: int
    body: dict[int, Any]
    in_interrupt: bool


class SystemTrace:
    """A machine's story, told in time order. Each event is written by whoever runs on its CPU."""

    def __init__(self) -> None:
        self.events: list[KernelEvent] = []
        self.names = {0: "swapper"}
        self.pids = {0: 0}
        self.processes: dict[int, str] = {}
        self.running: dict[int, int] = {}
        self.symbols: dict[str, int] = {}
        self.packets: list[bytes] = []

    def process(self, pid: int, name: str, threads: dict[int, str] | None = None) -> None:
        self.processes[pid] = name
        for tid, thread_name in {pid: name[-15:], **(threads or {})}.items():
            self.names[tid], self.pids[tid] = thread_name, pid

    def add(
        self,
        ts: int,
        cpu: int,
        name: str,
        text: str,
        field: int,
        body: dict[int, Any],
        in_interrupt: bool = False,
    ) -> None:
        tid = self.running.get(cpu, 0)
        self.events.append(KernelEvent(ts, cpu, tid, name, text, field, body, in_interrupt))

    def switch(self, ts: int, cpu: int, tid: int, state: str = "S") -> None:
        """`tid` takes the CPU, and whoever had it is left in `state`."""
        old = self.running.get(cpu, 0)
        state = state if old else "R"
        text = (
            f"prev_comm={self.names[old]} prev_pid={old} prev_prio=120 prev_state={state} ==> "
            f"next_comm={self.names[tid]} next_pid={tid} next_prio=120"
        )
        body = {1: self.names[old], 2: old, 4: STATE_BITS[state]}
        self.add(ts, cpu, "sched_switch", text, 4, {**body, 5: self.names[tid], 6: tid, 7: 120})
        self.running[cpu] = tid

    def wake(
        self, ts: int, cpu: int, tid: int, event: str = "sched_waking", in_interrupt: bool = False
    ) -> None:
        text = f"comm={self.names[tid]} pid={tid} prio=120 target_cpu=000"
        field = 20 if event == "sched_waking" else 17
        self.add(ts, cpu, event, text, field, {1: self.names[tid], 2: tid}, in_interrupt)

    def blocked(self, ts: int, cpu: int, tid: int, function: str, io_wait: int) -> None:
        iid = self.symbols.setdefault(function, len(self.symbols) + 1)
        text = f"pid={tid} iowait={io_wait} caller={function}+0x54/0x98"
        self.add(ts, cpu, "sched_blocked_reason", text, 18, {1: tid, 2: iid, 3: io_wait})

    def mark(self, ts: int, cpu: int, marker: str) -> None:
        """`{pid}` stands for the writer's process."""
        marker = marker.format(pid=self.pids[self.running.get(cpu, 0)])
        self.add(ts, cpu, "tracing_mark_write", marker, 3, {2: marker + "\n"})

    def begin(self, ts: int, cpu: int, name: str) -> None:
        self.mark(ts, cpu, "B|{pid}|" + name)

    def end(self, ts: int, cpu: int) -> None:
        self.mark(ts, cpu, "E|{pid}")

    def send(self, ts: int, cpu: int, call: int, pid: int, reply: int = 0, flags: int = 0) -> None:
        text = (
            f"transaction={call} dest_node=7 dest_proc={pid} dest_thread=0 reply={reply} "
            f"flags={flags:#x} code=0x3"
        )
        body = {1: call, 2: 7, 3: pid, 5: reply, 6: 3, 7: flags}
        self.add(ts, cpu, "binder_transaction", text, 50, body)

    def receive(self, ts: int, cpu: int, call: int) -> None:
        self.add(ts, cpu, "binder_transaction_received", f"transaction={call}", 51, {1: call})

    def frequency(self, ts: int, cpu: int, khz: int) -> None:
        self.add(ts, cpu, "cpu_frequency", f"state={khz} cpu_id={cpu}", 11, {1: khz, 2: cpu})

    def spawn(self, ts: int, cpu: int, tid: int, name: str, is_thread: bool) -> None:
        flags = 0x3D0F00 if is_thread else 0x1200011
        self.names[tid] = name
        self.pids[tid] = self.pids[self.running[cpu]] if is_thread else tid
        text = f"pid={tid} comm={name} clone_flags={flags:x} oom_score_adj=0"
        self.add(ts, cpu, "task_newtask", text, 235, {1: tid, 2: name, 3: flags})

    def free(self, ts: int, cpu: int, tid: int) -> None:
        text = f"comm={self.names[tid]} pid={tid} prio=120"
        self.add(ts, cpu, "sched_process_free", text, 240, {2: tid})

    def frame(
        self, pid: int, token: int, expected: range, actual: range, jank: int = 1,
        layer: str = "MainActivity#0",
    ) -> None:
        for kind, span in (3, expected), (4, actual):
            cookie = len(self.packets) + 1
            start = {1: cookie, 2: token, 3: token + 1, 4: pid, 5: layer}
            outcome = {6: 1 if jank == 1 else 2, 9: jank} if kind == 4 else {}
            self.packets.append(packet({76: {kind: {**start, **outcome}}}, span.start))
            self.packets.append(packet({76: {5: {1: cookie}}}, span.stop))

    def _compact(self, events: list[KernelEvent]) -> dict[int, Any]:
        names = sorted(set(self.names.values()))
        switches = [event for event in events if event.field == 4]
        wakings = [event for event in events if event.field == 20]

        def steps(some: list[KernelEvent]) -> bytes:
            times = [event.ts for event in some]
            return packed(now - then for now, then in zip(times, [0, *times]))

        return {
            5: names,
            1: steps(switches),
            2: packed(event.body[4] for event in switches),
            3: packed(event.body[6] for event in switches),
            4: packed(event.body[7] for event in switches),
            6: packed(names.index(event.body[5]) for event in switches),
            7: steps(wakings),
            8: packed(event.body[2] for event in wakings),
            11: packed(names.index(event.body[1]) for event in wakings),
            12: packed(8 * event.in_interrupt for event in wakings),
        }

    def _bundle(self, cpu: int, events: list[KernelEvent], compact: bool) -> bytes:
        listed = [
            {1: event.ts, 2: event.tid, 5: 8 * event.in_interrupt or None, event.field: event.body}
            for event in events
            if not compact or event.field not in (4, 20)
        ]
        return packet({1: {2: listed, 4: self._compact(events) if compact else None, 1: cpu}})

    def proto(self, compact: bool = False, bundle_size: int = 500) -> bytes:
        """One CPU's bundles follow another's, so that the file is far from time order."""
        tree = {
            1: [{1: pid, 2: 1, 3: name, 5: 1000} for pid, name in self.processes.items()],
            2: [{1: tid, 3: pid} for tid, pid in self.pids.items() if tid != pid],
        }
        symbols = [{1: iid, 2: name} for name, iid in self.symbols.items()]
        out = [packet({45: {1: {1: "Linux", 3: "6.1.0"}}, 12: {26: symbols}})]
        for cpu in sorted({event.cpu for event in self.events}):
            events = [event for event in self.events if event.cpu == cpu]
            for at in range(0, len(events), bundle_size):
                out.append(self._bundle(cpu, events[at:at + bundle_size], compact))
        return b"".join([*out, *self.packets, packet({2: tree})])

    def text(self) -> str:
        lines = ["# tracer: nop", "#"]
        for event in self.events:
            task = self.names[event.tid] if event.tid else "<idle>"
            pid = f"{self.pids[event.tid]:5}" if event.tid else "-----"
            flags = "d.h3" if event.in_interrupt else "d..3"
            time = f"{event.ts // 10**9}.{event.ts % 10**9:09}"
            lines.append(
                f"{task:>16}-{event.tid:<5} ({pid}) [{event.cpu:03}] {flags} {time}: "
                f"{event.name}: {event.text}"
            )
        return "\n".join(lines) + "\n"


def at(milliseconds: float) -> int:
    """A time in the story of `app_start`."""
    return 12_000 * MS + round(milliseconds * MS)


def app_start(waking: str = "sched_waking") -> SystemTrace:
    """com.shop starts on two CPUs. Its activityStart takes 30 ms: it is preempted for 4 ms, makes a
    Binder call whose server waits for the disk, and then waits 2.7 ms for a CPU."""
    app, render, server, worker, flinger = 4211, 4230, 830, 25, 500
    trace = SystemTrace()
    trace.process(app, "com.shop", {render: "RenderThread"})
    trace.process(812, "system_server", {server: "binder:812_3"})
    trace.process(worker, "kworker/0:1")
    trace.process(flinger, "surfaceflinger")

    trace.frequency(at(0), 0, 1_200_000)
    trace.switch(at(0), 0, app)
    trace.switch(at(0.1), 1, server)
    trace.switch(at(0.5), 1, 0)
    trace.begin(at(1), 0, "activityStart")
    trace.begin(at(2), 0, "inflate")
    trace.wake(at(5.9), 0, worker, waking, in_interrupt=True)
    trace.switch(at(6), 0, worker, "R+")
    trace.frequency(at(8), 0, 2_400_000)
    trace.switch(at(10), 0, app, "I")
    trace.end(at(14), 0)

    trace.send(at(15), 0, 71, 812)
    trace.wake(at(15.1), 0, server, waking)
    trace.switch(at(15.2), 0, 0)
    trace.switch(at(15.5), 1, server)
    trace.receive(at(15.6), 1, 71)
    trace.begin(at(15.8), 1, "getPackageInfo")
    trace.switch(at(17), 1, 0, "D")
    trace.wake(at(21), 1, server, waking, in_interrupt=True)
    trace.blocked(at(21.01), 1, server, "folio_wait_bit", io_wait=1)
    trace.switch(at(21.1), 1, server)
    trace.wake(at(21.9), 0, flinger, waking, in_interrupt=True)
    trace.switch(at(22), 0, flinger)
    trace.begin(at(22.1), 0, "composite")
    trace.end(at(23), 1)
    trace.send(at(23.2), 1, 72, app, reply=1)
    trace.wake(at(23.3), 1, app, waking)
    trace.switch(at(23.4), 1, 0)
    trace.end(at(25.9), 0)
    trace.switch(at(26), 0, app)
    trace.receive(at(26.1), 0, 72)
    trace.begin(at(27), 0, "onResume")
    trace.end(at(30), 0)
    trace.end(at(31), 0)

    trace.begin(at(33), 0, "Choreographer#doFrame 101")
    trace.mark(at(33.5), 0, "C|{pid}|visible items|12")
    trace.begin(at(36), 0, "postAndWait")
    trace.wake(at(36.1), 0, render, waking)
    trace.switch(at(36.2), 0, 0)
    trace.switch(at(36.3), 1, render)
    trace.begin(at(36.4), 1, "DrawFrame")
    trace.wake(at(42), 1, app, waking)
    trace.switch(at(42.1), 0, app)
    trace.end(at(42.2), 0)
    trace.end(at(43), 0)
    trace.mark(at(43.5), 0, "C|{pid}|visible items|20")
    trace.switch(at(44), 0, 0)
    trace.end(at(47), 1)
    trace.switch(at(48), 1, 0)
    trace.frame(app, 101, range(at(33), at(44)), range(at(33), at(47)), jank=64)
    return trace


def random_machine(seed: int, steps: int, cpus: int = 3) -> tuple[SystemTrace, Counter[Any]]:
    """Threads that run, wake each other and trace at random, and the time that they spent in all
    their finished states, by tid and letters."""
    chance = random.Random(seed)
    trace = SystemTrace()
    tids = range(100, 108)
    trace.process(100, "app", {tid: f"pool {tid}" for tid in tids[1:]})
    states: dict[int, tuple[str, int]] = {}
    depths: Counter[int] = Counter()
    totals: Counter[Any] = Counter()

    def change(tid: int, state: str) -> None:
        if tid in states:
            totals[tid, states[tid][0]] += now - states[tid][1]
        if tid:
            states[tid] = state, now

    now = 1000
    for cpu in range(cpus):
        trace.switch(now, cpu, 0)
    for _ in range(steps):
        now += chance.randint(1, 5000)
        cpu, tid = chance.randrange(cpus), chance.choice(tids)
        runner, state = trace.running[cpu], states.get(tid, ("S", 0))[0]
        if runner and chance.random() < 0.4:
            opens = depths[runner] <= chance.randrange(5)
            depths[runner] += 1 if opens else -1
            trace.mark(now, cpu, f"B|{{pid}}|job{chance.randrange(6)}x" if opens else "E")
        elif state in ("S", "D"):
            trace.wake(now, cpu, tid, in_interrupt=chance.random() < 0.2)
            change(tid, "R")
        elif runner or state != "Running":
            left, tid = chance.choice(["S", "S", "D", "R+"]), 0 if state == "Running" else tid
            trace.switch(now, cpu, tid, left)
            change(runner, left)
            change(tid, "Running")
    return trace, totals


def sdk_sample() -> bytes:
    """What the SDK writes: interning, an incremental clock, annotations, a flow and a counter."""
    clocks = [{1: 6, 2: 5000}, {1: 64, 2: 5, 3: 1, 4: 1000}]
    names = [{1: 1, 2: "Request"}, {1: 2, 2: "Query"}]
    plan = {10: "plan", 11: [{10: "keys", 12: [{4: 7}, {4: 9}]}]}
    events: list[tuple[int, dict[int, Any]]] = [
        (1, {9: BEGIN, 10: 1, 3: 1, 33: {2: "server.c", 4: 40}, 47: Fixed64(9)}),
        (2, {9: BEGIN, 10: 2, 4: plan}),
        (5, {9: END}),
        (1, {9: COUNTER, 11: 3, 30: 42}),
        (1, {9: END}),
        (2, {9: INSTANT, 23: "Done", 48: Fixed64(9)}),
    ]
    start = {13: CLEARS_STATE, 6: {1: clocks}, 59: {58: 64, 11: {11: 2}}}
    return b"".join(
        [
            process_track(1, 70, "server"),
            thread_track(2, 70, 71, "worker"),
            packet({60: {1: 3, 5: 1, 2: "queue", 8: {3: 2}}}),
            packet({**start, 12: {1: {1: 1, 2: "net"}, 2: names}}, sequence=2),
            *(packet({11: event, 13: NEEDS_STATE}, step, sequence=2) for step, event in events),
        ]
    )


if __name__ == "__main__":
    data = Path(__file__).resolve().parent.parent / "data"
    (data / "android.pftrace").write_bytes(app_start().proto())
    (data / "android.systrace").write_text(app_start().text())
    (data / "sdk.pftrace").write_bytes(sdk_sample())
