"""Event loops that do not answer."""

import json

import gecko_profiles as gecko
from timed_stacks import MS, findings, write_samples
from trace_events import complete, event, metadata, write_chrome

TURNS = (["tick"] * 5 + ["(idle)"] * 5) * 10


def test_lag_names_the_script_and_not_the_wait_below_it(tracepane, tmp_path):
    waiting = gecko.SCRIPT + ["futex_wait (in libc.so.6) + 4"]
    samples = [(waiting, 10 * i, 10 * i) for i in range(21)] + [(gecko.MAIN, 210, 0)]
    path = tmp_path / "a.json"
    path.write_text(json.dumps(gecko.profile(0, [gecko.thread("Main", 8, 8, samples, [])], [])))
    (row,) = findings(tracepane, "lag", path)
    assert row["text"].startswith("total makes") and row["text"].endswith("lag by 200 ms")
    assert row["cost"] == 200 * MS


def tasks(tmp_path, thread, length):
    events = [metadata("thread_name", name=thread)]
    for ts in (0, 500_000):
        events.append(complete("ThreadControllerImpl::RunTask", ts, length, cat="toplevel"))
        events.append(complete("Layout", ts + 10, length / 2))
    return write_chrome(tmp_path / "a.json", events)


def test_long_tasks_with_what_ran(tracepane, tmp_path):
    (row,) = findings(tracepane, "lag", tasks(tmp_path, "CrRendererMain", 120_000))
    assert row["text"].startswith("Layout takes 60.0 ms of a lag of 120 ms")
    assert row["text"].endswith("2 stalls take 240 ms")


def test_short_tasks_and_those_of_a_pool_are_no_lag(tracepane, tmp_path):
    assert not findings(tracepane, "lag", tasks(tmp_path, "CrRendererMain", 40_000))
    assert not findings(tracepane, "lag", tasks(tmp_path, "ThreadPoolForegroundWorker", 120_000))


def test_a_callback_of_node_is_a_task(tracepane, tmp_path):
    fields = {"cat": "node,node.async_hooks", "id": "0x2"}
    events = [event(ph, "TCPWRAP_CALLBACK", ts, **fields) for ph, ts in (("b", 0), ("e", 70_000))]
    path = write_chrome(tmp_path / "a.json", [complete("start", 0, 1), *events])
    (row,) = findings(tracepane, "lag", path)
    assert row["text"].startswith("TCPWRAP_CALLBACK makes") and row["cost"] == 70 * MS


def test_a_busy_stretch_between_idle_samples(tracepane, tmp_path):
    path = write_samples(tmp_path / "a.cpuprofile", TURNS + ["tick;report"] * 90 + TURNS)
    (row,) = findings(tracepane, "lag", path)
    assert row["text"].startswith("report makes") and row["cost"] == 95 * MS
    assert not findings(tracepane, "lag", path, "--time", "0..90ms")


def test_start_up_and_batch_work_are_no_lag(tracepane, tmp_path):
    for stacks in (["load"] * 90 + TURNS, (["(idle)"] + ["compile"] * 200) * 3):
        assert not findings(tracepane, "lag", write_samples(tmp_path / "a.cpuprofile", stacks))


def test_few_samples_are_not_called_samples_of_samples(tracepane, tmp_path):
    samples = [(gecko.SCRIPT, 10 * i, 0) for i in range(21)]
    path = tmp_path / "a.json"
    path.write_text(json.dumps(gecko.profile(0, [gecko.thread("Main", 8, 8, samples, [])], [])))
    assert "only 21 samples, too few" in tracepane.text("report", "functions", path)
