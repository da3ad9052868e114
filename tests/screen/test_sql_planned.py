"""Queries that run on the columns, in the console."""

from terminal import Terminal
from trace_events import complete, write_chrome


def test_their_rows_lead_to_places_and_they_can_be_stopped(tracepane, tmp_path):
    trace = write_chrome(tmp_path / "io.json", [
        complete("pread", 1000, 700, args={"file": "short.npz"}),
        complete("pread", 4000, 3000, args={"file": "long.npz"}),
    ])
    with Terminal(tracepane, trace, env={"TRACEPANE_SQL_PIECE": "1"}) as screen:
        screen.wait("Tracks")
        screen.press(":").paste("SELECT id AS shortest, min(dur) FROM slice GROUP BY name")
        screen.press("Enter").wait("1 row ", "700000")
        screen.press("Enter").wait("Timeline", "short.npz")
        screen.press("q").wait("1 row ")
        screen.paste("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
                     "SELECT sum(dur) FROM slice WHERE dur > (SELECT count(*) FROM n)")
        screen.press("Enter").wait("Running")
        screen.press("C-c").wait("Stopped")
        screen.press("C-c").type("select sum(dur) from slice\r").wait("3700000")
