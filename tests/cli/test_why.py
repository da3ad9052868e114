"""`report why` and `report states`."""

import pytest
from perfetto_writer import MS, SystemTrace, app_start, at, random_machine, sdk_sample
from trace_events import complete, event, write_chrome


@pytest.fixture
def app(tmp_path):
    (tmp_path / "app").write_bytes(app_start().proto())
    return "app"


def outline(answer):
    return ["  " * row["depth"] + f"{row['dur'] / MS:g} {row['text']}" for row in answer["rows"]]


def assert_parts_sum_to_their_wholes(answer):
    rows = [{"depth": -1, "dur": answer["dur"]}, *answer["rows"]]
    for index, row in enumerate(rows):
        children = []
        for later in rows[index + 1:]:
            if later["depth"] <= row["depth"]:
                break
            children += [later["dur"]] * (later["depth"] == row["depth"] + 1)
        assert sum(children) == row["dur"] or (index and not children)
    parts = "running", "runnable", "sleeping", "blocked", "unknown"
    assert sum(answer[part] for part in parts) == answer["dur"]


def test_the_widest_slice_its_cpu_waits_and_its_binder_call(tracepane, app):
    answer = tracepane.report("why", app, "--process", "com.shop")
    assert answer["title"] == "activityStart on com.shop 4211"
    assert outline(answer) == [
        "15.2 running",
        "  8 in inflate",
        "  3.9 in activityStart",
        "  3 in onResume",
        "  0.3 in binder transaction",
        "8.1 sleeping",
        "  8.1 Binder call to system_server / binder:812_3 830: getPackageInfo",
        "    4 blocked",
        "      4 in the kernel's folio_wait_bit, for I/O",
        "        4 woken by a timer or interrupt; waited in getPackageInfo",
        "    3.7 running",
        "      3.1 in getPackageInfo",
        "      0.6 2 others",
        "    0.4 runnable",
        "      0.4 CPU 1 was idle, and had to wake up",
        "6.7 runnable",
        "  4 CPU 0 ran kworker/0:1 25",
        "  2.7 CPU 0 ran surfaceflinger 500",
    ]
    assert_parts_sum_to_their_wholes(answer)


def test_the_verdict_names_what_took_most(tracepane, app):
    assert tracepane.report("why", app, "--process", "com.shop")["verdict"] == (
        "activityStart spent 15.2 ms of 30.0 ms running (8.00 ms in inflate), "
        "and 8.10 ms asleep in a call to system_server for getPackageInfo."
    )
    events = [complete("a", 0, 100), complete("b", 10, 90), complete("tick", 200, 0)]
    path = write_chrome(tracepane.directory / "t", events)
    assert tracepane.report("why", path)["verdict"] == "a spent 90.0 us of 100 us in b."
    assert tracepane.report("why", path, "--slice", "tick")["verdict"] == "tick took no time."
    write_chrome(tracepane.directory / "t", [complete("a", 0, 5000), complete("b", 10, 1)])
    assert tracepane.report("why", path)["verdict"] == "a spent nearly all of 5.00 ms in itself."


def test_each_line_leads_to_its_event(tracepane, app):
    rows = {row["text"]: row for row in tracepane.rows("why", app)}
    call = next(row for text, row in rows.items() if text.startswith("Binder call"))
    assert tracepane.sql(app, f"select name from slice where id = {call['id']}") == [
        ["binder reply"]
    ]
    holder = rows["CPU 0 ran surfaceflinger 500"]
    assert (holder["table"], holder["tid"], holder["ts"]) == ("sched", 500, at(23.3))
    assert tracepane.sql(app, f"select ts from sched where id = {holder['id']}") == [[at(22)]]


def test_a_sleep_is_followed_into_its_waker(tracepane, app):
    lines = outline(tracepane.report("why", app, "--slice", "Choreographer*"))
    assert lines[:4] == [
        "5.8 sleeping",
        "  5.8 woken by RenderThread 4230; waited in postAndWait",
        "    5.7 running",
        "      5.6 in DrawFrame",
    ]


def test_a_chain_of_wakers_is_followed_only_so_far(tracepane, tmp_path):
    trace = SystemTrace()
    tids = range(100, 120)
    trace.process(100, "relay", {tid: f"leg{tid}" for tid in tids})
    for step, tid in enumerate(tids):
        trace.switch(step, 0, tid)
    for step, tid in enumerate(reversed(tids[:-1])):
        trace.wake(10 * MS + 2 * step, 0, tid)
        trace.switch(10 * MS + 2 * step + 1, 0, tid)
    (tmp_path / "relay").write_bytes(trace.proto())
    wakers = [
        row["text"]
        for row in tracepane.rows("why", "relay", "--tid", 100)
        if row["kind"] == "waker"
    ]
    assert wakers == [f"woken by leg{tid} {tid}" for tid in range(101, 108)]


