"""The Timeline screen and `W`, on a system trace, on slices and on samples."""

import json
import re

import pytest
from gecko_profiles import page
from perfetto_writer import SystemTrace, app_start, at
from shop_profile import write_shop
from terminal import Terminal
from trace_events import call, complete, event, metadata, record, write_chrome, write_dftracer

FIRST_SIGHT = """\
─ Tracks ────────────0s──────────10ms────────20ms────────30ms─────────40ms─────┤
▾ CPUs ─────────────────────────────────────────────────────────────────────────
   CPU 0             ▏      ▏    ▏      ╎       ▏    ▏com.shop          ▏
   CPU 1             ▃                  ▏     ▏                  ▏RenderThread
▾ CPU counters ─────────────────────────────────────────────────────────────────
   CPU 0 cpufreq              ▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇▇
   └   max 2,400 MHz ███████████████████████████████████████████████████████████
▾ com.shop 4211 ────────────────────────────────────────────────────────────────
   Expected Timeline                    ╎                    ▏11.0 ms
   Actual Timeline                      ╎                    ▏!14.0 ms
   com.shop 4211     ━━━━━━━┄┄┄┄┄━━━━━━━·········┄┄┄┄━━━━━━━━━━━━━······━━━╸····
   │                  ▏activityStart                         ▏Choreograph…
   └┈┈┈┈┈┈┈┈┈┈┈┈┈┈┈┈   ▏inflate        ▏binder transa…▏          ▏postAn…
   RenderThread 4230                    ╎                        ━━━━━━━━━━━━━━━
   └┈┈┈┈┈┈┈┈┈┈┈┈┈┈┈┈                    ╎                        ▏DrawFrame
   visible items                        ╎                     ▄▄▄▄▄▄▄▄▄▄▄▄▇▇▇▇▇▇
 ━━━━━━━━━━ 0.0160s  ! 1 janky    w in  s out  ] next  H longest  W why  / find
─ Event  activityStart  30.0 ms  at 0.001s ─────────────────────────────────────
 ━ running  15.2 ms        ┄ runnable 6.70 ms        · sleeping 8.10 ms
 self       3.90 ms        thread     com.shop 4211  ts         12001000000 ns
 dur        30000000 ns    id         0
"""


def timeline_of(tracepane, path, **options):
    return Terminal(tracepane, path, "--screen", "timeline", **options)


def find(screen, text):
    return screen.press("/").type(text).press("Enter")


@pytest.fixture
def android(tracepane):
    (tracepane.directory / "app").write_bytes(app_start().proto())
    with timeline_of(tracepane, "app") as screen:
        screen.wait("activityStart 30.0 ms")
        yield screen


def test_from_a_slice_to_its_server_and_from_a_thread_to_who_had_its_cpu(android):
    find(android, "com.shop").wait("threads 2")
    android.press("H").wait("activityStart 30.0 ms")
    android.press("W").wait("running 50.7%", "runnable 22.3%", "sleeping 27.0%")
    android.press("q", "H").wait("inflate 12.0 ms")
    find(android, "binder transaction").wait("waited for 7.60 ms in system_server")
    android.press("Enter").wait("binder reply 7.60 ms", "blocked 4.00 ms")
    android.press("(", "W").wait("Binder call to system_server", "folio_wait_bit, for I/O")
    android.press("5", "o").wait("Runnable▾", "6.80 ms")
    android.press("H").wait("runnable (R+) 4.00 ms", "which ran kworker/0:1")
    android.press("Enter").wait("CPU 0: kworker/0:1 4.00 ms")


def test_the_first_sight_has_every_kind_of_row(android):
    assert android.text().splitlines()[1:22] == FIRST_SIGHT.splitlines()


def test_from_a_sleep_to_its_waker_and_from_a_thread_to_its_cpu(android):
    android.press("k").wait("sleeping (S) 8.10 ms", "woken by binder:812_3 830")
    android.press("K").wait("Event running", "on CPU 1", "thread binder:812_3 830")
    android.press("[", "[").wait("blocked (D) 4.00 ms", "in folio_wait_bit", "I/O wait yes")
    android.press("]", "]", "C").wait("CPU 1: binder:812_3", "then sleeping")
    android.press("C").wait("Event running 2.30 ms")


