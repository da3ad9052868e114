"""`report launches`, `report frames`, and the findings about apps."""

import re

import pytest
from android_stories import (APP, APP_LATE, FLINGER, FLINGER_LATE, LOADER, MONITOR, ON_TIME, RENDER,
                             STUFFED, Phone, cold_start, shop)
from perfetto_writer import MS, at
from trace_events import complete, write_chrome

PHASES = "system", "process", "bind", "start", "resume", "first_frame"


def save(tracepane, phone):
    (tracepane.directory / "phone").write_bytes(phone.proto())
    return "phone"


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def findings(tracepane, phone, kind, *args):
    rows = tracepane.rows("findings", save(tracepane, phone), *args)
    return [row["text"] for row in rows if row["kind"] == kind]


def test_a_launch_has_its_kind_and_phases_and_the_time_of_its_main_thread(tracepane):
    report = tracepane.report("launches", save(tracepane, shop()))
    [launch] = report["rows"]
    assert pick([launch], "id", "name", "pid", "kind", "dur", "fully_drawn") == [
        (7, "com.shop", APP, "cold", 400 * MS, 410 * MS)]
    assert [launch[phase] / MS for phase in PHASES] == [30, 20, 200, 100, 30, 20]
    parts = pick(report["parts"], "kind", "name", "time")
    assert parts[0] == ("running", "migrate", 170 * MS)
    assert ("call", "calling system_server", 40 * MS) in parts
    assert ("lock", "waiting for a lock of loader", 20 * MS) in parts
    assert sum(time for _, _, time in parts) == 400 * MS


@pytest.mark.parametrize("number, result", [(7, ""), (7, None), (None, None)])
@pytest.mark.parametrize("steps, kind", [
    (["activityResume"], "hot"),
    (["activityStart", "activityResume"], "warm"),
    (["bindApplication", "activityStart", "activityResume"], "cold"),
])
def test_a_launch_counts_once_and_its_steps_tell_its_kind(tracepane, number, result, steps, kind):
    phone = Phone()
    phone.launch(0, 50, number, result)
    with phone.thread(APP, 10):
        for step in steps:
            phone.work(step, 5)
    [launch] = tracepane.rows("launches", save(tracepane, phone))
    assert (launch["kind"], launch["dur"]) == (kind, 50 * MS)
    assert sum(launch[phase] or 0 for phase in PHASES) == 50 * MS


@pytest.mark.parametrize("name", ["zygote64", "com.shop:ui"])
def test_a_launched_process_is_found_under_another_name(tracepane, name):
    phone = Phone(name)
    phone.launch(0, 400)
    cold_start(phone)
    rows = tracepane.rows("launches", save(tracepane, phone))
    assert pick(rows, "pid", "kind") == [(APP, "cold")]


def test_another_app_is_not_taken_for_the_launched_one(tracepane):
    phone = Phone("com.shopping")
    phone.launch(0, 200)
    with phone.thread(APP, 10):
        phone.work("activityResume", 5)
    assert pick(tracepane.rows("launches", save(tracepane, phone)), "pid", "kind") == [(None, None)]
    assert findings(tracepane, phone, "launch") == ["The start of com.shop takes 200 ms"]


def test_a_change_of_screen_is_no_launch(tracepane):
    phone = Phone()
    phone.launch(0, 400, result="-same-process")
    assert tracepane.rows("launches", save(tracepane, phone)) == []


def test_a_slow_start_is_found_with_its_largest_part_and_a_quick_one_is_not(tracepane):
    first = tracepane.rows("findings", save(tracepane, shop()))[0]
    assert first["text"] == "migrate takes 170 ms of the 400 ms cold start of com.shop"
    assert f"--pid {APP} " in first["command"]
    assert findings(tracepane, shop(), "launch", "--time", "500ms..900ms") == []
    quick = Phone()
    quick.launch(0, 60)
    with quick.thread(APP, 10):
        quick.work("activityResume", 30)
    assert findings(tracepane, quick, "launch") == []