def test_a_range_of_one_thread(tracepane, app):
    answer = tracepane.report("why", app, "--tid", 4211, "--time", "5ms..11ms")
    assert (answer["slice"], answer["running"], answer["runnable"]) == (None, 2 * MS, 4 * MS)


@pytest.mark.parametrize("name, tid", [("doFrame 7", 11), ("doFrame 77", 10)])
def test_a_frame_is_explained_by_the_thread_that_names_it(tracepane, tmp_path, name, tid):
    trace = SystemTrace()
    trace.process(10, "ui", {11: "splash"})
    trace.process(20, "other")
    for cpu, thread in enumerate([20, 11]):
        trace.switch(at(0), cpu, thread)
        trace.begin(at(1 + cpu), cpu, name)
        trace.end(at(9), cpu)
    trace.frame(10, 7, range(at(1), at(5)), range(at(1), at(9)), jank=64)
    (tmp_path / "t").write_bytes(trace.proto())
    [[frame]] = tracepane.sql("t", "select id from actual_frame_timeline_slice")
    assert tracepane.report("why", "t", "--slice", frame)["tid"] == tid


def test_a_slice_counts_once_however_often_it_is_interrupted(tracepane, app):
    counts = {row["text"]: row["count"] for row in tracepane.rows("why", app)}
    assert counts["in activityStart"] == counts["in inflate"] == counts["in getPackageInfo"] == 1
    assert [row["count"] for row in tracepane.rows("why", app) if not row["depth"]] == [3, 1, 2]


def test_a_frame_is_explained_by_its_main_thread(tracepane, app):
    [[frame]] = tracepane.sql(app, "select id from actual_frame_timeline_slice")
    answer = tracepane.report("why", app, "--slice", frame)
    assert (answer["tid"], answer["dur"], answer["sleeping"]) == (4211, 14 * MS, 8_800_000)


def test_without_scheduling_it_divides_among_slices(tracepane, tmp_path):
    (tmp_path / "sdk").write_bytes(sdk_sample())
    assert "no scheduling data" in tracepane.text("report", "why", "sdk")
    assert [row["text"] for row in tracepane.rows("why", "sdk")] == [
        "in Query",
        "in Request",
    ]
    assert "no scheduling" in tracepane.error("report", "states", "sdk")


def test_questions_that_name_nothing_are_refused(tracepane, app):
    assert "no slice 999" in tracepane.error("report", "why", app, "--slice", 999)
    assert "nothing" in tracepane.error("report", "why", app, "--slice", "nothing")
    assert "--tid" in tracepane.error("report", "why", app, "--time", "1ms..2ms")


@pytest.mark.parametrize("seed", range(3))
def test_parts_sum_exactly_and_agree_with_the_table_of_states(tracepane, tmp_path, seed):
    (tmp_path / "trace").write_bytes(random_machine(seed, 2000)[0].proto())
    for tid in 100, 103:
        selection = "trace", "--tid", tid, "--time", "20%..70%"
        answer = tracepane.report("why", *selection)
        [row] = tracepane.rows("states", *selection)
        assert_parts_sum_to_their_wholes(answer)
        assert all(
            answer[part] == row[part] > 0 for part in ("running", "runnable", "sleeping", "blocked")
        )
    for name in "job0x", "job1x":
        assert_parts_sum_to_their_wholes(tracepane.report("why", "trace", "--slice", name))


def test_states_show_the_longest_wait_for_a_cpu(tracepane, app):
    rows = tracepane.rows("states", app, "--sort", "runnable")
    assert rows[0] == {
        "running": 23_300_000,
        "runnable": 6_800_000,
        "sleeping": 17_900_000,
        "blocked": 0,
        "io_wait": 0,
        "runs": 4,
        "longest_wait": 4 * MS,
        "longest_wait_at": at(6),
        "tid": 4211,
        "name": "com.shop",
        "pid": 4211,
        "process": "com.shop",
    }
    assert (rows[1]["tid"], rows[1]["blocked"], rows[1]["io_wait"]) == (830, 4 * MS, 4 * MS)


def test_a_slice_goes_by_the_name_that_report_slices_lists(tracepane, app):
    answer = tracepane.report("why", app, "--slice", "Choreographer#doFrame")
    assert answer["title"].startswith("Choreographer#doFrame ")


@pytest.mark.parametrize("choice", [[], ["--slice", "*parse"]])
def test_the_widest_slice_is_work_that_ended(tracepane, tmp_path, choice):
    path = write_chrome(tmp_path / "t.json", [
        complete("Total parse", 0, 900, args={"count": 9, "avg ms": 0}),
        event("B", "parse", 0, tid=3),
        complete("parse", 10, 40, tid=2),
    ])
    assert tracepane.report("why", path, *choice)["dur"] == 40000
    assert tracepane.report("why", path, "--slice", "Total parse")["dur"] == 900000
