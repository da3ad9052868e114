"""The browser opens on the first finding, as a choice that can be undone."""

import shlex

from shop_profile import write_shop
from terminal import Terminal
from trace_events import complete, write_chrome


def write_requests(tracepane):
    """One request of forty takes a hundred times as long, in a call that the others lack."""
    events = [complete("request", 2000 * i + (200000 if i > 30 else 0), 1000)
              for i in range(40) if i != 30]
    events += [complete("request", 60000, 150000), complete("rebuild", 60010, 80000),
               complete("reload", 140020, 69000)]
    return write_chrome(tracepane.directory / "requests.json", events)


def test_the_first_screen_states_the_finding_and_shows_its_line(tracepane):
    with Terminal(tracepane, write_shop(tracepane.directory), findings=True) as screen:
        lines = screen.wait(" 1 total takes", "sum += price").splitlines()
        assert lines[1].startswith(" 1 total takes") and "Timeline" in "".join(lines[2:4])
        screen.press("8").wait("─ Findings", "total takes")
        screen.press("Enter").wait("Call tree", "sum += price")


def test_the_evidence_is_a_place_and_its_command_gives_the_same_screen(tracepane):
    path = write_requests(tracepane)
    first = tracepane.rows("findings", path)[0]
    assert first["kind"] == "outliers"
    with Terminal(tracepane, path, findings=True) as screen:
        screen.wait(" 1 request usually takes", "Event request 150 ms")
        screen.press("q").wait("exit 0")
    with Terminal(tracepane, *shlex.split(first["command"])[1:]) as screen:
        screen.wait("Event request 150 ms")


def test_the_banner_starts_with_the_finding_that_is_shown(tracepane):
    path = write_requests(tracepane)
    second = tracepane.rows("findings", path)[1]["text"]
    with Terminal(tracepane, path, findings=True) as screen:
        screen.wait(" 1 request usually takes", "2 findings")
        screen.press("8", "Down", "Enter")
        screen.until(lambda text: text.splitlines()[1].startswith(f" 2 {second[:30]}"), second)


def test_a_flag_wins_and_other_selections_have_their_own_findings(tracepane):
    path = write_shop(tracepane.directory)
    with Terminal(tracepane, path, "--function", "parse", findings=True) as screen:
        screen.wait(" 1 total takes", "Source shop.js parse")
        screen.press("f").wait("All › focus parse")
        screen.wait_gone("total takes")
        screen.press("8").wait("parse takes 100.0%")


def test_a_wrong_line_of_the_config_covers_no_pane(tracepane):
    config = tracepane.directory / "config/tracepane/config"
    config.parent.mkdir(parents=True)
    config.write_text("bind X nonsense\n")
    with Terminal(tracepane, write_shop(tracepane.directory), findings=True,
                  env={"XDG_CONFIG_HOME": str(config.parents[1])}) as screen:
        screen.wait("nonsense", " 1 total takes", "sum += price")
        screen.press("Down").wait_gone("nonsense")
