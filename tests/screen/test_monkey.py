"""Random keys, clicks and resizes on each kind of input: no crash, hang or stray escape."""

import random
from pathlib import Path

import pytest
from hostile import hostile_chrome, hostile_profile
from monkey import play
from perf_data import OUT, PerfData
from trace_events import complete, write_chrome

DATA = Path(__file__).parent.parent / "data"


def recording(tracepane):
    """Samples in the program's own code, so that there are symbols, source and instructions."""
    size = tracepane.program.stat().st_size
    dice = random.Random(1)
    data = PerfData()
    data.comm(1, 7, "app")
    data.mmap(1, 7, 0x400000, size, str(tracepane.program))
    addresses = [0x400000 + dice.randrange(size // 16) for _ in range(8)]
    for time in range(10_000, 900_000, 10_000):
        data.sample(time, 7, dice.sample(addresses, 3))
        data.switch(time + 2000, 7, OUT)
        data.switch(time + 5000, 7)
    (tracepane.directory / "app.data").write_bytes(data.file())
    return [tracepane.directory / "app.data"]


def share_file(tracepane):
    tracepane.run("export", DATA / "android.pftrace", "--time", "10%..90%", "-o", "share.sqlite")
    return [tracepane.directory / "share.sqlite"]


def no_events(tracepane):
    (tracepane.directory / "empty.data").write_bytes(PerfData().file())
    return [tracepane.directory / "empty.data"]


def many_events(tracepane):
    """Enough to be read in pieces, and for keys to arrive while a job runs."""
    events = (complete(f"step {i % 500}", i // 4 * 10, 8 - i % 4, tid=i // 4 % 9)
              for i in range(40_000))
    return [write_chrome(tracepane.directory / "many.json", events)]


INPUTS = {
    **{path.name: lambda _, path=path: [path] for path in sorted(DATA.iterdir())},
    "recording": recording,
    "share file": share_file,
    "no events": no_events,
    "many events": many_events,
    "several": lambda _: [DATA / "shop.json", DATA / "server.perf.txt", DATA / "training.pfw"],
    "comparison": lambda _: ["diff", DATA / "app.cpuprofile", DATA / "script.speedscope.json"],
    "hostile trace": lambda tracepane: [hostile_chrome(tracepane.directory)],
    "hostile profile": lambda tracepane: [
        hostile_profile(tracepane.directory), "--source-map", f".={tracepane.directory}"],
}


@pytest.mark.parametrize("kind", INPUTS)
def test_monkey(tracepane, kind):
    if kind.endswith(".er"):
        tracepane.needs("expat")
    play(tracepane, INPUTS[kind](tracepane), kind)
