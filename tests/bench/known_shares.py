"""Works for a number of rounds, and prints the CPU time that each of its functions took."""

import json
import random
import sys
import time
import zlib
from collections.abc import Callable

DATA = random.Random(1).randbytes(20_000)


def arithmetic() -> None:
    total = 0
    for number in range(30_000):
        total += number * number


def recursion(depth: int = 18) -> int:
    return 1 if depth < 2 else recursion(depth - 1) + recursion(depth - 2)


def generators() -> None:
    sum(len(str(number)) for number in range(4_000))


def native() -> None:
    zlib.compress(DATA)


def main() -> None:
    works: list[Callable[[], object]] = [arithmetic, recursion, generators, native]
    times = dict.fromkeys(works, 0)
    start = time.monotonic()
    for _ in range(int(sys.argv[1])):
        for work in times:
            before = time.thread_time_ns()
            work()
            times[work] += time.thread_time_ns() - before
    print(json.dumps({"seconds": time.monotonic() - start,
                      "times": {work.__name__: spent for work, spent in times.items()}}))


main()
