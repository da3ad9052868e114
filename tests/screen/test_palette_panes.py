"""The command palette leads to panes, on whatever screen they are."""

from terminal import Terminal


def test_a_pane_is_found_by_its_name(tracepane):
    (tracepane.directory / "a.folded").write_text("main;load;parse 30\nmain;draw 10\n")
    with Terminal(tracepane, "a.folded") as screen:
        screen.wait("─ Call tree")
        screen.type("3").wait_gone("─ Call tree")
        screen.type(";callers").wait("1 Callers pane")
        screen.press("Enter", "z").wait("─ Callers", "load")
        screen.wait_gone("─ Call tree")
