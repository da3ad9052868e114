"""Random keys, clicks and resizes on each kind of input: no crash, hang or stray escape sequence.

$MONKEY_STEPS makes the runs longer, and $MONKEY_SEED makes them different.
"""

import os
import random
import re
from pathlib import Path

import pytest
from hostile import hostile_chrome, hostile_profile
from monkey import Monkey
from perf_data import OUT, PerfData

STEPS = int(os.environ.get("MONKEY_STEPS", 120))
SEED = os.environ.get("MONKEY_SEED", "1")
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


INPUTS = {
    **{path.name: lambda _, path=path: [path] for path in sorted(DATA.iterdir())},
    "recording": recording,
    "share file": share_file,
    "no events": no_events,
    "several": lambda _: [DATA / "shop.json", DATA / "server.perf.txt", DATA / "training.pfw"],
    "comparison": lambda _: ["diff", DATA / "app.cpuprofile", DATA / "script.speedscope.json"],
    "hostile trace": lambda tracepane: [hostile_chrome(tracepane.directory)],
    "hostile profile": lambda tracepane: [
        hostile_profile(tracepane.directory), "--source-map", f".={tracepane.directory}"],
}


@pytest.mark.parametrize("kind", INPUTS)
def test_monkey(tracepane, kind):
    args = INPUTS[kind](tracepane)
    dice = random.Random(f"{SEED} {kind}")
    steps = STEPS
    while steps:
        monkey = Monkey(tracepane, args, dice)
        steps = monkey.play(steps)
        sent = monkey.output.decode(errors="surrogateescape")
        assert not re.search("\x1b](?!52;)|[\x80-\x9f\u2028-\u202e\u2066\udc80-\udcff]", sent)
