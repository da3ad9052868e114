"""Writes recordings of process trees, with the recorder's notes. Times are milliseconds."""

from __future__ import annotations

from pathlib import Path

from perf_data import OUT, PerfData

MS = 1_000_000
ORIGIN = 1000 * MS
COMMAND, RESIDENT, CPUS = range(3)
ROOT = 100


def at(ms: float) -> int:
    return ORIGIN + round(ms * MS)


class Tree:
    """Its root has the pid ROOT, and the others follow."""

    def __init__(self, command: str, end: float, cpus: int = 4) -> None:
        self.data = PerfData()
        self.last_pid = ROOT
        self.exec(ROOT, 0, command)
        self.works(ROOT, 0, 0.01)
        self.works(ROOT, end - 0.01, end)
        self.data.exit(at(end), ROOT)
        self.note(0, 1, CPUS, self.data.pack("I", cpus))

    def note(self, pid: int, time: float, variant: int, body: bytes) -> None:
        head = self.data.pack("iiQBBHI", pid, pid, at(time), 0, variant, 0, len(body))
        self.data.add(65, head + body + bytes(-len(body) % 8), 0x7470)

    def line(self, pid: int, began: float, ended: float, command: str) -> None:
        words = command.replace(" ", "\0").encode() + b"\0"
        self.note(pid, ended, COMMAND, self.data.pack("QiI", at(began), 0, len(words)) + words)

    def rename(self, pid: int, time: float, name: str) -> None:
        """An exec whose line is not read."""
        body = self.data.pack("ii", pid, pid) + name[:15].encode().ljust(16, b"\0")
        self.data.side(3, body, 0x2000, at(time), pid, pid)

    def exec(self, pid: int, time: float, command: str, name: str = "") -> None:
        self.rename(pid, time, name or Path(command.split()[0]).name)
        self.line(pid, time + 0.001, time + 0.002, command)

    def works(self, pid: int, start: float, end: float) -> None:
        self.data.switch(at(start), pid, 0, cpu=pid % 64)
        self.data.switch(at(end), pid, OUT, cpu=pid % 64)

    def run(self, command: str, start: float, end: float, parent: int = ROOT,
            busy: bool = True, name: str = "") -> int:
        """Without a command, the child never calls exec."""
        self.last_pid = pid = self.last_pid + 1
        self.data.fork(at(start), parent, pid)
        if command:
            self.exec(pid, start + 0.001, command, name)
        self.works(pid, start, end if busy else start + 0.01)
        self.data.exit(at(end), pid)
        return pid

    def compile(self, stem: str, start: float, end: float) -> int:
        driver = self.run(f"g++ -O2 -Iinclude -c src/{stem}.cpp -o {stem}.o", start, end,
                          busy=False)
        compiler = self.run(f"/usr/lib/gcc/cc1plus -quiet -I include -MT {stem}.o -DKEY=hunter2 "
                            f"src/{stem}.cpp -O2 -o /tmp/cc{start}.s", start, end - 10, driver)
        self.run(f"as -I include --64 -o {stem}.o /tmp/cc{start}.s", end - 10, end, driver)
        return compiler

    def write(self, folder: Path) -> Path:
        path = folder / "tree.data"
        path.write_bytes(self.data.file())
        return path


def build() -> Tree:
    """Two jobs at a time, of which the longest starts late."""
    tree = Tree("make -j2", 1000)
    tree.compile("lexer", 0, 200)
    tree.compile("main", 0, 300)
    parser = tree.compile("parser", 200, 900)
    tree.note(parser, 300, RESIDENT, tree.data.words(50 << 20))
    tree.note(parser, 400, RESIDENT, tree.data.words(80 << 20))
    tree.run("ld --eh-frame-hdr -o app lexer.o main.o parser.o", 900, 1000)
    return tree
