"""The strip above most screens, and the Threads screen."""

import json
import re

import pytest
from gecko_profiles import MAIN, page, profile, thread
from perfetto_writer import app_start
from shop_profile import write_shop
from terminal import Terminal
from trace_events import call, complete, metadata, write_chrome, write_dftracer

GREEN, RED = "38;5;34m", "38;5;160m"


def cells_in(colour, styled, label):
    """How many cells of the row with that label have the colour."""
    line = next(line for line in styled.splitlines() if label in line)
    return sum(map(len, re.findall(f"{colour}([^\x1b]*)", line)))


def wait_cells(screen, colour, label, holds):
    screen.until(lambda styled: holds(cells_in(colour, styled, label)), colour, screen.styled)


def write_gecko(tracepane, *threads):
    (tracepane.directory / "gecko").write_text(json.dumps(profile(0, list(threads), [])))
    return "gecko"


@pytest.fixture
def crowd(tracepane):
    """Two thousand threads in 100 processes. Each works for 10 ms, and the first ones longer."""
    events = []
    for tid in range(1, 2001):
        pid = (tid + 19) // 20
        events += [
            metadata("process_name", pid, tid, name=f"server{pid}"),
            metadata("thread_name", pid, tid, name=f"t{tid}"),
            complete(f"job{tid}", 0, 1000 * max(110 - 10 * tid, 10), pid=pid, tid=tid),
        ]
    path = write_chrome(tracepane.directory / "crowd", events)
    with Terminal(tracepane, path, "--screen", "profile") as screen:
        screen.wait("Timeline +199", "job1")
        yield screen


def test_height_is_how_busy_and_a_gap_has_no_events(tracepane):
    events = [complete("poll", 10 * i, 6) for i in range(1000)] + [complete("run", 20000, 10000)]
    path = write_chrome(tracepane.directory / "t", [metadata("thread_name", name="Main"), *events])
    with Terminal(tracepane, path, "--screen", "profile") as screen:
        screen.until(lambda text: re.search("Main +▄{20,}.? {20,}.?▇{20,}", text), "two steps")


def test_a_wait_is_drawn_apart_from_work(tracepane):
    with Terminal(tracepane, tracepane.data / "android.pftrace", "--screen", "threads") as screen:
        screen.until(lambda text: re.search("com.shop +.*▇▇▇.?[╍▒]{3,}.?▇▇▇", text), "a wait")


def test_like_threads_share_a_row_until_it_is_opened(tracepane):
    events = []
    for tid, name in enumerate(["flusher", "worker-1", "worker-2", "worker-3", "worker-4"], 2):
        events += [metadata("thread_name", 1, tid, name=name), complete("job", 0, 50, tid=tid)]
    path = write_chrome(tracepane.directory / "t", events)
    with Terminal(tracepane, path, "--screen", "profile", size=(80, 40)) as screen:
        text = screen.wait("worker ×4", "flusher")
        assert text.index("worker") < text.index("flusher")
        screen.press("BTab", "*").wait("worker-1", "worker-4")
        screen.press("j", "*").wait("worker ×4")
        screen.press("f").wait("4 slices")


def test_a_rank_is_one_row(tracepane):
    for rank in 0, 1:
        path = tracepane.directory / f"rank{rank}.json"
        events = [complete("step", 0, 50, pid=10 + rank, tid=tid) for tid in (1, 2)]
        path.write_text(json.dumps({"distributedInfo": {"rank": rank}, "traceEvents": events}))
    with Terminal(tracepane, "rank0.json", "rank1.json", "--screen", "profile") as screen:
        screen.wait("rank 0 ×2", "rank 1 ×2")


def test_main_threads_of_one_name_are_called_after_their_processes(tracepane):
    events = []
    for pid, name in (1, "Browser"), (2, "Tab"), (3, "Tab"):
        events += [
            metadata("process_name", pid, pid, name=name),
            metadata("thread_name", pid, pid, name="Main"),
            complete("job", 0, 50, pid=pid, tid=pid),
        ]
    path = write_chrome(tracepane.directory / "t", events)
    with Terminal(tracepane, path, "--screen", "profile") as screen:
        screen.wait("Browser ▇", "Tab 2 ▇", "Tab 3 ▇")


def test_green_follows_the_cursors_node(tracepane):
    with Terminal(tracepane, write_shop(tracepane.directory)) as screen:
        screen.wait_cursor("total")
        wait_cells(screen, GREEN, "▇", lambda cells: 38 <= cells <= 43)
        screen.press("Down")
        wait_cells(screen, GREEN, "▇", lambda cells: 8 <= cells <= 12)


def test_lag_fades_to_red_and_a_filter_leaves_dots(tracepane):
    late = [(MAIN + ["spin"], 10 * i, 12 * i) for i in range(100)]
    idle = [(MAIN + ["wait"], 10 * i, 0) for i in range(100, 300)]
    path = write_gecko(tracepane, thread("Content", 1, 1, late + idle, []))
    with Terminal(tracepane, path) as screen:
        screen.wait_cursor("wait")
        wait_cells(screen, RED, "▇", lambda cells: 4 <= cells <= 10)
        screen.press("&").type("SPIN").press("Enter").wait("▇" + "·" * 40)


def test_a_range_is_a_preview_until_enter(tracepane):
    with Terminal(tracepane, write_shop(tracepane.directory)) as screen:
        screen.wait("100 samples")
        screen.press("v", *"hhhhhh").wait("All › [", "11.0 ms 11.0 ms", "total ‹ checkout")
        screen.press("Escape").wait_gone("All ›")
        screen.press("v", *"hhhhhh", "v", "Enter").wait("All › 0.0")
        screen.wait_gone("─0s─")
        screen.press("u").wait("─0s─", "100 samples")


