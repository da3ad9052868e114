"""Types keys, and compares the whole screen with the file of that name in expected/.

After a change that was meant, renew those files and read their diff:

    RENEW_SCREENS=1 python3 -m pytest tests/screen/test_whole_screens.py
"""

import os
from pathlib import Path

import pytest
from terminal import Terminal

EXPECTED = Path(__file__).resolve().parent / "expected"

# The file in tests/data, and the keys.
SCREENS = {
    "profile": ("server.perf.txt", "j j"),
    "threads": ("android.pftrace", "5"),
    "timeline": ("android.pftrace", ""),
    "timeline-jank": ("android.pftrace", "!"),
    "timeline-pin": ("android.pftrace", "/ R e n d e r T Enter p G"),
    "timeline-filter": ("android.pftrace", "& f l i n g e r Enter j"),
    "timeline-region": ("android.pftrace", "v l l l l l l l l j j v Enter"),
    "timeline-samples": ("page.gecko.json", "4 w j j"),
}


def renew(screen, path):
    """Saves the screen once it has stood still for a while."""
    seen = []
    screen.until(lambda text: seen.append(text) or seen[-50:] == [text] * 50, "the screen to rest")
    path.write_text(seen[-1])


@pytest.mark.parametrize("name", SCREENS)
def test_screen(tracepane, name):
    file, keys = SCREENS[name]
    path = EXPECTED / f"{name}.txt"
    with Terminal(tracepane, tracepane.data / file) as screen:
        screen.wait("8 Findings")
        if keys:
            screen.press(*keys.split())
        if os.environ.get("RENEW_SCREENS"):
            renew(screen, path)
        screen.until(path.read_text().__eq__, f"this screen:\n{path.read_text()}\ninstead of")
