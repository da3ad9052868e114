"""Regular expressions after `/` and `&`, and the texts that only look like them."""

import pytest
from terminal import Terminal
from trace_events import complete, metadata, write_chrome

NAMES = ["operator()", "operator<", "a[0]", "a0", "foo.bar", "foo_bar", "std::vector<int>", "C++",
         "read_all", "write_all"]


@pytest.fixture
def names(tracepane):
    path = tracepane.directory / "names.folded"
    path.write_text("".join(f"main;{name} 10\n" for name in NAMES))
    return path


def test_a_text_that_a_name_holds_stays_a_text(tracepane, names):
    with Terminal(tracepane, names) as screen:
        screen.wait("Call tree")
        for text in ["operator()", "a[0]", "foo.bar", "std::vector<int>", "C++"]:
            screen.type(f"/{text}\r").wait(f"Source {text}")
            screen.type(f"&{text}\r").wait(f'"{text}" 10%')
            screen.press("Y").wait("--filter")
            screen.press("u").wait_gone(f'"{text}"')


def test_anything_else_is_an_expression(tracepane, names):
    with Terminal(tracepane, names) as screen:
        screen.wait("Call tree")
        screen.type("/^WR.*l$\r").wait("Source write_all")
        screen.type("&^(read|write)\r").wait("/^(read|write)/ 20%")
        screen.press("Y").wait("--match '^(read|write)'")
        screen.type("&\r").wait_gone("/^(read")
        screen.type("/(a*)*\r").wait("Not found: (a*)*; nor is it a regular expression")
        screen.type("&(a\r").wait("Not found: (a; nor is it a regular expression")


def test_the_flags_keep_the_two_apart(tracepane, names):
    assert set(tracepane.functions(names, "--filter", "foo.bar")) == {"main", "foo.bar"}
    assert set(tracepane.functions(names, "--match", "foo.bar")) == {"main", "foo.bar", "foo_bar"}
    assert "back-ref" in tracepane.error("report", "tree", names, "--match", r"(a)\1", status=2)


def test_the_timeline_takes_them_for_rows_and_slices(tracepane):
    events = []
    for tid, name in enumerate(["alpha", "beta", "gamma"], 1):
        events += [metadata("thread_name", name=name, tid=tid), complete(f"op{tid}", 0, 9, tid=tid)]
    with Terminal(tracepane, write_chrome(tracepane.directory / "t", events)) as screen:
        screen.wait("gamma")
        screen.type("/p[3-9]$\r").wait("Event op3")
        screen.type("&alpha|gamma\r").wait_gone("beta")
        screen.wait("op1", "op3")
