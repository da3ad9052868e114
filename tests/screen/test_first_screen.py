"""What the first screen shows of a finding, and the names on it."""

import re

import pytest
from terminal import Terminal
from trace_events import complete, metadata, write_chrome


def folded(tracepane, *lines):
    path = tracepane.directory / "stacks.folded"
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def test_only_the_way_to_a_finding_is_open(tracepane):
    path = folded(tracepane, "main;serve;rest;usleep 9000", "main;serve;rest;log 10",
                  "main;work;checksum 600", "main;work;parse 100")
    with Terminal(tracepane, path, findings=True) as screen:
        assert "usleep" not in screen.wait("checksum takes", "▸ serve", "▾ work", "Source checksum")


def test_a_chain_keeps_the_users_function(tracepane):
    kernel = ";".join(f"a_long_name_in_the_kernel_{i}_[k]" for i in range(4))
    path = folded(tracepane, f"main;wait_for_the_next_request;{kernel} 900", "main;work 100")
    with Terminal(tracepane, path) as screen:
        screen.wait("a_long_name_in_the_kernel_3")
        screen.press("Down").wait("Source work", "wait_for_the_next_request › …")


@pytest.mark.parametrize("length", range(39, 46))
def test_a_number_stays_with_its_unit(tracepane, length):
    path = write_chrome(tracepane.directory / "app.json", [complete("x" * length, 0, 61100)])
    with Terminal(tracepane, path, findings=True) as screen:
        assert "(61.1 ms" in screen.wait("takes 100.0%", "time)")
    tracepane.env["COLUMNS"] = "80"
    assert "(61.1 ms" in tracepane.text("report", "findings", path)


def test_a_compilers_slices_show_their_subjects(tracepane):
    path = write_chrome(tracepane.directory / "a.json", [
        complete("ExecuteCompiler", 0, 1500),
        complete("ParseClass", 1000, 500, args={"detail": "Grid"}),
        complete("Source", 0, 500, args={"detail": "/src/include/all.h"}),
        complete("InstantiateClass", 500, 500, args={"detail": "Matrix<float>"})])
    with Terminal(tracepane, path, "--screen", "timeline") as screen:
        screen.wait("▏all.h", "▏Matrix<float>", "▏ParseClass Grid")


def test_the_strips_rows_keep_their_bars_when_it_scrolls(tracepane):
    events = []
    for tid in range(1, 41):
        events += [metadata("thread_name", 1, tid, name=f"{chr(65 + tid % 26)}{tid}task"),
                   complete("job", 0, 1000 * (41 - tid), tid=tid)]
    path = write_chrome(tracepane.directory / "many.json", events)

    def bars(text):
        return dict(re.findall(r"(\w+task) +([▁-█]+)", text))
    with Terminal(tracepane, path, "--screen", "profile") as screen:
        screen.wait("B1task")
        before = bars(screen.press("BTab", "z").wait("P15task"))
        after = bars(screen.press(*["Down"] * 24).wait("Z25task"))
        assert "B1task" not in after and after["P15task"] == before["P15task"]
        assert len(after["Z25task"]) < len(after["P15task"])
