"""Phones on which apps start and draw, told one thread at a time.

Run it to make the sample in tests/data again.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from perfetto_writer import SystemTrace, at

APP, RENDER, LOADER, SYSTEM, SERVER, FLINGER = 4211, 4230, 4240, 812, 830, 500
ON_TIME, FLINGER_LATE, APP_LATE, STUFFED = 1, 16, 64, 128
REFRESH = 16
MONITOR = (
    "monitor contention with owner loader (17) at void com.shop.Cache.fill(int)(Cache.java:40) "
    "waiters=0 blocking from int com.shop.Cache.get()(Cache.java:12)"
)


class Phone:
    """Each thread has a CPU to itself, and a clock in milliseconds that its doings advance."""

    def __init__(self, app: str = "com.shop") -> None:
        self.trace = SystemTrace()
        self.trace.process(APP, app, {RENDER: "RenderThread", LOADER: "loader"})
        self.trace.process(SYSTEM, "system_server", {SERVER: "binder:812_3"})
        self.trace.process(FLINGER, "surfaceflinger")
        self.cpus: dict[int, int] = {}
        self.cpu = self.tid = self.calls = 0
        self.now = 0.0
        for tid in RENDER, LOADER:  # a thread is named when it runs
            with self.thread(tid, 0):
                pass

    @contextmanager
    def thread(self, tid: int, start: float) -> Iterator[None]:
        """Wakes the thread, which sleeps again afterwards."""
        before = self.cpu, self.tid, self.now
        self.cpu, self.tid, self.now = self.cpus.setdefault(tid, len(self.cpus)), tid, start
        self.trace.switch(at(start), self.cpu, tid)
        yield
        self.trace.switch(at(self.now), self.cpu, 0)
        self.cpu, self.tid, self.now = before

    @contextmanager
    def slice(self, name: str) -> Iterator[None]:
        self.trace.begin(at(self.now), self.cpu, name)
        yield
        self.trace.end(at(self.now), self.cpu)

    def work(self, name: str, length: float) -> None:
        with self.slice(name):
            self.now += length

    def rest(self, length: float, state: str = "S") -> None:
        self.trace.switch(at(self.now), self.cpu, 0, state)
        self.now += length
        self.trace.switch(at(self.now), self.cpu, self.tid)

    def mark(self, marker: str) -> None:
        self.trace.mark(at(self.now), self.cpu, marker)

    def call(self, method: str, length: float) -> None:
        """A Binder call to system_server."""
        self.calls += 2
        caller = self.trace.pids[self.tid]
        self.trace.send(at(self.now), self.cpu, self.calls, SYSTEM)
        with self.thread(SERVER, self.now + 0.01):
            self.trace.receive(at(self.now), self.cpu, self.calls)
            self.work(method, length - 0.02)
            self.trace.send(at(self.now), self.cpu, self.calls + 1, caller, reply=1)
        self.rest(length)
        self.trace.receive(at(self.now), self.cpu, self.calls + 1)

    def contend(self, length: float, name: str = MONITOR) -> None:
        with self.slice(name):
            with self.slice(f"Lock contention on a monitor lock (owner tid: {LOADER})"):
                self.rest(length)

    def launch(self, start: float, end: float, number: int | None = 7, result: str | None = "",
               package: str = "com.shop") -> None:
        """Older systems give no number, or no instant with the result."""
        names = {f"launching: {package}": start}
        if number is not None:
            names = {f"launchingActivity#{number}": start, f"launching: {package}": start + 1}
        for name, time in names.items():
            with self.thread(SYSTEM, time):
                self.mark(f"S|{{pid}}|{name}|0")
        with self.thread(SYSTEM, end):
            for name in names:
                self.mark(f"F|{{pid}}|{name}|0")
            if number is not None and result is not None:
                self.mark(f"I|{{pid}}|launchingActivity#{number}:completed{result}:{package}")

    def vsyncs(self, count: int, period: float = REFRESH) -> None:
        for index in range(count):
            with self.thread(FLINGER, index * period):
                self.mark(f"C|{{pid}}|VSYNC-app|{index % 2}")

    def frame(self, token: int | None, due: float, ui: float = 2, render: float = 3,
              late: float = 0, jank: int | None = None, tid: int = APP, gpu: float = 0,
              work: str = "layout") -> None:
        """With `jank`, the frame timeline has it too."""
        number = "" if token is None else f" {token}"
        with self.thread(tid, due + late), self.slice(f"Choreographer#doFrame{number}"):
            self.work(work, ui)
            with self.thread(RENDER, self.now):
                with self.slice(f"DrawFrames{number}" if number else "DrawFrame"):
                    self.work("flush commands", render)
            self.rest(0.5)
        if jank is not None:
            self.trace.frame(APP, token or 0, range(at(due), at(due + REFRESH)),
                             range(at(due + late), at(due + late + ui + render + gpu)), jank)

    def _in_order(self) -> SystemTrace:
        self.trace.events.sort(key=lambda event: event.ts)
        return self.trace

    def proto(self) -> bytes:
        return self._in_order().proto()

    def text(self) -> str:
        return self._in_order().text()


def cold_start(phone: Phone) -> None:
    """What the main thread does for a launch from 0 to 400 ms."""
    with phone.thread(APP, 30):
        phone.work("ActivityThreadMain", 20)
        with phone.slice("bindApplication"):
            phone.work("makeApplication", 30)
            with phone.slice("openDatabase"):
                phone.work("migrate", 170)
        with phone.slice("activityStart"):
            phone.work("inflate", 60)
            phone.call("AIDL::java::IPackageManager::getPackageInfo::server", 40)
        with phone.slice("activityResume"):
            phone.now += 10
            phone.contend(20)
    phone.frame(100, 384, ui=6, render=6, jank=ON_TIME)


def shop() -> Phone:
    """com.shop starts, and then scrolls a list, three of whose frames are janky."""
    phone = Phone()
    phone.launch(0, 400, result="-cold")
    cold_start(phone)
    with phone.thread(APP, 410):
        phone.work("reportFullyDrawn() for MainActivity", 1)
    for index in range(12):
        due, token = 420 + 48 * index, 101 + index
        if index in (3, 8):
            phone.frame(token, due, ui=20 + index, jank=APP_LATE, work="bindRow")
        elif index == 5:
            phone.frame(token, due, render=18, jank=APP_LATE)
        else:
            phone.frame(token, due, jank=ON_TIME)
    return phone


if __name__ == "__main__":
    (Path(__file__).resolve().parent.parent / "data/shop.pftrace").write_bytes(shop().proto())
