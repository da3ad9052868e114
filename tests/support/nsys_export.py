"""Writes small databases like those of `nsys export --type sqlite`."""

from __future__ import annotations

import sqlite3
from pathlib import Path

Cell = int | str | None


def global_id(pid: int, tid: int = 0, machine: int = 1) -> int:
    return machine << 48 | pid << 24 | tid


class Export:
    """A table has the columns that its rows name, as in a real export, where they come and go."""

    def __init__(self) -> None:
        self.tables: dict[str, list[dict[str, Cell]]] = {"StringIds": []}

    def add(self, table: str, **cells: Cell) -> None:
        self.tables.setdefault(table, []).append(cells)

    def string(self, text: str) -> int:
        number = len(self.tables["StringIds"])
        self.add("StringIds", id=number, value=text)
        return number

    def call(self, name: str, start: int, end: int, correlation: int, pid: int = 7,
             kind: int = 0) -> None:
        self.add("CUPTI_ACTIVITY_KIND_RUNTIME", start=start, end=end, eventClass=kind,
                 globalTid=global_id(pid, pid), correlationId=correlation, nameId=self.string(name))

    def work(self, table: str, start: int, end: int, correlation: int, pid: int = 7,
             **cells: Cell) -> None:
        self.add(f"CUPTI_ACTIVITY_KIND_{table}", start=start, end=end, deviceId=0, streamId=7,
                 correlationId=correlation, globalPid=global_id(pid), **cells)

    def write(self, path: Path) -> Path:
        database = sqlite3.connect(path)
        database.execute("PRAGMA page_size = 512")
        for table, rows in self.tables.items():
            columns = list({name: None for row in rows for name in row}) or ["id", "value"]
            database.execute(f"CREATE TABLE {table} ({', '.join(f'[{c}]' for c in columns)})")
            database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})",
                                 [[row.get(name) for name in columns] for row in rows])
        database.commit()
        database.close()
        return path


def small_export() -> Export:
    """A step with two operators, each of which launches work, and three samples."""
    export = Export()
    thread = global_id(7, 7)
    for start, end, text in [(0, 9000, "step"), (100, 2000, "aten::mm, op_id = 1"),
                             (3000, 5000, "aten::mm, seq = 4, op_id = 2, sizes = [[2, 2]]")]:
        export.add("NVTX_EVENTS", start=start, end=end, eventType=59, text=text, globalTid=thread)
    export.call("cudaLaunchKernel_v7000", 200, 900, 1)
    export.call("cudaLaunchKernel", 200, 900, 1, kind=67)
    export.call("cuMemcpyDtoH_v2", 3100, 4900, 2, kind=1)
    export.work("KERNEL", 1000, 4000, 1, shortName=export.string("gemm"),
                demangledName=export.string("void gemm<float>(float *)"))
    export.work("MEMCPY", 4100, 4800, 2, bytes=64, copyKind=2)
    for number, frames in enumerate([["leaf", "main"], ["main"], ["leaf", "main"]]):
        export.add("COMPOSITE_EVENTS", id=number, start=8000 - number, cpu=0, globalTid=thread)
        for depth, name in enumerate(frames):
            export.add("SAMPLING_CALLCHAINS", id=number, stackDepth=depth,
                       symbol=export.string(name), module=export.string("/bin/train"))
    for start, is_in in [(6000, 0), (0, 1), (7000, 1)]:
        export.add("SCHED_EVENTS", start=start, cpu=0, isSchedIn=is_in, globalTid=thread)
    for pid, name in [(1, "init"), (7, "train")]:
        export.add("PROCESSES", globalPid=global_id(pid), name=name)
        export.add("ThreadNames", globalTid=global_id(pid, pid), nameId=export.string(name))
    return export
