"""heaptrack's lines as it spells them take a short cut, which others do not."""

import random

import pytest


def recording(seed):
    """Many pieces long, with some lines that name what is not there, or are damaged."""
    draw = random.Random(seed)
    lines = ["v 10400 3", "X ./app", "s 4 /app", *(f"s 2 f{i}" for i in range(9))]
    lines += [f"i {i + 1:x} 1 {i + 2:x}" for i in range(9)]
    for count in range(1, 3000):
        lines.append(f"t {draw.randrange(1, 10):x} {draw.randrange(count):x}")
        lines.append(f"a {draw.randrange(500):x} {draw.randrange(1, count + 1):x}")
        lines += [f"{draw.choice('++-')} {draw.randrange(count):x}" for _ in range(12)]
        if draw.randrange(100) == 0:
            lines.append(draw.choice(["+ ffff", "- 100000001", "+", "t ff 1", "t 1", "t x 2", ""]))
    return lines + ["# ips: 9"]


@pytest.mark.parametrize("ending, rest", [("\r\n", ""), (" \n", "+ 1")])
def test_unusual_spelling_changes_nothing(tracepane, ending, rest):
    def read(text, jobs):
        path = tracepane.directory / "heaptrack.app"
        path.write_bytes(text.encode())
        return (tracepane.rows("functions", path, "--metric", "all", "--jobs", jobs),
                tracepane.warnings(path, "--jobs", jobs))

    lines = recording(len(ending + rest))
    rows, warnings = read("\n".join(lines) + "\n", 4)
    assert len(rows) >= 9 and ["malformed" in message for message in warnings] == [True]
    assert read(ending.join(lines) + ending + rest, 1) == (rows, warnings)
