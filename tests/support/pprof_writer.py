"""Writes pprof profiles. Run it to write tests/data/heap.pprof."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence

from perfetto_writer import encode, packed

Sample = tuple[Sequence[str], Sequence[int], dict[str, str]]


def profile(
    types: Sequence[tuple[str, str]], samples: Iterable[Sample], default: str = ""
) -> bytes:
    """A sample is frames from the root, values and labels. In "a+b", b was inlined into a."""
    strings = {"": 0}
    functions: dict[str, int] = {}
    locations: dict[str, int] = {}

    def index(text: str) -> int:
        return strings.setdefault(text, len(strings))

    parts = [encode({1: encode({1: index(name), 2: index(unit)})}) for name, unit in types]
    for frames, values, labels in samples:
        ids = [locations.setdefault(frame, 1000 + 7 * len(locations)) for frame in frames]
        texts = [encode({1: index(key), 2: index(text)}) for key, text in labels.items()]
        parts.append(encode({2: encode({1: packed(ids[::-1]), 2: list(values), 3: texts})}))
    for frame, location in locations.items():
        lines = [
            encode({1: functions.setdefault(name, len(functions) + 1), 2: 10 + depth})
            for depth, name in enumerate(frame.split("+"))
        ]
        parts.append(encode({4: encode({1: location, 4: lines[::-1]})}))
    for name, function in functions.items():
        parts.append(encode({5: encode({1: function, 2: index(name), 4: index("main.go")})}))
    parts.append(encode({14: index(default)}))
    return b"".join(parts) + encode({6: list(strings)})


def heap(default: str = "") -> bytes:
    samples: list[Sample] = [
        (["main", "load+grow"], [3, 3072], {}),
        (["main", "load"], [1, 0], {"tenant": "a"}),
        (["main", "serve"], [2, 100], {"tenant": "b"}),
    ]
    return profile([("alloc_objects", "count"), ("inuse_space", "bytes")], samples, default)


if __name__ == "__main__":
    sys.stdout.buffer.write(heap())
