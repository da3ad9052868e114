"""The Profile, Functions, Source and Info screens, as a user meets them."""

import shlex

import pytest
from shop_profile import write_shop
from terminal import Terminal


@pytest.fixture
def shop(tracepane):
    with Terminal(tracepane, write_shop(tracepane.directory).name) as screen:
        screen.wait("sum += price(item)")
        yield screen


def test_the_first_screen_says_where_the_time_went(shop):
    assert shop.text().splitlines()[3:] == FIRST_SCREEN.splitlines()


def test_a_trickle_and_the_trunk_leave_room_for_what_is_heavy(tracepane):
    trunk, trickle = (";".join(f"{name}{i}" for i in range(20)) for name in ("start", "irq"))
    path = tracepane.directory / "deep.folded"
    path.write_text(f"{trunk};hot 66\n{trunk};hot;{trickle} 1\n{trunk};second 33\n")
    with Terminal(tracepane, path) as screen:
        assert "irq1" not in screen.wait("▸ hot", "second")
        screen.press("H").wait_cursor("irq19")


def test_moving_the_cursor_moves_every_other_pane(shop):
    shop.press("Down").wait("shop.js parse", "62.5% load", "37.5% checkout", "JSON.parse")
    shop.press("Left", "Left").wait("▸ checkout", "80.0% total")
    shop.press("g", "*").wait("load › parse")
    shop.press("H").wait_cursor("total")


def test_callers_can_be_walked_and_joined_into_a_fragment(shop):
    shop.press("Down", "Tab").wait_cursor("load")
    shop.press("+").wait("load › parse", "100.0% main")
    shop.press("-").wait("37.5% checkout")
    shop.press("Enter").wait("shop.js load")
    shop.press("BTab").wait_cursor("load")


def test_breadcrumbs_narrow_and_undo_widens(shop):
    shop.press("Up", "f").wait("All › focus checkout 75%")
    shop.press("Down", "x").wait("15%")
    shop.wait_cursor("parse")
    shop.press("u").wait("All › focus checkout 75%")
    shop.press("U").wait("15%")
    shop.press("L").wait("[x] 75.0% focus checkout", "[x] 15.0%")
    shop.press("Enter").wait("[ ] focus checkout", "[x] 40.0%")
    shop.press("Down", "x", "x").wait("100 samples", "All\n")


def test_a_filter_ignores_case_and_an_empty_result_says_what_to_do(shop):
    shop.type("&LOAD\r").wait("25 samples")
    shop.type("&nowhere\r").wait("Nothing is left in this selection")
    shop.type("&\r").wait("100 samples")


def test_inverting_keeps_the_function_and_survives_undo(shop):
    shop.press("Down", "i").wait("inverted", "40.0 ms 40.0 ms ▸ parse")
    shop.wait_cursor("parse")
    shop.press("Right").wait("25.0 ms · ▸ load")
    shop.press("x").wait("60 samples")
    shop.press("u").wait("100 samples", "inverted", "▾ parse")


def test_search_finds_closed_rows_heaviest_first(shop):
    shop.type("/PARSE\r").wait("Match 1 of 2; together they hold 40.0%", "load › parse")
    shop.wait_cursor("25.0 ms")
    shop.press("n").wait_cursor("15.0 ms")
    shop.type("/nowhere\r").wait("Not found: nowhere")


def test_functions_sort_regroup_and_lead_to_their_source(shop):
    shop.press("2").wait("Self▾", "Total 60.0 ms 60.0% 60 samples", "Self 60.0 ms 60.0%")
    assert shop.find("%  parse")[1] < shop.find("%  main")[1]
    shop.press("o").wait("Total▾")
    shop.wait_cursor("100 ms")
    shop.press("b", "l").wait("by source line")
    shop.type("/parse\r\r").wait_cursor("return JSON.")
    shop.press("q").wait("by source line")