def test_stepping_through_slices_and_zooming_to_one(android):
    android.press("}").wait("Event inflate 12.0 ms", "ts 12002000000", "dur 12000000")
    android.press("]", "]").wait("Event onResume 3.00 ms")
    android.press(".").wait("─28ms─", "─29ms─")
    android.press("{").wait("Event activityStart")
    android.press("{").wait("Event com.shop 4211", "threads 2")
    android.press("0", "t", "t").wait("Event Actual Timeline")
    android.press("]").wait("janky frame 101 14.0 ms", "jank App Deadline Missed")


def test_rows_fold_pin_and_filter(android):
    android.press("{", "Space").wait_gone("RenderThread 4230")
    android.press("Enter").wait("RenderThread 4230")
    find(android, "RenderThread").press("p").wait("• RenderThread")
    android.press("&").type("flinger").press("Enter").wait("&flinger", "▾ surfaceflinger")
    assert "CPU 0" not in android.text().split("Event")[0]
    assert "DrawFrame" in android.text()


def test_filters_on_what_is_under_the_cursor(android):
    android.press("F").wait("the time 0.001s..0.031s", "the thread com.shop 4211")
    android.press("p").wait("All › pid 4211")
    android.press("F", "r").wait("› 0.001s..0.031s")
    android.press("u", "u", "g", "j", "F").wait("u CPU 0")


def test_why_about_a_region_and_about_a_line_of_the_answer(android):
    android.press("v", *"lllllllll", "W").wait("Why 8.14 ms", "Binder call to system_server")
    android.press("j", "W").wait("binder reply on system_server")
    android.press("q").wait("Why 8.14 ms")
    android.press("j", "Enter").wait("Event binder reply")


def test_every_line_of_an_answer_can_be_entered(tracepane, android):
    android.press("W").wait("in inflate")
    android.press("j", "j", "j", "j", "j", "*", "g")
    titles = {"slice": "", "thread_state": "", "sched": "CPU "}
    for row in tracepane.rows("why", "app"):
        (dur,) = tracepane.sql("app", f"select dur from {row['table']} where id = {row['id']}")[0]
        length = f"{dur / 1e6:#.3g} ms" if dur >= 1e6 else f"{dur / 1e3:.0f} us"
        android.press("Enter").wait(f"Event {titles[row['table']]}", f" {length} at ")
        android.press("q").wait("─ Why")
        android.press("j")


def test_states_and_boxes_are_told_apart_in_plain_ascii(tracepane):
    plain = {"LC_ALL": "C", "NO_COLOR": "1"}
    with timeline_of(tracepane, tracepane.data / "android.pftrace", env=plain) as screen:
        text = screen.wait("=====-----=======.........----=====", "|inflate______")
        assert text.isascii()
        find(screen, "binder:").wait("==xxxxx===.")


def crowded_machine():
    """Twelve processes that run one after another; the last is an app with many threads."""
    trace = SystemTrace()
    app = "com.example.department.store"
    trace.process(900, app, {901: "RenderThread", **{910 + i: f"pool {i}" for i in range(20)}})
    for i in range(11):
        trace.process(100 + i, f"daemon{i}")
    for turn, tid in enumerate([*range(100, 111), *range(910, 930), 901, 900]):
        trace.switch(at(10 * turn), 0, tid)
        trace.begin(at(10 * turn + 1), 0, f"work of {trace.names[tid]}!")
        trace.end(at(10 * turn + 9), 0)
    trace.switch(at(330), 0, 0)
    return trace


def test_of_many_processes_the_first_starts_open_and_idle_rows_make_room(tracepane):
    (tracepane.directory / "crowd").write_bytes(crowded_machine().proto())
    with timeline_of(tracepane, "crowd") as screen:
        screen.wait("▾ com.example.department.store", "main thread", "Event work of")
        screen.press("0", "{", "Space").wait("▸ …department.store", "▸ daemon0", "threads 22")
        screen.press("H", ".").wait("Event work of", "21 idle rows hidden")
        assert "daemon" not in screen.text()
        screen.press("i").wait("RenderThread", "pool 0")


