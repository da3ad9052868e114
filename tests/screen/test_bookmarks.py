"""Bookmarks: in the browser, from one run to the next, and in a share file."""

import pytest
from terminal import Terminal
from trace_events import complete, write_chrome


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


def test_a_share_file_keeps_the_events_inside_it_under_their_new_ids(tracepane):
    events = [complete("early", 0, 100), complete("other", 1000, 50, tid=2),
              complete("again", 2000, 100), complete("late", 3000, 100)]
    trace = write_chrome(tracepane.directory / "t.json", events)
    with Terminal(tracepane, trace, "--no-findings") as screen:
        screen.wait("Event")
        for name in ["early", "other", "late"]:
            screen.type(f"/{name}\r").wait(f"Event {name}")
            screen.type(f"Bsee {name}\r").wait("Bookmarked")
        screen.type("WBwhy\r").wait("Bookmarked")
    said = tracepane.run("export", trace, "--time", "1.5ms..", "-o", "part.sqlite").stderr
    assert "2 of 4 bookmarks" in said
    with Terminal(tracepane, "part.sqlite") as screen:
        screen.wait("Event again")
        assert "early" not in screen.type("'").wait("1 see late", "2 why")
        screen.type("1").wait("Event late")
        screen.type("'2").wait("─ Why", "late")
    assert "4 of 4" in tracepane.run("export", trace, "--whole", "-o", "all.sqlite").stderr
    assert "1 of 4" in tracepane.run("export", "all.sqlite", "--tid", "2", "-o", "b.sqlite").stderr


def test_a_share_file_names_no_function_that_it_lacks(tracepane, profile):
    with Terminal(tracepane, profile) as screen:
        screen.wait_cursor("parse")
        screen.type("Bsecret\rx").wait_cursor("fill")
        screen.type("Bfilling\rE6\r").wait("1 of 2 bookmarks")
    stored = (tracepane.directory / "profile.sqlite").read_bytes()
    assert b"filling" in stored and b"secret" not in stored and b"parse" not in stored
