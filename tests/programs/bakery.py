"""Does what its first argument names, for as many seconds of CPU time as the second says."""

import ctypes
import os
import select
import sys
import threading
import time
import zlib
from collections.abc import Iterator

FLOUR = os.urandom(100_000)
END = time.process_time() + float(sys.argv[2])


def is_open() -> bool:
    return time.process_time() < END


def knead(loaves: list[int]) -> bool:
    return -1 in loaves  # KNEAD


def 焼く() -> None:
    loaves = list(range(20_000))
    while is_open():
        knead(loaves)


def mixed() -> None:
    loaves = list(range(200_000))
    for _ in range(5):
        for _ in range(5):
            knead(loaves)
            zlib.compress(FLOUR)  # COMPRESS
        time.sleep(0.03)  # SLEEP
        select.select([], [], [], 0.03)  # SELECT


def salt(amount: int) -> int:
    return amount + 1


def yeast(amount: int) -> int:
    return amount + 2


def pinches() -> Iterator[int]:
    yield from range(1000)


def brief() -> None:
    grain = FLOUR[:3000]
    while is_open():
        for pinch in pinches():  # PINCHES
            salt(pinch)  # SALT
            yeast(pinch)  # YEAST
        for _ in range(50):
            zlib.adler32(grain)  # CHECKSUM
            os.getcwd()  # FOLDER


def callback() -> None:
    loaves = list(range(20_000))
    order = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
    tray = (ctypes.c_int * 50)()
    while is_open():
        ctypes.CDLL(None).qsort(tray, len(tray), 4, order(lambda a, b: knead(loaves)))


def crowd() -> None:
    for _ in range(3):
        threading.Thread(target=焼く).start()


def doze() -> None:
    while is_open():
        time.sleep(0.002)


def dozers() -> None:
    for _ in range(3):
        threading.Thread(target=doze).start()
    焼く()


def workers() -> None:
    if os.fork():
        os.wait()
    else:
        焼く()


def rest() -> None:
    threading.Event().wait()  # REST


def idle() -> None:
    for _ in range(20):
        threading.Thread(target=rest, daemon=True).start()
    焼く()


def recipes() -> None:
    """Each code object is freed for the next, which may lie at its address."""
    number = 0
    while is_open():
        number += 1
        source = "\n" * number + f"def step{number}(): -1 in range_\nstep{number}()"
        exec(compile(source, f"recipe{number}", "exec"), {"range_": list(range(200_000))})


print("ready", flush=True)
globals()[sys.argv[1]]()
