"""Traces whose every name tries to be more than text."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from pathlib import Path

from trace_events import complete, event, metadata

# Controls but for tab and newline, and what reorders or breaks a line.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")

NAMES = [
    "\x1b]0;title\x07\x1b[2J\x9b31m\r\x08\x7f",
    "left\u202eright\u2066\u2028",
    "wide 漢字 😀 e\u0301" * 9,
    "invalid \udcff\udcc3 \udce2\udc80",
    "]]></text><script>alert(1)</script>",
    "'; touch ran; \\'; touch ran; $(touch ran) `touch ran` \\",
    "%s%n%999999d",
]


def write_json(path: Path, document: object) -> Path:
    """A lone surrogate stands for a byte that is not UTF-8."""
    path.write_text(json.dumps(document, ensure_ascii=False), "utf-8", "surrogateescape")
    return path


def speedscope(path: Path, frames: Sequence[tuple[str, str]]) -> Path:
    """One sample in each function, which is a name and a file. The first weighs most."""
    return write_json(path, {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": [{"name": name, "file": file, "line": 1} for name, file in frames]},
        "profiles": [{
            "type": "sampled", "name": frames[0][0], "unit": "none", "startValue": 0, "endValue": 1,
            "samples": [[index] for index in range(len(frames))],
            "weights": list(range(len(frames), 0, -1)),
        }],
    })


def hostile_profile(directory: Path) -> Path:
    """Its source files exist, and are as hostile as their names."""
    frames = [(name, name.replace("/", "") + ".c") for name in NAMES]
    for _, file in frames:
        (directory / file).write_text("\n".join(NAMES), "utf-8", "surrogateescape")
    return speedscope(directory / "profile.json", frames)


def hostile_chrome(directory: Path) -> Path:
    events = []
    for number, name in enumerate(NAMES, 1):
        task = {"pid": number, "tid": number}
        events += [
            metadata("process_name", name=name, **task),
            metadata("thread_name", name=name, **task),
            complete(name, number, 100 - number, cat=name, args={name: name}, **task),
            event("C", name, number, args={name: number}, **task),
        ]
    document = {"traceEvents": events, "metadata": {NAMES[0]: NAMES[0]}}
    return write_json(directory / "trace.json", document)
