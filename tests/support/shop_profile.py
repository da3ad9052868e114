"""A made-up V8 profile of a small script, with its source, for tests of the screens."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

SOURCE = """\
// A shop, slowly.
function main() {
  load();
  checkout();
}

function load() {
  parse("stock");
}

function checkout() {
  total();
  parse("address");
}

function total() {
  let sum = 0;
  for (const item of basket)
    sum += price(item);
  return round(sum);
}

function parse(text) {
  return JSON.parse(text);
}
"""


def write_shop(directory: Path, name: str = "shop.cpuprofile", total: int = 60) -> Path:
    """One sample a millisecond: 25 in load, then `total` in total and 15 in checkout's parse."""
    script = directory / "shop.js"
    script.write_text(SOURCE)
    nodes: list[dict[str, Any]] = []
    samples: list[int] = []

    def node(function: str, children: list[int], ticks: dict[int, int]) -> int:
        first = SOURCE[: max(SOURCE.find(f"function {function}("), 0)].count("\n")
        frame = {"functionName": function, "url": str(script), "lineNumber": first}
        lines = [{"line": line, "ticks": count} for line, count in ticks.items()]
        number = len(nodes) + 1
        nodes.append(dict(id=number, callFrame=frame, children=children, positionTicks=lines))
        samples.extend([number] * sum(ticks.values()))
        return number

    load = node("load", [node("parse", [], {24: 25})], {})
    parts = [node("total", [], {19: total - 10, 20: 10}), node("parse", [], {24: 15})]
    node("(root)", [node("main", [load, node("checkout", parts, {})], {})], {})
    profile = {
        "nodes": nodes[::-1],
        "startTime": 0,
        "endTime": 1000 * len(samples),
        "samples": samples,
        "timeDeltas": [0] + [1000] * (len(samples) - 1),
    }
    path = directory / name
    path.write_text(json.dumps(profile))
    return path