def test_each_app_has_its_own_frames_though_they_share_tokens(tracepane):
    phone = shop()
    phone.trace.process(77, "org.notes")
    for layer, end, jank in ("List#1", 425, ON_TIME), ("Bar#2", 440, FLINGER_LATE):
        phone.trace.frame(77, 101, range(at(420), at(436)), range(at(421), at(end)), jank, layer)
    path = save(tracepane, phone)
    keys = "name", "frames", "janky", "overrun", "late_start", "ui_time", "render_time", "cause"
    assert pick(tracepane.rows("frames", path), *keys) == [
        ("com.shop", 13, 3, 15 * MS, 0, 28.5 * MS, 18 * MS, "bindRow on the UI thread"),
        ("org.notes", 1, 1, 4 * MS, MS, None, None, "SurfaceFlinger CPU Deadline Missed"),
    ]
    assert pick(tracepane.rows("frames", path, "--process", "org.notes"), "pid") == [(77,)]
    early = tracepane.rows("frames", path, "--tid", RENDER, "--time", "0..500ms")
    assert pick(early, "frames") == [(3,)]
    assert "(frame)" not in [row["name"] for row in tracepane.rows("slices", path)]


def test_every_stage_of_a_frame_can_be_its_cause(tracepane):
    phone = Phone()
    phone.frame(1, 0, ui=30, jank=APP_LATE, tid=LOADER)
    phone.frame(2, 100, render=29, jank=APP_LATE)
    phone.frame(3, 200, gpu=20, jank=APP_LATE | STUFFED)
    with phone.thread(APP, 299):
        phone.call("query", 18)
    phone.frame(4, 300, late=18, jank=APP_LATE)
    phone.frame(5, 400, jank=STUFFED)
    report = tracepane.report("frames", save(tracepane, phone))
    assert pick(report["frames"], "token", "overrun", "stage", "cause") == [
        (1, 17 * MS, "ui", "layout on the UI thread"),
        (2, 15 * MS, "render", "flush commands on the render thread"),
        (3, 9 * MS, "gpu", "waiting for the GPU"),
        (4, 7 * MS, "late-start", "calling system_server before the frame"),
        (5, -11 * MS, None, "not janky: queued behind other frames"),
    ]
    assert pick(report["rows"], "janky", "queued") == [(4, 1)]


@pytest.mark.parametrize("name, start", [("Choreographer#doFrame 1", 0), ("DrawFrames 1", 38)])
def test_a_short_slice_is_not_blamed_for_the_untraced_rest_of_its_frame(tracepane, name, start):
    phone = Phone()
    with phone.thread(APP, start):
        phone.work(name, 2)
    phone.trace.frame(APP, 1, range(at(0), at(16)), range(at(0), at(40)), APP_LATE)
    assert pick(tracepane.report("frames", save(tracepane, phone))["frames"], "stage") == [("app",)]


def test_a_frame_that_waits_behind_another_is_not_blamed_on_the_ui_thread(tracepane):
    phone = Phone()
    phone.frame(None, 0, render=33)
    with phone.thread(APP, 16), phone.slice("Choreographer#doFrame"):
        phone.work("layout", 1)
        phone.rest(18.5)
    with phone.thread(RENDER, 35):
        phone.work("DrawFrame", 2)
    assert pick(tracepane.report("frames", save(tracepane, phone))["frames"], "stage") == [
        ("render",), ("queue",)]


@pytest.mark.parametrize("period, janky", [(8, 2), (16, 1), (None, 1)])
def test_without_a_timeline_a_frame_is_due_at_the_next_vsync(tracepane, period, janky):
    phone = Phone()
    phone.vsyncs(20 if period else 0, period)
    for due, render in (16, 3), (48, 10), (80, 20):
        phone.frame(None, due, render=render, late=1)
    with phone.thread(APP, 112):
        phone.work("Choreographer#doFrame", 1)
    (tracepane.directory / "text").write_text(phone.text())
    report = tracepane.report("frames", "text")
    assert pick(report["rows"], "frames", "janky", "late_start") == [(3, janky, period and MS)]
    assert report["frames"][0]["overrun"] == ((23 - period) * MS if period else 22 * MS - 16666666)
    assert ("16.7 ms" in report["notes"][0]) == (not period)


def test_janky_frames_are_found_by_cause_and_smooth_ones_are_not(tracepane):
    assert findings(tracepane, shop(), "jank") == [
        "bindRow on the UI thread makes 2 of 13 frames of com.shop janky, overrun up to 15.0 ms",
        "flush commands on the render thread makes 1 of 13 frames of com.shop janky, "
        "overrun 4.00 ms",
    ]
    smooth = Phone()
    for token in range(1, 9):
        smooth.frame(token, 16 * token, jank=STUFFED if token % 2 else ON_TIME)
    assert findings(tracepane, smooth, "jank") == []


