"""A made-up Gecko profile in the raw format. Run it to write tests/data/page.gecko.json."""

from __future__ import annotations

import json
from typing import Any

MAIN = ["(root)", "XRE_main (in libxul.so) + 12"]
SCRIPT = MAIN + [
    "onLoad (https://shop.example/app.js:3:9)",
    "total (https://shop.example/app.js:8:1)",
]


def table(columns: str, rows: list[list[Any]]) -> dict[str, Any]:
    return {"schema": {name: i for i, name in enumerate(columns.split())}, "data": rows}


def thread(name: str, pid: int, tid: int, samples: list[Any], markers: list[Any]) -> dict[str, Any]:
    """Samples are (frames, time, lag), and markers (name, start, end, phase)."""
    strings: dict[str, int] = {}
    stacks: dict[tuple[int | None, int], int] = {}
    rows = []
    for frames, time, lag in samples:
        stack = None
        for frame in frames:
            stack = stacks.setdefault((stack, strings.setdefault(frame, len(strings))), len(stacks))
        rows.append([time, stack, lag])
    frame_rows = [[i, 1 if "http" in text else 0] for text, i in strings.items()]
    marker_rows = [[strings.setdefault(m[0], len(strings)), *m[1:]] for m in markers]
    return {
        "name": name,
        "pid": pid,
        "tid": tid,
        "samples": table("time stack eventDelay", rows),
        "stackTable": table("prefix frame", [list(key) for key in stacks]),
        "frameTable": table("location category", frame_rows),
        "markers": table("name startTime endTime phase", marker_rows),
        "stringTable": list(strings),
    }


def profile(start: float, threads: list[Any], processes: list[Any]) -> dict[str, Any]:
    categories = [{"name": "Other"}, {"name": "JavaScript"}]
    meta = {"version": 30, "interval": 10, "startTime": start, "categories": categories}
    return {"meta": meta, "libs": [], "threads": threads, "processes": processes}


def page() -> dict[str, Any]:
    """A script blocks the content process for 80 ms, and then one frame is painted."""
    content = [(SCRIPT, 10 * i, 10 * i) for i in range(9)] + [(MAIN, 90, 0), (MAIN, 100, 0)]
    painting = [
        ("RefreshDriverTick", 2, 4, 1),
        ("RefreshDriverTick", 82, 0, 2),
        ("Reflow (sync)", 83, 88, 1),
        ("DisplayList", 89, 95, 1),
        ("RefreshDriverTick", 0, 98, 3),
        ("Load", 95, 0, 2),
    ]
    child = profile(1020, [thread("GeckoMain", 8, 8, content, painting)], [])
    idle = [(MAIN + ["Wait"], 10 * i, 0) for i in range(13)]
    return profile(1000, [thread("Compositor", 7, 9, idle, [("Composite", 118, 120, 1)])], [child])


if __name__ == "__main__":
    print(json.dumps(page()))
