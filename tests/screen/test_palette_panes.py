"""The command palette leads to panes, on whatever screen they are."""

import json

import gecko_profiles as gecko
from terminal import Terminal


def test_a_pane_is_found_by_its_name(tracepane):
    (tracepane.directory / "a.folded").write_text("main;load;parse 30\nmain;draw 10\n")
    with Terminal(tracepane, "a.folded") as screen:
        screen.wait("─ Call tree")
        screen.type("3").wait_gone("─ Call tree")
        screen.type(";callers").wait("1 Callers pane")
        screen.press("Enter", "z").wait("─ Callers", "load")
        screen.wait_gone("─ Call tree")


def test_only_what_the_trace_has_is_offered(tracepane):
    samples = [(gecko.SCRIPT, 10 * i, 10 * i) for i in range(21)]
    thread = gecko.thread("Main", 8, None, samples, [])
    (tracepane.directory / "a.json").write_text(json.dumps(gecko.profile(0, [thread], [])))
    with Terminal(tracepane, "a.json", "--time", "0..200ms@none") as screen:
        screen.wait("200ms 1 thread")
        assert "Frames" not in screen.type(";frames").wait("> frames", "my-code")
        screen.press("C-u").type("lag").wait("the event loop lagged")
        screen.press("Enter").wait("› jank")
