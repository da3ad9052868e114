"""Scheduling, tasks, atrace and Binder, which must read alike from protobuf and from text."""

import pytest
from perfetto_writer import MS, SystemTrace, app_start, at, packet, random_machine

STATES = (
    "select ts, dur, state from thread_state join thread using (utid) where tid = {} order by ts"
)
SLICES = (
    "select tid, s.name, ts, dur, depth from slice s join thread_track t on t.id = track_id "
    "join thread using (utid) order by ts"
)


@pytest.fixture(params=["proto", "text"])
def save(request, tmp_path):
    def write(trace):
        path = tmp_path / "trace"
        path.write_bytes(trace.proto() if request.param == "proto" else trace.text().encode())
        return path

    return write


def running_app():
    trace = SystemTrace()
    trace.process(10, "app", {11: "helper one"})
    trace.switch(100, 0, 10)
    trace.switch(100, 1, 11)
    return trace


@pytest.mark.parametrize("waking", ["sched_waking", "sched_wakeup"])
def test_either_kind_of_wake_up_gives_runnable_time(tracepane, save, waking):
    rows = tracepane.sql(save(app_start(waking)), STATES.format(4211))
    assert rows[:6] == [
        [at(0), 6 * MS, "Running"],
        [at(6), 4 * MS, "R+"],
        [at(10), 5_200_000, "Running"],
        [at(15.2), 8_100_000, "S"],
        [at(23.3), 2_700_000, "R"],
        [at(26), 10_200_000, "Running"],
    ]
    assert rows[-1] == [at(44), -1, "S"]


def test_wakeup_is_ignored_beside_waking(tracepane, save):
    trace = running_app()
    trace.switch(200, 0, 0)
    trace.wake(300, 1, 10, "sched_wakeup")
    trace.wake(400, 1, 10)
    assert tracepane.sql(save(trace), STATES.format(10))[1:] == [[200, 200, "S"], [400, -1, "R"]]


def test_blocked_reason_and_waker(tracepane, save):
    path = save(app_start())
    blocked = "select dur, io_wait, blocked_function from thread_state where state = 'D'"
    assert tracepane.sql(path, blocked) == [[4 * MS, 1, "folio_wait_bit"]]
    waker = (
        f"select tid from thread_state s join thread t on t.utid = waker_utid where ts = {at(23.3)}"
    )
    assert tracepane.sql(path, waker) == [[830]]


def test_binder_call_leads_to_the_servers_work(tracepane, save):
    rows = tracepane.sql(
        save(app_start()),
        "select a.name, a.dur, extract_arg(a.arg_set_id, 'destination thread'), b.name, b.dur, "
        "c.name from flow join slice a on a.id = slice_out join slice b on b.id = slice_in "
        "join slice c on c.parent_id = b.id",
    )
    assert rows == [
        ["binder transaction", 11_100_000, 830, "binder reply", 7_600_000, "getPackageInfo"]
    ]


def test_one_way_and_failed_binder_calls(tracepane, save):
    trace = running_app()
    trace.send(200, 0, 1, 10, flags=1)
    trace.receive(210, 1, 1)
    trace.receive(220, 1, 99)
    trace.send(300, 0, 2, 10)
    trace.add(310, 0, "binder_return", "cmd=0x7205 BR_DEAD_REPLY", 486, {1: 0x7205})
    path = save(trace)
    assert tracepane.sql(path, SLICES) == [
        [10, "binder transaction async", 200, 0, 0],
        [11, "binder async rcv", 210, 0, 0],
        [10, "binder transaction", 300, 10, 0],
    ]
    assert any("Binder" in message for message in tracepane.warnings(path))