def test_why_without_scheduling_says_so(tracepane):
    path = write_chrome(tracepane.directory / "t", [complete("a", 0, 9)])
    with timeline_of(tracepane, path) as screen:
        screen.wait("Event a")
        text = screen.press("W").wait("100.0% in a", "no scheduling data")
        assert "unknown" not in text and "not recorded" not in text


def test_janky_frames_are_found_in_an_app_that_only_its_layer_names(tracepane):
    trace = SystemTrace()
    for token, jank in enumerate([1, 64, 128, 8, 1]):
        time = range(at(20 * token), at(20 * token + 10 + token))
        trace.frame(77, token, time, time, jank, "TX - org.notes/org.notes.Main#3")
    (tracepane.directory / "frames").write_bytes(trace.proto())
    assert tracepane.report("why", "frames", "--process", "org.notes")["dur"] == 14_000_000
    with timeline_of(tracepane, "frames") as screen:
        screen.wait("▾ org.notes 77", "! 2 janky")
        screen.press("!").wait("janky frame 1 11.0 ms", "jank App Deadline Missed", "1 of 2")
        screen.press("!").wait("janky frame 3 13.0 ms", "jank Display HAL")
        screen.press("N").wait("janky frame 1 ", "1 of 2")
        screen.press("n").wait("janky frame 3 ", "2 of 2")
        screen.press("Escape").wait("! 2 janky")
        find(screen, "deadline").wait("janky frame 1 ", "1 of 1")
        screen.press("!").wait(" of 2")


def test_a_launch_leads_to_the_main_thread_of_its_app(tracepane):
    trace = app_start()
    for name in "launching: com.shop", "launchingActivity#7":
        trace.mark(at(0.2), 1, f"S|812|{name}|0")
        trace.mark(at(44), 1, f"F|812|{name}|0")
    trace.mark(at(44.1), 1, "I|812|launchingActivity#7:completed-cold:com.shop")
    (tracepane.directory / "launch").write_bytes(trace.proto())
    assert tracepane.report("why", "launch", "--slice", "launchingActivity#7")["tid"] == 4211
    with timeline_of(tracepane, "launch") as screen:
        screen.wait("Event activityStart")
        find(screen, "launching:").wait("app com.shop 4211 Enter: go")
        screen.press("W").wait("launching: com.shop on com.shop", "in inflate")
        screen.press("q", "Enter").wait("thread com.shop 4211")


def test_a_path_comes_first_and_keeps_its_end_and_a_hash_comes_last(tracepane):
    name = "/" + "scratch/" * 20 + "shard-17.npz"
    events = [record("FH", name, 5), call("read", 0, 9, fhash=5, ret=1)]
    with Terminal(tracepane, write_dftracer(tracepane.directory / "t.pfw", events)) as screen:
        text = screen.wait("Tracks", "fname …", "/shard-17.npz", "thread 1", "fhash 5")
        assert text.index("fname") < text.index(" ret ") < text.index(" dur ") < text.index("fhash")


def test_slices_open_on_the_timeline_and_the_tree_has_no_empty_source(tracepane):
    with Terminal(tracepane, tracepane.data / "training.pfw") as screen:
        screen.wait("Tracks", "32 slices over 202 ms", "rank 1 tid 11")
        assert "─ Source" not in screen.press("1").wait("Call tree")
        screen.press("Y").wait("--screen profile")
        screen.press("4", "q").wait("exit 0")


def test_scheduling_alone_opens_on_the_timeline_and_names_a_process_after_its_thread(tracepane):
    trace = SystemTrace()
    trace.process(40, "cron")
    trace.switch(at(0), 0, 40)
    trace.switch(at(5), 0, 0)
    (tracepane.directory / "sched").write_text(trace.text())
    with Terminal(tracepane, "sched") as screen:
        screen.wait("Tracks", "▾ cron 40")


def test_the_helps_introduction_scrolls_away(android):
    android.press("?").wait("A thread has a line of states")
    android.press("PageDown").wait_gone("A thread has a line of states")


