"""Functions that are small overall, but own a stretch of a thread's time."""

import pytest
from timed_stacks import MS, findings, write_samples

SERVING = ["main;parse", "main;render", "main;render;escape"] * 100
REHASH = ["main;rehash;hash", "main;rehash"] * 15


@pytest.fixture
def bursts(tracepane, tmp_path):
    def find(stacks, *args):
        return findings(tracepane, "burst", write_samples(tmp_path / "a.cpuprofile", stacks), *args)

    return find


def test_one_burst_amid_steady_work(bursts):
    (row,) = bursts(SERVING + REHASH + SERVING)
    assert row["text"].startswith("rehash takes over") and "one burst of 30.0 ms" in row["text"]
    assert row["cost"] == 30 * MS


def test_repeated_bursts_are_one_finding(bursts):
    (row,) = bursts((SERVING + REHASH) * 3 + SERVING)
    assert "3 bursts of up to 30.0 ms" in row["text"] and row["cost"] == 90 * MS


def test_stacks_without_callers_and_with_stray_samples(bursts):
    serving = ["parse", "render"] * 150
    (row,) = bursts(serving + (["rehash"] * 9 + ["interrupt"]) * 4 + serving)
    assert row["text"].startswith("rehash ")


QUIET = {
    "start-up": REHASH + SERVING * 2,
    "shutdown": SERVING * 2 + REHASH,
    "phases": ["main;load"] * 300 + REHASH + ["main;solve"] * 300,
    "phases of a loop": (["main;solve"] * 200 + REHASH) * 5,
    "usual work": (SERVING[:9] + REHASH[:1]) * 40 + REHASH[:12] + (SERVING[:9] + REHASH[:1]) * 40,
    "minor branch": [f"main;read;{s}" for s in SERVING[:150] + REHASH + SERVING[:150]]
    + ["main;solve"] * 900,
    "event loop": SERVING + ["(idle)"] + REHASH + SERVING,
}


@pytest.mark.parametrize("name", QUIET)
def test_no_burst(bursts, name):
    assert not bursts(QUIET[name])


@pytest.mark.parametrize("flags", [("--exclude", "rehash"), ("--time", "0..250ms")])
def test_the_selection_counts(bursts, flags):
    assert not bursts(SERVING + REHASH + SERVING, *flags)
