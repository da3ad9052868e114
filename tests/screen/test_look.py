"""Bars, chains, names and the sharing of room on the screens of a profile."""

import re

from shop_profile import write_shop
from terminal import Terminal
from trace_events import call, metadata, write_chrome

CHAIN = "clone3;start_thread;worker"


def folded(tracepane, *lines):
    path = tracepane.directory / "stacks.folded"
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def bar(screen, name):
    """The length in eighths of a cell of the bar on the first row with that name."""
    row = next(line for line in screen.splitlines() if re.search(f"[█-▏].* {name}", line))
    return sum(8 - (ord(block) - ord("█")) for block in re.search("[█-▏]+", row)[0])


def test_bars_are_on_one_scale(tracepane):
    with Terminal(tracepane, folded(tracepane, "main;big 600", "main;small 200")) as screen:
        tree = screen.wait("▾ main", "small")
        assert [bar(tree, name) for name in ("main", "big", "small")] == [64, 48, 16]
        table = screen.press("2").wait("Self▾", "small")
        assert [bar(table, name) for name in ("big", "small")] == [64, 21]


def test_a_chain_is_one_row_and_each_function_in_it_can_be_reached(tracepane):
    with Terminal(tracepane, folded(tracepane, f"{CHAIN};a 600", f"{CHAIN};b 400")) as screen:
        screen.wait("▾ clone3 › start_thread › worker", "Source a ")
        screen.press("Up").wait("Source worker ")
        screen.press("Left").wait("▸ clone3 › start_thread › worker")
        screen.press("Left").wait("Source start_thread ")
        screen.press("Left").wait("Source clone3 ")
        screen.press("Left").wait("▸ clone3\n")
        screen.press("Right").wait("▾ clone3 › start_thread › worker")
        screen.press("Right", "f").wait("focus start_thread", "▾ start_thread › worker")


def test_a_function_with_weight_of_its_own_ends_a_chain(tracepane):
    with Terminal(tracepane, folded(tracepane, "a;b;c;d 600", "a;b 400")) as screen:
        screen.wait("400 ▾ a › b\n", "600 c › d\n")


def test_a_long_chain_keeps_its_end_and_the_cursor(tracepane):
    stack = ";".join(f"function{i}" for i in range(40))
    with Terminal(tracepane, folded(tracepane, f"{stack} 500")) as screen:
        screen.wait("… › function37 › function38 › function39")
        screen.press(*["Left"] * 19).wait("… › function20 › … › function38 › function39")


def test_a_nearly_empty_side_leaves_the_width_to_the_flame_graph(tracepane):
    path = folded(tracepane, "main;left 900", "main;right 100")
    with Terminal(tracepane, path, "--screen", "flame", size=(160, 48)) as screen:
        screen.wait("▏right", "Details left")
        assert screen.find("▏right")[0] == 144


def test_a_thin_frame_has_its_whole_name_or_none(tracepane):
    path = folded(tracepane, "main;wide 900", "main;yielding 50", "main;io::put 50")
    with Terminal(tracepane, path, "--screen", "flame") as screen:
        assert "▏y" not in screen.wait("▏put")


def test_the_lines_of_other_functions_share_the_scale_of_the_source(tracepane):
    path = write_shop(tracepane.directory)
    with Terminal(tracepane, path, "--screen", "source", "--function", "parse") as screen:
        text = screen.wait("JSON.parse", "sum += price")
        lines = ("sum += price", "return JSON", "return round")
        assert [bar(text, re.escape(line)) for line in lines] == [32, 26, 6]


def test_closures_are_told_apart_on_screen(tracepane):
    scopes = "shop::warehouse::inventory::seasonal::discounts"
    names = ("rank_by_price", "drop_expired")
    path = folded(tracepane, *(f"main;{scopes}::{name}::{{{{closure}}}} 300" for name in names))
    with Terminal(tracepane, path, "--screen", "functions") as screen:
        screen.wait("rank_by_price::{…}", "drop_expired::{…}")


def test_names_that_only_spell_the_tid_take_no_column(tracepane):
    def titles(name):
        events = [metadata("thread_name", 1, 4711, name=name), call("f", 0, 9, tid=4711)]
        with Terminal(tracepane, write_chrome(tracepane.directory / "t.json", events)) as screen:
            return re.search("TID.*\n.*█", screen.press("5").wait("TID"))[0]

    assert "Thread" in titles("4712")
    assert "Thread" not in titles("4711")
