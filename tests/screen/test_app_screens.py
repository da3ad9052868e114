"""The panes of launches and frames, and janky frames on the timeline."""

import re
from pathlib import Path

from android_stories import APP_LATE, Phone
from terminal import Terminal

WALK_THROUGH = Path(__file__).resolve().parents[2] / "doc/android.md"


def test_the_walk_through_of_an_android_trace(tracepane):
    steps = [
        [re.findall("`(.*?)`", cell) for cell in line.split(" | ")[:2]]
        for line in WALK_THROUGH.read_text().splitlines()
        if line.startswith("| `") and line.count(" | ") == 2
    ]
    assert len(steps) == 10
    with Terminal(tracepane, tracepane.data / "shop.pftrace", findings=True) as screen:
        screen.wait("Event migrate")
        for keys, sights in steps:
            screen.press(*keys).wait(*sights)


def test_without_a_timeline_the_slow_slice_of_a_frame_is_the_janky_one(tracepane):
    phone = Phone()
    phone.vsyncs(12)
    phone.frame(None, 16)
    phone.frame(None, 48, render=20)
    phone.frame(None, 96, ui=18)
    (tracepane.directory / "old").write_text(phone.text())
    with Terminal(tracepane, "old", "--screen", "timeline") as screen:
        screen.wait("! 2 janky")
        screen.press("!").wait("Event DrawFrame 20.0 ms", "!DrawF", "1 of 2",
                               "flush commands on the render thread; the frame ended 6.00 ms late")
        screen.press("!").wait("Event Choreographer#doFrame", "layout on the UI thread", "2 of 2")


def test_a_trace_opens_on_its_worst_frame_which_is_explained_on_the_slow_thread(tracepane):
    phone = Phone()
    for token, render in enumerate([3, 30, 40, 3], 1):
        phone.frame(token, 64 * token, render=render, jank=APP_LATE if render > 3 else 1)
    (tracepane.directory / "scroll").write_bytes(phone.proto())
    with Terminal(tracepane, "scroll", findings=True) as screen:
        screen.wait("pid 4211", "Event janky frame 3 42.0 ms")
        screen.press("W").wait("on com.shop / RenderThread", "running in flush commands")
