"""The captions of narrow slices."""

from terminal import Terminal
from trace_events import complete, write_chrome


def test_a_caption_does_not_run_on_below_another_slice(tracepane):
    def shows_caption(start_of_next):
        events = [complete("first", 0, 100), complete("tiny_child", 10, 10),
                  complete("next", start_of_next, 10000 - start_of_next)]
        with Terminal(tracepane, write_chrome(tracepane.directory / "t", events)) as screen:
            return "tiny_child" in screen.wait("next", "─ Event").split("─ Event")[0]

    assert shows_caption(8000) and not shows_caption(200)
