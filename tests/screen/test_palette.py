"""The command palette, the help's search, and a prompt's suggestion."""

import pytest
from terminal import Terminal
from trace_events import complete, write_chrome


@pytest.fixture
def screen(tracepane):
    (tracepane.directory / "a.folded").write_text("main;load;parse 30\nmain;draw 10\n")
    with Terminal(tracepane, "a.folded") as terminal:
        terminal.wait_cursor("parse")
        yield terminal


def test_an_action_is_found_by_words_in_any_order_and_shows_its_key(screen):
    screen.type(";this exclu").wait("Commands", "x exclude the stacks")
    screen.press("Enter").wait("exclude parse 25%")
    screen.type(";qqqq").wait("Nothing goes by those words")
    screen.press("C-u").type("flm\r").wait("─ Flame")


def test_a_report_is_shown_for_the_selection(screen):
    screen.type("x;objects\r").wait("─ Report", "exclude parse")
    screen.type(";files rep\r").press("Y").wait("--exclude parse --screen report", "--report files")


def test_an_action_of_another_pane_goes_there(screen):
    screen.type(";group\r").wait("─ Functions")


def test_a_metric_is_chosen(tracepane):
    path = tracepane.directory / "a.folded"
    path.write_text("main;parse 30\n")
    trace = write_chrome(tracepane.directory / "t.json", [complete("frame", 0, 9)])
    with Terminal(tracepane, path, trace) as screen:
        screen.wait("Call tree")
        screen.type(";metric sampl").wait("M samples: 30")
        screen.press("Enter", "Y").wait("--metric samples")


def test_the_help_has_columns_and_its_search_covers_every_key(screen):
    screen.resize(160, 60).press("?")
    lines = screen.wait("a page down", "to the start").splitlines()
    assert any("k Up" in line and "C-" in line for line in lines)
    screen.type("/janky|waker").wait("! next janky frame", "K to the thread that woke")
    screen.wait_gone("a page down")
    screen.press("Escape").wait("a page down")
    screen.press("q").wait_gone("a page down")


def test_typing_replaces_a_suggestion_and_moving_keeps_it(screen):
    screen.press("E", "1").type("mine.folded\r").wait("Wrote mine.folded")
    screen.press("E", "1", "Home").type("my-\r").wait("Wrote my-profile.folded")
    screen.press("E", "1", "BSpace").type("b\r").wait("Wrote b:")


def test_a_selection_that_holds_nothing_is_not_exported(screen, tracepane):
    screen.type("&nothing\rE1\r").wait("nothing was written: --filter nothing selects nothing")
    assert not (tracepane.directory / "profile.folded").exists()