def test_source_jumps_between_hot_lines_and_follows_calls(shop):
    shop.press("6").wait_cursor("sum += price")
    shop.press("]").wait_cursor("round(sum)")
    shop.press("F").wait("the line shop.js:20")
    shop.press("n").wait("All › line shop.js:20 10%")
    shop.press("u", "1", "Up", "Enter").wait_cursor("function checkout")
    shop.press("Down", "Enter").wait("shop.js total")
    shop.press("q").wait_cursor("total();")


def test_source_that_has_moved_can_be_located(tracepane):
    path = write_shop(tracepane.directory)
    (tracepane.directory / "moved").mkdir()
    (tracepane.directory / "shop.js").rename(tracepane.directory / "moved/shop.js")
    with Terminal(tracepane, path, size=(120, 30)) as screen:
        screen.wait("locates it", "50.0 ms 50.0 ms 19")
        screen.type("@mo\t").wait("now at: moved/")
        screen.type("s\t\r").wait("sum += price(item)")


def test_the_overview_chooses_the_columns(shop):
    shop.press("7").wait("[x] [x]", "Most time in total (60.0%)", "Real interval 1.00 ms")
    shop.press("Space").wait("[x] [ ]")
    assert "Total" not in shop.press("2").wait("Self▾").split("Callers")[0]


def test_the_copied_command_gives_the_same_screen(tracepane, shop):
    shop.press("Up", "f").wait("focus checkout")
    shop.press("2").wait_cursor("checkout")
    shop.press("Y").wait("Copied: tracepane shop.cpuprofile --focus checkout")
    with Terminal(tracepane, *shlex.split(shop.clipboard())[1:]) as again:
        again.wait("All › focus checkout 75%", "Self▾")
        again.wait_cursor("checkout")


@pytest.mark.parametrize(
    "steps, flags",
    [
        ([("j", "shop.js parse")], "--function parse --branch 1.1.1.2"),
        ([("2", "Self▾"), ("bl", "by source line"), ("oO", "Total▴")], "--by line --sort -total"),
        ([("3", "▏total"), ("kk\rjj", "zoomed")], "--flame-root 2"),
        ([("6", "Enter follow"), ("kk", "Enter follow")], "--cursor-line 17"),
    ],
)
def test_the_copied_command_keeps_the_cursor_and_the_order(tracepane, shop, steps, flags):
    for key, shown in steps:
        shop.type(key).wait(shown)
    shop.press("Y").wait("Copied: ")
    assert flags in shop.clipboard()
    with Terminal(tracepane, *shlex.split(shop.clipboard())[1:]) as again:
        again.wait(steps[-1][1])
        again.press("Y").wait("Copied: ")
        assert again.clipboard() == shop.clipboard()


@pytest.mark.parametrize("flag", ["--function", "--branch", "--cursor-line", "--by"])
def test_a_wrong_first_view_is_named(tracepane, flag):
    path = write_shop(tracepane.directory)
    with Terminal(tracepane, path, "--screen", "functions", flag, "nonsense") as screen:
        screen.wait(f"{flag} nonsense: ", "Self▾")


def test_the_tree_follows_the_flame_graphs_branch(shop):
    shop.press("3").wait("self 60.0 ms total")
    shop.press("Right").wait("self 15.0 ms parse")
    shop.press("1").wait_cursor("15.0 ms")


def test_a_click_on_a_breadcrumb_goes_back_to_it(shop):
    shop.type("&a\r&load\r&parse\r").wait('"parse" 25%')
    shop.click(*shop.find('"a"')).wait('All › "a" 100%')
    shop.press("U").wait('"load" 25%')


def test_a_prompt_recalls_its_own_answers(shop):
    shop.type("&load\ru/total\r&").press("Up", "Enter").wait('All › "load" 25%')


