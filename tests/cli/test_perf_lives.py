"""Each thread's time in files that say when the recorder was watching."""

import perf_data as perf
import pytest
from perf_data import Event
from test_perf import APP, PID, metrics, recording, save, states

WATCHING, BLOCKED, SUMS = range(3)
MS = 10**6
USER_ONLY = perf.SAMPLE_ID_ALL | 1 << 5


def note(data, time, variant, body=b"", pid=PID):
    pid = 0 if variant == WATCHING else pid
    head = data.pack("iiQBBHI", pid, pid, time, 1, variant, 0, len(body))
    data.add(65, head + body + bytes(-len(body) % 8), 0x7470)


def watched(start, end, *events):
    data = recording(*events or [Event(fields=perf.USUAL | perf.CPU)])
    note(data, start, WATCHING)
    note(data, end, WATCHING)
    return data


def sums(data, time, length, *each):
    body = data.pack("IiHH", length, 0, len(each), 16)
    note(data, time, SUMS, body + b"".join(data.pack("IIII", *fields) for fields in each))


def totals(tracepane, data, metric):
    rows = tracepane.rows("functions", save(tracepane, data), "--metric", metric)
    return {row["name"]: row["self"] for row in rows if row["self"]}


def test_an_open_wait_lasts_until_the_last_record_but_a_dead_threads_does_not(tracepane):
    data = recording(Event(fields=perf.USUAL | perf.CPU))
    data.switch(1000, PID, perf.OUT)
    data.exit(1500, PID + 1)
    data.switch(2000, PID + 1, perf.OUT)
    data.sample(9000, PID + 2, [APP], 500)
    assert metrics(tracepane, data)["off-cpu"] == 8000


def test_a_life_spans_the_recording(tracepane):
    data = watched(1000, 9000)
    data.switch(1500, PID)
    data.sample(2000, PID, [APP], 400)
    data.switch(2200, PID, perf.OUT)
    assert metrics(tracepane, data) == {"cpu-clock": 400, "off-cpu": 7300, "wall": 8000}
    assert states(tracepane, data, PID) == [[1000, "S"], [1500, "Running"], [2200, "S"]]


def test_a_lost_switch_is_no_time_on_the_cpu(tracepane):
    data = watched(1000, 9000)
    data.switch(1000, PID)
    data.switch(8000, PID)
    assert totals(tracepane, data, "wall") == {"[records lost]": 7000, "[not sampled]": 1000}


def test_a_sample_does_not_stand_for_many_that_are_missing(tracepane):
    data = watched(1000, 91000)
    data.switch(1000, PID)
    data.sample(91000, PID, [APP], 1000)
    assert totals(tracepane, data, "wall")["[not sampled]"] == 89000


def test_rare_long_waits_keep_their_stack_among_many_short_ones(tracepane):
    fields = perf.USUAL | perf.IDENTIFIER | perf.CPU
    data = watched(MS, 21 * MS, Event(fields=fields), Event("context-switches", 1, 3, fields, 1))
    data.switch(MS, PID)
    data.sample(2 * MS, PID, [APP + 0x100], 1, event=1)
    data.sample(3 * MS, PID, [APP + 0x200], 1, event=1)
    note(data, 3 * MS, BLOCKED, b"\1\2io")
    sums(data, MS, 10 * MS, (1000, 3 * MS, MS, 0), (1, 2 * MS, 2 * MS, 0))
    sums(data, 11 * MS, 10 * MS, (500, MS, 0, 0), (2, 5 * MS, 0, 0), (3, 900, 0, 1))
    assert metrics(tracepane, data)["wall"] == 20 * MS
    assert metrics(tracepane, data)["context-switches"] == 1506
    path = save(tracepane, data)
    assert sorted(tracepane.sql(path, """select state, blocked_function, sum(dur) from thread_state
                                         where state != 'Running' and dur group by 1""")) == [
        ["D", "io", 7 * MS], ["R+", None, 900], ["S", None, 4 * MS]]
    rows = tracepane.rows("waits", path)
    assert [(row["time"], row["count"], row["longest"])
            for row in rows if row["kind"] == "disk"] == [(7 * MS, 3, 2.5 * MS)]


def test_rivals_whose_cpus_are_unknown_are_not_called_unrecorded(tracepane):
    data = watched(MS, 401 * MS)
    for pid in PID, PID + 1:
        data.switch(MS, pid)
        data.sample(2 * MS, pid, [APP], MS)
        body = data.pack("IiHHIIII", 400 * MS, 0, 1, 16, 9000, 200 * MS, 0, 1)
        note(data, MS, SUMS, body, pid)
    text, = [row["text"] for row in tracepane.rows("findings", save(tracepane, data))
             if row["kind"] == "starvation"]
    assert "waits 200 ms for a CPU" in text and "not recorded" not in text


@pytest.mark.parametrize("each", [[], [(0, 5, 0, 0)], [(1, 2000, 0, 0)], [(1, 5, 1000, 0)]])
def test_impossible_sums_are_refused(tracepane, each):
    data = watched(1000, 9000)
    data.switch(1000, PID)
    sums(data, 1000, 1000, *each)
    assert tracepane.warnings(save(tracepane, data))["notes on waits are malformed"] == 1
    assert metrics(tracepane, data)["wall"] == 8000


@pytest.mark.parametrize("ticks, fires", [(10, True), (70, False)])
def test_the_time_that_a_clock_of_user_mode_missed_is_the_kernels(tracepane, ticks, fires):
    data = recording(Event("cpu-clock:u", 1, 0, perf.USUAL | perf.CPU, MS, USER_ONLY))
    data.switch(MS, PID)
    for tick in range(ticks):
        data.sample((2 + tick) * MS, PID, [APP], MS)
    data.switch(131 * MS, PID, perf.OUT)
    assert totals(tracepane, data, "wall")["[kernel, not sampled]"] == (130 - ticks) * MS
    kinds = [row["kind"] for row in tracepane.rows("findings", save(tracepane, data))]
    assert (kinds[0] == "kernel") == ("kernel" in kinds) == fires