def test_a_lone_short_slice_is_found_among_hours(tracepane):
    hour = 3600e6
    events = [
        metadata("thread_name", name="worker"),
        complete("night", 0, 3 * hour),
        complete("blink", hour, 0.004, args={"file": "a.db", "tries": {"left": 2}}),
        event("B", "never ends", 2 * hour, tid=2),
        *(event("C", "queue", ts, args={"n": n}) for ts, n in [(0, 5), (2 * hour, 7)]),
    ]
    with timeline_of(tracepane, write_chrome(tracepane.directory / "t", events)) as screen:
        screen.wait("▏blink", "»", "max 7")
        find(screen, "blink").wait("blink 4 ns", "file a.db", "tries.left 2", "─ 5 ─")
        find(screen, "never").wait("dur did not end")


def test_a_search_starts_on_the_cursors_thread_and_with_whole_names(tracepane):
    events = [
        complete("frame", 0, 100),
        complete("load all", 10, 5),
        complete("load", 50, 6),
        complete("load", 5, 7, tid=2),
    ]
    with timeline_of(tracepane, write_chrome(tracepane.directory / "t", events)) as screen:
        screen.wait("Event frame")
        find(screen, "LOAD").wait("load 6.00 us", "1 of 3")
        screen.press("n").wait("load 7.00 us", "2 of 3")
        screen.press("n").wait("load all 5.00 us")
        screen.press("N").wait("load 7.00 us")


def test_a_sentence_that_ends_in_a_method_keeps_its_start(tracepane):
    name = "monitor contention with owner main (1) at void a.B.c(int)(B.java:3) from void a.B.d()"
    path = write_chrome(tracepane.directory / "t", [complete(name, 0, 9)])
    with timeline_of(tracepane, path) as screen:
        screen.wait("▏monitor contention with owner")


def test_sampled_stacks_lead_to_single_samples_and_their_source(tracepane):
    with timeline_of(tracepane, write_shop(tracepane.directory)) as screen:
        screen.wait("Utilisation", "▏load", "▏checkout", "▏total")
        find(screen, "parse").wait("1 of 2", "●━━━", "■ load")
        screen.press("n").wait("2 of 2", "■ checkout", "at 0.08")
        screen.press("[").wait("■ total")
        screen.press("Tab", "j", "Enter").wait("Source shop.js checkout")
        screen.press("q", "Tab", "Enter").wait("Source shop.js total")


def test_a_filter_on_stacks_acts_on_the_timeline(tracepane):
    with timeline_of(tracepane, write_shop(tracepane.directory)) as screen:
        screen.wait("▏checkout")
        screen.press("&").type("LOAD").press("Enter").wait("▏load", "25%")
        screen.wait_gone("▏checkout")


def test_deep_stacks_lose_the_callers_that_all_share(tracepane):
    callers = ";".join(f"caller{i}" for i in range(40))
    frames = [{"name": name} for name in [*callers.split(";"), "left", "right"]]
    samples = [[*range(40), 40]] * 5 + [[*range(40), 41]] * 5
    profile = {"type": "sampled", "unit": "milliseconds", "samples": samples, "weights": [1] * 10}
    path = tracepane.directory / "deep"
    path.write_text(json.dumps({"shared": {"frames": frames}, "profiles": [profile]}))
    with timeline_of(tracepane, path) as screen:
        screen.wait("↑ 30 callers", "▏caller30")
        screen.press(*"j" * 11).wait("▏left", "▏right")


def test_the_painting_pipeline_has_a_track_with_a_legend(tracepane):
    (tracepane.directory / "page").write_text(json.dumps(page()))
    with timeline_of(tracepane, "page") as screen:
        screen.wait("Frames: GeckoMain", "■Vsync", "■Reflow", "■LayerTransaction")
        find(screen, "DisplayList").wait("Event DisplayList 6.00 ms")


def test_a_profile_of_sums_says_that_it_has_no_timeline(tracepane):
    with timeline_of(tracepane, tracepane.data / "build.folded") as screen:
        screen.wait("no time axis")


def test_the_mouse_points_and_drags_a_region(android):
    android.click(*android.find("binder tra")).wait("Event binder transaction")
    column, row = android.find("inflate")
    android.drag((column, row), (column + 9, row)).wait("All › [")
    android.press("Enter").wait_gone("All › [")
    android.wait_gone("system_server")