def test_markers(tracepane, save):
    trace = running_app()
    markers = [
        "E",
        "B|10|a|b",
        "I|10|tick",
        "E|10|other",
        "S|10|load|1",
        "S|10|load|2",
        "S|10|load|1",
        "F|10|load|1",
        "G|10|lane|outer|5",
        "G|10|lane|inner|5",
        "H|10|lane|5",
        "H|10|lane|outer|5",
        "N|10|lane|ping",
        "C|10|level|-5000000000|more",
        "C|10|level|x",
        "hello",
        "B|10|open",
    ]
    for step, marker in enumerate(markers):
        trace.mark(200 + step, 0, marker)
    path = save(trace)
    assert tracepane.sql(
        path, "select s.name, dur, depth, t.name from slice s join track t on t.id = track_id"
    ) == [
        ["a|b", 2, 0, None],
        ["tick", 0, 1, None],
        ["load", 3, 0, "load"],
        ["load", -1, 0, "load"],
        ["outer", 3, 0, "lane"],
        ["inner", 1, 1, "lane"],
        ["ping", 0, 0, "lane"],
        ["open", -1, 0, None],
    ]
    assert tracepane.sql(path, "select value from counter") == [[-5e9]]
    warnings = tracepane.warnings(path)
    assert [count for message, count in warnings.items() if "malformed" in message] == [1]
    assert [count for message, count in warnings.items() if "free text" in message] == [1]


def test_a_lost_end_marker_is_pointed_out(tracepane, save):
    trace = running_app()
    for second in range(1, 6):
        trace.begin(second * 10**9, 0, "frame")
        if second != 2:
            trace.end(second * 10**9 + MS, 0)
    assert any("never ends" in message for message in tracepane.warnings(save(trace)))


def test_a_lost_switch_leaves_its_row_open_and_warns(tracepane, save):
    trace = running_app()
    trace.running[0] = 11
    trace.switch(200, 0, 0)
    path = save(trace)
    assert tracepane.sql(path, "select ts, dur from sched where cpu = 0") == [[100, -1], [200, -1]]
    assert any("lost" in message for message in tracepane.warnings(path))


def test_a_reused_tid_is_another_thread(tracepane, tmp_path):
    trace = running_app()
    trace.spawn(200, 0, 12, "first", is_thread=True)
    trace.free(300, 0, 12)
    trace.spawn(400, 0, 12, "second", is_thread=False)
    for name, data in ("proto", trace.proto()), ("text", trace.text().encode()):
        (tmp_path / name).write_bytes(data)
        assert tracepane.sql(
            name,
            "select t.name, t.start_ts, t.end_ts, p.pid, q.pid "
            "from thread t join process p using (upid) "
            "left join process q on q.upid = p.parent_upid and q.pid != 1 "
            "where tid = 12 order by 2",
        ) == [["first", 200, 300, 10, None], ["second", 400, None, 12, 10]]


@pytest.mark.parametrize("seed", range(3))
def test_random_machines_read_alike_in_every_form(tracepane, tmp_path, seed):
    trace, totals = random_machine(seed, 20000 if seed == 0 else 1500)
    forms = [trace.proto(), trace.proto(compact=True, bundle_size=90), trace.text().encode()]
    answers = []
    for jobs, data in enumerate(forms, 1):
        (tmp_path / "trace").write_bytes(data)
        rows = tracepane.sql(
            "trace",
            "select tid, state, sum(dur) from thread_state join thread using (utid) "
            "where dur >= 0 group by 1, 2",
            "--no-cache",
            "--jobs",
            jobs,
        )
        assert {(tid, state): dur for tid, state, dur in rows} == totals
        answers.append(tracepane.sql("trace", SLICES, "--no-cache"))
    assert answers[0] and answers[0] == answers[1] == answers[2]


def test_the_ragged_start_is_left_out(tracepane, tmp_path):
    def bundle(cpu, valid_from, *marks):
        return packet(
            {1: {1: cpu, 10: valid_from, 2: [{1: ts, 2: 7, 3: {2: text}} for ts, text in marks]}}
        )

    (tmp_path / "trace").write_bytes(
        packet({69: {2: 1}}, 50)
        + bundle(0, 0, (40, "I|7|stale"), (60, "B|7|ragged"), (110, "I|7|kept"))
        + bundle(1, 100, (120, "I|7|also"))
        + bundle(1, 900, (950, "I|7|later"))
    )
    assert tracepane.sql("trace", "select name from slice") == [["kept"], ["also"], ["later"]]
    assert 2 in tracepane.warnings("trace").values()
