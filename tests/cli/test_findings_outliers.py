"""The few slices of a kind that take far longer than the rest."""

import pytest
from timed_stacks import MS, findings
from trace_events import complete, event, write_chrome


def requests(extra, child="reload", **fields):
    """A hundred requests of 2 ms. `extra` has the microseconds that some spend in a child."""
    now = 0
    for number in range(100):
        more = extra.get(number, 0)
        yield complete("request", now, 2000 + more)
        yield complete("parse", now + 100, 1500)
        if more:
            yield complete(child, now + 1800, more, **fields)
        now += 2500 + more


@pytest.fixture
def outliers(tracepane, tmp_path):
    def find(events, *args):
        return findings(tracepane, "outliers", write_chrome(tmp_path / "a.json", events), *args)

    return find


def test_names_the_child_that_only_outliers_have(outliers):
    (row,) = outliers(requests({40: 60_000, 70: 30_000}))
    assert row["text"] == (
        "request usually takes 2.00 ms, but 2 of 100 take up to 62.0 ms, mostly in reload"
    )
    assert row["cost"] == 90 * MS


def test_an_outlier_inside_another_is_told_once(outliers):
    extra = {number: 150 for number in range(100)} | {40: 60_000}
    (row,) = outliers(requests(extra))
    assert row["text"].startswith("request ") and row["text"].endswith("in reload")


def test_names_the_state_of_the_thread(tracepane, tmp_path):
    def line(ms, text):
        return f"app-7 (7) [000] .... {1 + ms / 1000:.6f}: {text}\n"

    def switch(ms, old, state, new):
        return line(
            ms,
            f"sched_switch: prev_comm=app prev_pid={old} prev_prio=120 prev_state={state} ==> "
            f"next_comm=app next_pid={new} next_prio=120",
        )

    text = "# tracer: nop\n" + switch(0, 0, "R", 7)
    for ms in range(0, 3000, 100):
        text += line(ms, "tracing_mark_write: B|7|draw")
        if ms == 1500:
            text += switch(ms + 1, 7, "R", 8) + switch(ms + 79, 8, "S", 7)
        text += line(ms + (80 if ms == 1500 else 2), "tracing_mark_write: E|7")
    (tmp_path / "a.txt").write_text(text)
    (row,) = findings(tracepane, "outliers", tmp_path / "a.txt")
    assert row["text"].endswith("1 of 30 takes 80.0 ms, mostly waiting for a CPU")


def test_warming_up_is_no_outlier(outliers):
    assert not outliers(requests({0: 90_000, 1: 60_000}))


def test_idle_time_is_no_outlier(outliers):
    assert not outliers(requests({40: 60_000}, "wait", cat="Idle"))


def test_a_slice_that_never_ended_is_no_outlier(outliers):
    late = [event("B", "request", 300_000), complete("other", 900_000, 1, tid=2)]
    assert not outliers([*requests({}), *late])


def test_lengths_that_vary_anyway(outliers):
    assert not outliers(requests({n: int(1.12**n * 10) for n in range(100)}))


def test_the_selection_counts(outliers):
    assert not outliers(requests({70: 60_000}), "--time", "0..150ms")


def test_names_the_sampled_function_that_only_outliers_ran(outliers):
    names = ["(root)", "serve", "recompile"]
    nodes = [
        {"id": n + 1, "parent": n, "callFrame": {"functionName": name, "url": "app.js" * bool(n)}}
        for n, name in enumerate(names)
    ]
    del nodes[0]["parent"]
    events, samples = [], []
    for number in range(50):
        stacks = [2, 2] + [3] * 60 * (number == 30)
        events.append(complete("request", 1000 * len(samples) + 1000, 1000 * len(stacks)))
        samples += stacks
    chunk = {"cpuProfile": {"nodes": nodes, "samples": samples}, "timeDeltas": [1000] * 160}
    events.append(event("P", "Profile", 0, id="0x1", args={"data": {"startTime": 0}}))
    events.append(event("P", "ProfileChunk", 1, id="0x1", args={"data": chunk}))
    (row,) = outliers(events)
    assert row["text"].endswith("1 of 50 takes 62.0 ms, mostly in recompile")


def test_an_outlier_among_very_many_slices(tracepane, tmp_path):
    count = 600000
    lengths = (90000 if i == count // 2 else 10 for i in range(count))
    path = tmp_path / "many.json"
    path.write_text("[" + ",".join(
        f'{{"ph":"X","name":"tick","pid":1,"tid":1,"ts":{20 * i + 90000 * (2 * i > count)},'
        f'"dur":{dur}}}' for i, dur in enumerate(lengths)) + ',{"ph":"X","name":"rebuild","pid":1,'
        f'"tid":1,"ts":{10 * count + 1},"dur":80000}}]')
    texts = [row["text"] for row in tracepane.rows("findings", path) if row["kind"] == "outliers"]
    assert texts == [
        "tick usually takes 10.0 us, but 1 of 600,000 takes 90.0 ms, mostly in rebuild"]