@pytest.mark.parametrize("size", [(20, 5), (44, 11), (200, 60)])
def test_every_size_works(tracepane, size):
    with timeline_of(tracepane, tracepane.data / "android.pftrace", size=size) as screen:
        screen.wait("Tracks")
        screen.press(*"HwwjGpgt.vllvW", "Enter", "5", "z", "Q").wait("exit 0")


def test_the_longest_slice_is_one_that_ended(tracepane):
    write_chrome(tracepane.directory / "t.json", [
        complete("short", 0, 10), complete("long", 20, 30), event("B", "open", 60),
        complete("inner", 900, 100),
    ])
    with timeline_of(tracepane, "t.json") as screen:
        screen.wait("open")
        screen.press("{", "{", "H").wait("Event long")


def test_a_box_of_many_calls_says_how_many(tracepane):
    events = [complete("poll", 10 * i, 9) for i in range(200)] + [complete("solve", 2200, 1800)]
    with timeline_of(tracepane, write_chrome(tracepane.directory / "t", events)) as screen:
        screen.wait("▒200× poll▒▒▒", "▏solve")


def test_a_short_run_of_calls_is_no_solid_box(tracepane):
    events = [complete("poll", i, 1) for i in range(190)] + [complete("solve", 2000, 2000)]
    with timeline_of(tracepane, write_chrome(tracepane.directory / "t", events)) as screen:
        screen.wait("tid 1 ▒▒▒")


def test_a_long_name_of_a_thread_keeps_what_is_in_its_brackets(tracepane):
    events = [metadata("thread_name", 1, 4037, name="thread 4037 (python3.8)")]
    path = write_chrome(tracepane.directory / "t", [*events, complete("a", 0, 9, tid=4037)])
    with timeline_of(tracepane, path) as screen:
        screen.wait("python3.8 4037 ▏a")


def test_only_the_cursors_row_has_captions_and_no_box_has_a_stub(tracepane):
    events = [
        complete("first_caption", 0, 1, tid=1), complete("second_caption", 0, 1, tid=2),
        complete("yielding", 5000, 600, tid=3), complete("after", 5600, 4400, tid=3),
    ]
    with timeline_of(tracepane, write_chrome(tracepane.directory / "t", events)) as screen:
        text = screen.wait("▏first_caption", "▏after")
        assert "second_caption" not in text and "yie" not in text
        screen.press("t").wait("▏second_caption")
        screen.wait_gone("first_caption")


def test_an_empty_counter_takes_no_line(tracepane):
    events = [complete("work", 0, 100)]
    events += [event("C", name, 0, args={"n": n}) for name, n in [("errors", 0), ("queue", 5)]]
    with timeline_of(tracepane, write_chrome(tracepane.directory / "t", events)) as screen:
        assert "errors" not in screen.wait("queue", "1 idle row hidden")
        screen.press("i").wait("errors")


def test_a_whole_system_opens_on_the_launch_of_an_app(tracepane):
    trace = crowded_machine()
    for mark, time in ("S", 12), ("F", 19):
        trace.mark(at(time), 0, f"{mark}|100|launching: daemon1|0")
    (tracepane.directory / "crowd").write_bytes(trace.proto())
    with timeline_of(tracepane, "crowd") as screen:
        screen.wait("▾ daemon1 101", "Event work of daemon1!", "─14ms─")


def test_a_place_that_the_cursor_is_already_on_is_zoomed_to(tracepane):
    events = [complete("slow", 0, 100), complete("end", 9990, 10)]
    with timeline_of(tracepane, write_chrome(tracepane.directory / "t", events)) as screen:
        screen.wait("Event slow", "─4ms─")
        screen.press("W").wait("slow spent all of 100 us in itself.")
        screen.press("Enter").wait("─100us─")


def test_why_starts_with_a_verdict_and_a_bar(android):
    lines = android.press("W").wait("in inflate").splitlines()
    assert lines[2].startswith(" activityStart spent 15.2 ms of 30.0 ms running")
    android.until(lambda text: re.search("▏running 50.7% +▏sleeping 27.0% ", text), "the bar")
