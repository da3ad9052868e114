"""A runtime's frames among the native ones, in files that are written here."""

import pytest
from test_perf import APP, LIB, PID, recording, save

FRAME, STACK, TORN = range(3)
JOINED, TIPPED, ENTRY = 1, 2, 1 << 31
MAIN, WORK, CALLBACK, GIL = range(1, 5)
LOOP, HELPER, EXTENSION = APP + 0x110, APP + 0x900, LIB + 0x20
NATIVE = [EXTENSION, HELPER, LOOP]


def note(data, time, variant, body, pid=0):
    head = data.pack("iiQBBHI", pid, pid, time, 8, variant, 0, len(body))
    data.add(65, head + body + bytes(-len(body) % 8), 0x7470)


def written(native, flags, frames, missing=0):
    """The frames are described last, as they may be."""
    data = recording()
    data.sample(1000, PID, native)
    body = data.pack("IIQQQQI", 0, flags, APP, APP + 0x10000, APP + 0x100, APP + 0x200,
                     len(frames) + missing)
    note(data, 1000, STACK, body + data.pack(f"{len(frames)}I", *frames), PID)
    for number, name in enumerate([b"main", b"work", b"callback", b"[gil]"], MAIN):
        note(data, 2000, FRAME, data.pack("5I", 0, number, 10 * number, number, number == GIL)
             + name + b"\0/src/shop.py\0")
    return data


def path(tracepane, data, *args):
    rows = tracepane.rows("tree", save(tracepane, data), *args)
    return " ".join(row["object"] if row["object"] in ("app", "lib.so") else row["name"]
                    for row in rows)


@pytest.mark.parametrize("native, flags, frames, shown, whole", [
    (NATIVE, JOINED, [WORK, MAIN | ENTRY], "main work lib.so", "app main work app lib.so"),
    (NATIVE, 0, [WORK, MAIN | ENTRY], "main work", "app main work [at about that time] app lib.so"),
    ([LOOP, *NATIVE], JOINED, [CALLBACK | ENTRY, MAIN | ENTRY], "main lib.so callback",
     "app main app lib.so app callback"),
    ([LOOP, *NATIVE], JOINED, [WORK, MAIN | ENTRY], "main work", "app app lib.so app main work"),
    (NATIVE, JOINED | TIPPED, [GIL, MAIN | ENTRY], "main [gil] lib.so",
     "app main app [gil] lib.so"),
    ([EXTENSION], JOINED, [MAIN | ENTRY], "main lib.so", "main lib.so"),
])
def test_frames_take_the_place_of_the_runtimes(tracepane, native, flags, frames, shown, whole):
    data = written(native, flags, frames)
    assert path(tracepane, data) == shown
    assert path(tracepane, data, "--show-hidden") == whole


@pytest.mark.parametrize("frames, missing", [([99], 0), ([MAIN], 5), ([], 0)])
def test_a_damaged_stack_leaves_the_native_one(tracepane, frames, missing):
    assert "main" not in path(tracepane, written(NATIVE, JOINED, frames, missing))


def test_lines_and_torn_reads(tracepane):
    data = written(NATIVE, JOINED, [WORK, MAIN | ENTRY])
    for count in 3, 4:
        note(data, 3000, TORN, data.words(count))
    file = save(tracepane, data)
    [row] = tracepane.rows("lines", file, "--function", "work")
    assert (row["file"], row["line"]) == ("/src/shop.py", 20)
    torn = "stacks of an interpreter changed while they were read, and were dropped"
    assert tracepane.warnings(file)[torn] == 7
