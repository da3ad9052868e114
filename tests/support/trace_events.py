"""Writers of Chrome and DFTracer trace-event files. Times are microseconds."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Event = dict[str, Any]


def event(ph: str, name: str, ts: float, **fields: Any) -> Event:
    return {"name": name, "ph": ph, "pid": 1, "tid": 1, "ts": ts, **fields}


def complete(name: str, ts: float, dur: float, **fields: Any) -> Event:
    return event("X", name, ts, dur=dur, **fields)


def metadata(record: str, pid: object = 1, tid: object = 1, **args: Any) -> Event:
    return {"name": record, "ph": "M", "pid": pid, "tid": tid, "args": args}


def write_chrome(path: Path, events: Iterable[Event], **members: Any) -> Path:
    path.write_text(json.dumps({"traceEvents": list(events), **members}))
    return path


def record(kind: str, name: object, value: object, pid: int = 1, **args: Any) -> Event:
    """DFTracer's metadata: FH, HH, SH, PR or CM."""
    return {**metadata(kind, pid, pid, name=name, value=value, **args), "cat": "dftracer"}


def call(
    name: str, ts: float, dur: float, cat: str = "POSIX", pid: int = 1, tid: int = 1, **args: Any
) -> Event:
    """A call with its keys in DFTracer's order."""
    return {
        "name": name, "cat": cat, "pid": pid, "tid": tid, "ts": ts, "dur": dur, "ph": "X",
        "args": args,
    }


def lines(events: Iterable[Event]) -> str:
    return "".join(json.dumps(item, separators=(",", ":")) + "\n" for item in events)


def write_dftracer(path: Path, events: Iterable[Event]) -> Path:
    path.write_text("[\n" + lines(events))
    return path
