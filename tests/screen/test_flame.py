"""The Flame screen."""

from shop_profile import write_shop
from terminal import Terminal


def test_the_graph_is_walked_zoomed_and_searched(tracepane):
    with Terminal(tracepane, write_shop(tracepane.directory), "--screen", "flame") as screen:
        rows = screen.wait("60.0 ms 60.0% self 60.0 ms total").splitlines()[4:9]
        assert [row.split("▏")[1:] for row in rows] == [
            ["all"],
            ["(root)"],
            ["main"],
            ["checkout".ljust(59), "load"],
            ["total".ljust(47), "parse".ljust(11), "parse"],
        ]
        screen.press("Right", "Right", "Up").wait("25.0 ms 25.0% load")
        assert "checkout" not in screen.press("Enter").wait("zoomed")
        screen.type("/parse\r").wait("together they hold 40.0%")
        screen.press("n").wait("checkout")
        screen.press("Enter", "Enter").wait_cursor("return JSON.")


def test_thin_frames_are_merged_and_can_still_be_reached(tracepane):
    path = tracepane.directory / "thin.folded"
    path.write_text("main;wide 9997\nmain;thin;below 2\nmain;thinner 1\n")
    with Terminal(tracepane, path, "--screen", "flame") as screen:
        assert screen.wait("▏wide").splitlines()[4].endswith("▒")
        screen.press("Right", "Right").wait("self 1 thinner")
        screen.press("Left", "Down").wait("zoomed", "▏below")


def test_two_regions_inverted_and_filtered_by_two_rows(tracepane):
    regions = "--time", "0..10ms", "--time", "50ms..100ms"
    with Terminal(tracepane, write_shop(tracepane.directory), *regions, size=(120, 30)) as screen:
        screen.wait("60 samples")
        screen.press("3", "i").wait("inverted", "35.0 ms 58.3% 35.0 ms 58.3% total")
        screen.press("Tab", "Down", "Space").wait("marked rows")
        screen.wait_gone("▏total")
        screen.press("g", "Space").wait("▏total", "▏parse")
        screen.press("Space", "Enter").wait("35 samples")


def test_focus_keeps_the_marked_rows(tracepane):
    with Terminal(tracepane, write_shop(tracepane.directory), size=(120, 30)) as screen:
        screen.wait("100 samples")
        screen.press("3", "i").wait("inverted", "60.0 ms 60.0% 60.0 ms 60.0% total")
        screen.press("Tab", "Space").wait("marked rows")
        screen.press("f").wait("60 samples", "leaf total")