def test_waits_of_a_main_thread_are_found_with_the_other_side(tracepane):
    assert findings(tracepane, shop(), "remote-call") == [
        "A Binder call to system_server blocks the main thread of com.shop for 40.0 ms; "
        "the server is in IPackageManager::getPackageInfo"]
    assert findings(tracepane, shop(), "contention") == [
        "loader holds a lock in Cache.fill for which the main thread of com.shop waits 20.0 ms"]


@pytest.mark.parametrize("tid, length", [(APP, 5), (RENDER, 90), (FLINGER, 90)])
def test_short_waits_and_those_of_other_threads_are_no_findings(tracepane, tid, length):
    phone = Phone()
    with phone.thread(tid, 0):
        phone.call("query", length)
        phone.contend(length)
    for kind in "remote-call", "contention":
        assert findings(tracepane, phone, kind) == []


@pytest.mark.parametrize("name", [MONITOR[:size] for size in (36, 39, 46, 70)] + [
    "monitor contention with owner loader (17) waiters=1 blocking from void a.B.c()(B.java:1)"])
def test_a_lock_whose_name_lacks_parts_is_still_told(tracepane, name):
    phone = Phone()
    with phone.thread(APP, 0):
        phone.contend(30, name)
    [text] = findings(tracepane, phone, "contention")
    assert text.startswith("loader") and text.endswith("com.shop waits 30.0 ms")


def test_the_tables_survive_the_cache_and_a_share_file(tracepane):
    path = save(tracepane, shop())
    before = [tracepane.report(view, path, "--no-cache") for view in ("launches", "frames")]
    tracepane.run("index", path)
    tracepane.run("export", path, "-o", "shop.sqlite")
    for copy in path, "shop.sqlite":
        assert [tracepane.report(view, copy) for view in ("launches", "frames")] == before


@pytest.mark.parametrize("view", ["launches", "frames"])
def test_other_recordings_are_told_what_to_record(tracepane, view):
    done = tracepane.run("report", view, tracepane.data / "sdk.pftrace", status=1)
    assert "atrace" in done.stderr


def test_frames_are_ranked_by_overrun_and_smooth_ones_say_why_they_are(tracepane):
    phone = Phone()
    phone.frame(1, 100, ui=15, jank=APP_LATE)
    phone.frame(2, 200, late=60, jank=STUFFED)
    report = tracepane.report("frames", save(tracepane, phone))
    assert pick(report["frames"], "token", "cause") == [
        (2, "not janky: queued behind other frames"), (1, "layout on the UI thread")]
    assert "Buffer Stuffing" in tracepane.run("report", "frames", "phone").stdout


def test_a_slice_that_is_named_for_its_sleep_needs_no_more_words(tracepane):
    phone = Phone()
    with phone.thread(APP, 100), phone.slice("Thread.sleep"):
        phone.rest(59)
    phone.frame(1, 100, late=60, jank=APP_LATE)
    assert findings(tracepane, phone, "jank")[0].startswith("Thread.sleep before the frame")


def test_threads_without_names_are_labelled_in_text(tracepane):
    write_chrome(tracepane.directory / "t", [complete("a", 0, 5, pid=7, tid=tid) for tid in (7, 8)])
    text = tracepane.run("report", "threads", "t").stdout
    assert "(main thread)" in text and "(unnamed)" in text


def test_why_points_to_a_selected_launch_and_takes_a_function_for_a_slice(tracepane):
    path = save(tracepane, shop())
    number = re.search(r"--slice (\d+) explains the start of com.shop",
                       tracepane.text("report", "why", path))[1]
    assert tracepane.report("why", path, "--slice", number)["dur"] == 400 * MS
    assert "the start of" not in tracepane.text("report", "why", path, "--tid", str(RENDER))
    assert tracepane.report("why", path, "--function", "inflate")["dur"] == 60 * MS


def test_a_narrow_list_of_frames_keeps_their_times_and_causes(tracepane):
    text = tracepane.text("report", "frames", save(tracepane, shop()), "--width", "80")
    titles, worst = text.split("Frames, the worst first\n")[1].splitlines()[:2]
    assert "At" in titles.split() and "App" not in titles.split()
    assert "0.80" in worst and "bindRow on the UI thread" in worst


def test_slices_point_to_frames_where_there_is_nothing_else(tracepane):
    phone = Phone()
    phone.trace.frame(APP, 1, range(at(0), at(16)), range(at(0), at(30)), APP_LATE)
    path = save(tracepane, phone)
    assert "`report frames`" in tracepane.text("report", "slices", path)
    assert tracepane.report("slices", path)["histogram"] == []
    text = tracepane.text("report", "slices", path, "--pid", str(FLINGER))
    assert "holds no slice." in text