def test_the_editor_gets_the_line_and_the_path_as_arguments(tracepane):
    folder = tracepane.directory / "a $(b) 'c'"
    folder.mkdir()
    (tracepane.directory / "editor").write_text('printf "%s\\n" "$@" > arguments; exit 1\n')
    with Terminal(tracepane, write_shop(folder), env={"VISUAL": "sh editor -n"}) as screen:
        screen.wait("sum += price")
        screen.press("e").wait("The editor failed", "Call tree")
    arguments = (tracepane.directory / "arguments").read_text().splitlines()
    assert arguments == ["-n", "+19", str(folder / "shop.js")]


def test_the_mouse_picks_rows_sorts_and_switches_screens(shop):
    shop.click(*shop.find("▸ load")).wait("shop.js load")
    shop.click(*shop.find("▾ checkout"), times=2)
    shop.wait("▸ checkout")
    shop.click(*shop.find("2 Functions")).wait("Self▾")
    shop.click(*shop.find("Function\n")).wait("Function▾")


def test_panes_maximise_fold_and_grow(shop):
    assert "Callers" not in shop.press("z").wait_gone("shop.js")
    shop.press("q", "Tab", "Tab", "Tab", "Z").wait("▸ Source")
    before = shop.find("Callers")[0]
    shop.press("Tab", ">", ">")
    shop.resize(120, 24).until(lambda _: shop.find("Callers")[0] > before + 35, "a wider tree")


def test_a_comparison_shows_changes_in_every_pane(tracepane):
    old, new = write_shop(tracepane.directory, "old", 20), write_shop(tracepane.directory, "new")
    with Terminal(tracepane, "diff", old, new, size=(120, 30)) as screen:
        screen.wait("old → new", "200.0% 20.0 ms 60.0 ms", "+40.0 ms checkout", "sum += price")
        screen.press("3").wait("20.0 ms → 60.0 ms +40.0 ms total")
        screen.press("D", "n").wait("normalised", "33.3 ms → 60.0 ms")


def test_two_ranges_of_one_trace_can_be_compared(shop):
    shop.type("FT0..25ms\r").wait("25 samples")
    shop.type("Db").wait("vs 0..25ms")
    shop.type("FT25ms..100ms\r").wait("+200.0%", "+60.0 ms", "-25.0 ms")


FIRST_SCREEN = """\
─ Call tree ────────── i invert  f focus  H heaviest ─┬─ Callers ───────────────
   Total           Self  Function                     │ 100.0%  checkout
  100 ms ██████       ·  ▾ (root) › main              │
 75.0 ms ████▌        ·    ▾ checkout                 │
 60.0 ms ███▋   60.0 ms        total                  │
 15.0 ms ▉      15.0 ms        parse                  ├─ Callees ───────────────
 25.0 ms █▌           ·    ▸ load                     │ 100.0%  (self)
                                                      │
                                                      │
                                                      │
                                                      │
                                                      │
─ Source  shop.js  total ─────────────────────────────┴─────────────────────────
   Total         Self  Line  Source
       ·            ·    15
       ·            ·    16  function total() {
       ·            ·    17   let sum = 0;
       ·            ·    18   for (const item of basket)
 50.0 ms ████ 50.0 ms    19    sum += price(item);
 10.0 ms ▊    10.0 ms    20   return round(sum);
 1 Profile 2 Functions 3 Flame 4 Timeline 5 Threads 6 Source 7 Info 8 Findings ?
"""


def test_functions_open_at_the_top_unless_the_user_chose_one_further_down(tracepane):
    stacks = [f"main;part{i};leaf{i} {99 - i}\n" for i in range(40)]
    stacks += [f"main;wide;small{i} 60\n" for i in range(3)]
    (tracepane.directory / "flat").write_text("".join(stacks))
    with Terminal(tracepane, "flat") as screen:
        screen.wait_cursor("small0")
        screen.press("2").wait_cursor("leaf0")
    with Terminal(tracepane, "flat", "--function", "small0") as screen:
        screen.wait_cursor("small0")
        screen.press("2").wait("Functions", "↑")
        screen.wait_cursor("small0")
