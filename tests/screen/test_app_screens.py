"""The panes of launches and frames, and janky frames on the timeline."""

import re
from pathlib import Path

from android_stories import APP, APP_LATE, Phone
from perfetto_writer import packet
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
                               "flush commands on the render thread", "overrun 6.00 ms")
        screen.press("!").wait("Event Choreographer#doFrame", "layout on the UI thread", "2 of 2")


def test_a_trace_opens_on_its_worst_frame_which_is_explained_on_the_slow_thread(tracepane):
    phone = Phone()
    for token, render in enumerate([3, 30, 40, 3], 1):
        phone.frame(token, 64 * token, render=render, jank=APP_LATE if render > 3 else 1)
    (tracepane.directory / "scroll").write_bytes(phone.proto())
    with Terminal(tracepane, "scroll", findings=True) as screen:
        screen.wait("pid 4211", "Event janky frame 3 42.0 ms")
        screen.press("W").wait("on com.shop / RenderThread", "running in flush commands")


def test_a_late_start_has_one_cause_in_the_finding_the_event_and_why(tracepane):
    phone = Phone()
    for token, (inner, late) in enumerate([("Button", 60), ("Text", 50), ("Icon", 50),
                                           ("Row", 50)], 1):
        with phone.thread(APP, 200 * token), phone.slice("recompose"):
            phone.work(inner, late - 1)
        phone.frame(token, 200 * token, late=late, jank=APP_LATE)
    (tracepane.directory / "scroll").write_bytes(phone.proto())
    cause = "Button in recompose before the frame"
    with Terminal(tracepane, "scroll", findings=True) as screen:
        screen.wait("recompose before the frame makes 4 of 4", cause, "late start 60.0 ms")
        screen.press("W").wait(f"Cause: {cause}", "of 65.0 ms", "in Button")


def test_only_selected_frames_count_as_janky(tracepane):
    phone = Phone()
    for token in 1, 2, 3:
        phone.frame(token, 100 * token, render=30, jank=APP_LATE)
    (tracepane.directory / "scroll").write_bytes(phone.proto())
    with Terminal(tracepane, "scroll", "--time", "0ms..150ms") as screen:
        screen.wait("! 1 janky")
        screen.press("u").wait("! 3 janky")


def test_a_rail_is_drawn_as_power_and_a_current_with_its_range(tracepane):
    def reading(second, energy, current):
        return (packet({40: {2: [{1: 0, 3: 10**9 + energy}]}}, second * 10**9)
                + packet({38: {3: current}}, second * 10**9))

    (tracepane.directory / "power").write_bytes(
        packet({40: {1: [{1: 0, 2: "S2M_VDD_CPUCL2"}]}}, 10**9) + reading(1, 0, 13000)
        + reading(2, 100_000, -91000) + reading(3, 400_000, 0))
    with Terminal(tracepane, "power") as screen:
        screen.wait("400 mJ max 300 mW", "-91..13 mA")
        screen.type(";power cpu").wait("power: power.rails.cpu.big")
        screen.press("Enter").wait("power 300 mW")


def test_a_frame_that_began_late_is_shown_with_what_held_it_up(tracepane):
    phone = Phone()
    with phone.thread(APP, 500):
        phone.work("loadFeed", 70)
        phone.now += 9
    phone.frame(1, 500, late=80, jank=APP_LATE)
    phone.frame(2, 2000, jank=1)
    (tracepane.directory / "scroll").write_bytes(phone.proto())
    with Terminal(tracepane, "scroll", findings=True) as screen:
        screen.wait("Event janky frame 1", "▏loadFeed")


def test_a_process_that_is_found_outside_the_selection_says_so(tracepane):
    with Terminal(tracepane, tracepane.data / "shop.pftrace", findings=True) as screen:
        assert "outside" not in screen.wait("Event migrate")
        screen.type("/system_server\r").wait("system_server 812 outside the selection")
        screen.press("u").wait_gone("outside the selection")