def test_enter_goes_from_the_stack_under_the_cursor_to_its_source(tracepane):
    with Terminal(tracepane, write_shop(tracepane.directory)) as screen:
        column, row = screen.find("▇")
        screen.click(column + 3, row).wait("parse ‹ load ‹ main")
        screen.press("Enter").wait("Source shop.js parse", "JSON.parse")


def test_regions_of_time_by_threads_add_up(crowd):
    crowd.press("v", "l", "j", "v", "j", "j", "V", "h", "Space", "v", "Enter")
    crowd.wait("All › 2 regions", "33.3% 3.12 ms job1", "job2", "job4")
    crowd.press("Y").wait("@1,2", "@4")


def test_the_mouse_adds_a_region_while_control_is_held(crowd):
    column, row = crowd.find("t1 ")
    crowd.drag((column + 30, row), (column + 35, row)).wait("1 slice ")
    start, end = (f"{column + cells};{row + 3}" for cells in (40, 45))
    crowd.type(f"\x1b[<16;{start}M\x1b[<48;{end}M\x1b[<16;{end}m").wait("[2 regions]", "ms job3")


@pytest.mark.parametrize("width", [60, 80, 160])
def test_the_share_of_two_regions_stands_beside_both(tracepane, width):
    regions = "--time", "0..10ms", "--time", "50ms..100ms"
    shop = write_shop(tracepane.directory)
    with Terminal(tracepane, shop, *regions, size=(width, 30)) as screen:
        screen.wait("› 0..10ms + 50ms..100ms 60%")
        screen.press("7")
        screen.wait("0.00000s to 0.01000s (10.0 ms)", "0.05000s to 0.09900s (49.0 ms)")


def test_the_tall_strip_names_processes_and_finds_one_of_thousands(crowd):
    crowd.press("BTab", "z").wait("server1 ┌t1")
    crowd.press("/").type("t1987").press("Enter").wait("0.050s server100")
    crowd.press("F").wait("the thread t1987", "the process server100")
    crowd.press("p").wait("20 slices")


def test_threads_processes_and_categories_narrow_the_selection(tracepane):
    (tracepane.directory / "page").write_text(json.dumps(page()))
    with Terminal(tracepane, "page", "--screen", "threads") as screen:
        screen.wait("130 ms 54.2% 9 Compositor", "90.0 ms 37.5% JavaScript")
        screen.press("x").wait("11 samples")
        screen.press("u", "Tab", "j").wait("24 samples")
        screen.press("j", "Enter").wait("9 samples", "JavaScript")


def test_a_sampled_program_lists_its_processes_and_states(tracepane):
    tracepane.needs("expat")
    with Terminal(tracepane, tracepane.data / "tool.er", "--screen", "threads") as screen:
        screen.wait("Processes", "100.0% 50 tool", "by state of the samples")
        screen.press("Enter").wait("Tracks", "Utilisation")


def test_a_slice_name_selects_the_time_inside_it(tracepane):
    (tracepane.directory / "app").write_bytes(app_start().proto())
    with Terminal(tracepane, "app", "--screen", "threads") as screen:
        screen.wait("23.3 ms 6.80 ms 17.9 ms", "Frames by app")
        screen.press("Tab", "/").type("inflate").press("Enter", "z").wait("From Below Count")
        screen.press("z", "Enter").wait("during inflate", "8.00 ms 4.00 ms · · 4.00 ms")
        screen.press("W").wait("inflate on com.shop", "CPU 0 ran kworker/0:1")


def test_io_by_each_grouping_and_a_row_as_the_selection(tracepane):
    with Terminal(tracepane, tracepane.data / "training.pfw", "--screen", "threads") as screen:
        screen.wait("16 calls, 1.88 MiB", "28.4 MiB/s pread")
        screen.press("Tab", "Tab", "b").wait("by file")
        screen.press("b").wait("by host", "node1")
        screen.press("Enter").wait("All › host", "8 calls")
        screen.press("b", "b").wait("by size", "█")
        screen.press("b").wait("by time", "Bandwidth")


def test_calls_that_ran_at_once_are_explained(tracepane):
    calls = [call("read", 0, 1000, pid=pid, ret=4096) for pid in (1, 2, 3)]
    path = write_dftracer(tracepane.directory / "job.pfw", calls)
    with Terminal(tracepane, path, "--screen", "threads") as screen:
        screen.wait("3 slices over 1.00 ms", "ran at once", "3.00 ms 1.00 ms", "z larger")


def test_a_low_histogram_joins_its_bars_and_loses_no_slice(tracepane):
    events = [complete("step", 5000 * i, 2 ** (i - 12) if i > 12 else 0) for i in range(24)]
    path = write_chrome(tracepane.directory / "t", events)
    with Terminal(tracepane, path, "--screen", "threads", size=(160, 14)) as screen:
        text = screen.wait("Durations of step", "0 ns 1 ns 13")
        assert sum(map(int, re.findall(r"│.*s +(\d+)", text))) == 24
        assert re.search(r"us +0 ns +2.05 ms", text), "the median is zero"


def test_a_wait_is_never_in_the_green_of_running(tracepane):
    with Terminal(tracepane, tracepane.data / "android.pftrace", "--screen", "profile") as screen:
        screen.until(lambda styled: re.search("38;5;172m[╍▒]", styled), "a wait", screen.styled)
        assert not re.search(f"{GREEN}[^\x1b]*[╍▒]", screen.styled())
