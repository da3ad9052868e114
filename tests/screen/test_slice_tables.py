"""The Slices and I/O panes of the Threads screen."""

import pytest
from terminal import Terminal


@pytest.fixture
def screen(tracepane):
    path = tracepane.data / "training.pfw"
    with Terminal(tracepane, path, "--screen", "threads", size=(120, 30)) as terminal:
        terminal.wait("Loader.next", "16 calls, 1.88 MiB")
        yield terminal


def test_a_name_selects_the_time_inside_its_slices(screen):
    screen.click(*screen.find("Loader.next")).wait_cursor("Loader.next")
    screen.press("Enter").wait("All › during Loader.next 38%")
    screen.wait_gone("Model.compute")


def test_the_longest_slice_of_a_name_shows_on_the_timeline(screen):
    screen.click(*screen.find("Loader.next")).press("Down").wait_cursor("pread")
    screen.press("H").wait_gone("Durations")
    screen.wait("pread", "15.0 ms")


def test_an_operation_selects_its_calls(screen):
    screen.click(*screen.find("240 KiB")).wait_cursor("240 KiB")
    screen.press("Enter").wait("All › during pread", "8 calls, 1.88 MiB")


@pytest.mark.parametrize(
    "presses, grouping, calls", [(1, "file", 2), (2, "host", 8), (3, "rank", 8)])
def test_other_groups_select_their_calls(screen, presses, grouping, calls):
    screen.click(*screen.find("240 KiB")).wait_cursor("240 KiB")
    screen.type("b" * presses).wait(f"I/O by {grouping}")
    screen.press("Enter").wait("All › ", f" {calls} calls, ")


def test_any_view_is_a_pane_whose_rows_lead_on(tracepane):
    path = tracepane.data / "android.pftrace"
    with Terminal(tracepane, path, "--screen", "report", "--report", "slices") as screen:
        screen.wait("Report by slice", "p99")
        screen.press("Y").wait("--report slices")
        screen.press("Enter").wait("All › during")
        screen.press("u", "b").wait("the weight of each thread")
        screen.press("g", "Down", "Down", "Enter").wait("Report by function")
