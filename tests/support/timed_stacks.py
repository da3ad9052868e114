"""Writes a V8 profile with a sample every millisecond, and picks findings from a report."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

MS = 1_000_000


def write_samples(path: Path, stacks: Iterable[str]) -> Path:
    """A stack is names with semicolons. Those in brackets are the engine's states."""
    nodes: list[dict[str, Any]] = [{"id": 1, "callFrame": {"functionName": "(root)"}}]
    known: dict[tuple[int, str], int] = {}
    samples = []
    for stack in stacks:
        node = 1
        for name in stack.split(";"):
            if (node, name) not in known:
                url = "" if name.startswith("(") else "file:///shop/app.js"
                known[node, name] = len(nodes) + 1
                nodes[node - 1].setdefault("children", []).append(len(nodes) + 1)
                frame = {"functionName": name, "url": url, "lineNumber": 1}
                nodes.append({"id": len(nodes) + 1, "callFrame": frame})
            node = known[node, name]
        samples.append(node)
    times = {"startTime": 0, "endTime": 1000 * len(samples) + 1000}
    deltas = [1000] * len(samples)
    path.write_text(json.dumps({"nodes": nodes, "samples": samples, "timeDeltas": deltas, **times}))
    return path


def findings(tracepane: Any, kind: str, *args: object) -> list[Any]:
    return [row for row in tracepane.rows("findings", *args) if row["kind"] == kind]
