"""Bookmarks: in the browser, from one run to the next, and in a share file."""

import pytest
from terminal import Terminal


@pytest.fixture
def profile(tracepane):
    path = tracepane.directory / "a.folded"
    path.write_text("main;load;parse 30\nmain;draw;fill 10\n")
    return path


def test_a_bookmark_restores_the_screen_in_a_later_run_and_after_a_move(tracepane, profile):
    with Terminal(tracepane, profile) as screen:
        screen.wait_cursor("parse")
        screen.type("'").wait("There are no bookmarks", "B sets one")
        screen.type("Bthe start\r").wait("Bookmarked")
        screen.type("&draw\r2").wait("─ Functions")
        screen.type("Bit's \"slow\" é\r").wait("Bookmarked")
    moved = profile.rename(profile.with_name("b.folded"))
    with Terminal(tracepane, moved) as screen:
        screen.wait_cursor("parse")
        screen.type("'").wait("1 the start profile, at parse", '"slow" é functions › "draw"')
        screen.type("2").wait("─ Functions", 'All › "draw" 25%')
        screen.type("'1").wait("─ Call tree")
        screen.wait_cursor("parse")
        screen.type("'x").wait("1 it's")
    with Terminal(tracepane, moved) as screen:
        screen.wait_cursor("parse")
        assert "the start" not in screen.type("'").wait("1 it's")
    moved.write_text("main;other 1\n")
    with Terminal(tracepane, moved) as screen:
        screen.wait_cursor("other")
        screen.type("'").wait("There are no bookmarks")


def test_a_bookmark_that_cannot_be_saved_says_so(tracepane, profile):
    tracepane.env["XDG_STATE_HOME"] = str(profile)
    with Terminal(tracepane, profile) as screen:
        screen.wait_cursor("parse")
        screen.type("Bhere\r").wait("Bookmarked only until you quit")
        screen.type("'").wait("1 here")
