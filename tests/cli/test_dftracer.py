"""DFTracer's dialect: hashes, hosts, units, and runs of many files."""

import gzip

import pytest
from trace_events import call, lines, record, write_dftracer

FILES = "select extract_arg(arg_set_id, 'args.fname') from slice order by ts"
PROCESSES = """select p.pid, extract_arg(s.arg_set_id, 'args.hostname'), count(*), max(depth)
    from slice s join thread_track k on k.id = track_id join thread using (utid)
    join process p using (upid) group by upid order by 1, 2"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "rank.pfw"


@pytest.mark.parametrize("first, second", [(7, 8), (2**64 - 1, 2**64 - 2), ("a1f", "a20")])
def test_a_hash_means_its_latest_definition(tracepane, path, first, second):
    filler = [call("close", 100, 0)] * 9000  # so that definition and use fall in different pieces
    write_dftracer(path, [
        record("HH", "node", 1), record("FH", "/a", first), record("FH", "/b", second), *filler,
        call("read", 1, 1, fhash=first), call("read", 2, 1, fhash=second), *filler,
        record("FH", "/c", first), call("read", 3, 1, fhash=first),
        call("read", 4, 1, fhash=5, hhash=1),
    ])
    assert tracepane.sql(path, FILES + " limit 4") == [["/a"], ["/b"], ["/c"], [None]]
    host = "select extract_arg(arg_set_id, 'args.hostname') from slice where ts = 4000"
    assert tracepane.sql(path, host) == [["node"]]
    assert tracepane.report("info", path)["format"] == "dftracer"


def test_a_thread_follows_its_host_and_unit_as_they_change(tracepane, path):
    def calls(start, host):
        return [call("read", start + i, 1, hhash=host) for i in range(1000)]

    write_dftracer(path, [
        record("HH", "first", "a"), record("HH", "second", "b"),
        *calls(0, "a"), *calls(1000, "b"), *calls(2000, "a"),
        record("HH", "third", "a"), *calls(3000, "a"),
        record("CM", "time_metric", "MS"), *calls(4000, "a"),
    ])
    assert tracepane.sql(path, PROCESSES) == [
        [1, "first", 2000, 0], [1, "second", 1000, 0], [1, "third", 2000, 0]]
    durations = "select dur, count(*) from slice group by dur"
    assert tracepane.sql(path, durations) == [[1000, 4000], [10**6, 1000]]


def test_early_files(tracepane, path):
    path.write_text(
        '  {"id":"0","name":"read","cat":"POSIX","pid":"0","tid":"19","ts":"10","dur":"5",'
        '"ph":"X","args":{"hostname":"n","fname":"/odd\nname",}}\n'
        '{"id":"1","name":"step","cat":"app","pid":"0","tid":"19","ts":"10","dur":"5",'
        '"ph":"X","args":{"hostname":"n"}}\n')
    assert tracepane.sql(path, "select name, depth from slice") == [["step", 0], ["read", 1]]
    assert tracepane.sql(path, "select tid, name from thread where utid") == [[19, "19"]]
    assert ["/odd\nname"] in tracepane.sql(path, FILES)


def test_version_2_phases_and_units_of_each_process(tracepane, path):
    events = [
        {**record("CM", "time_metric", "NS"), "ph": 4},
        {**record("CM", "time_metric", "SEC", pid=3), "ph": 4},
        {**call("ns", 1744611912982210001, 7), "ph": 1},
        {**call("us", 5, 2, pid=2), "ph": 1}, {**call("s", 5, 2, pid=3), "ph": 1},
        {**call("cpu", 6, 0, pid=2, hhash="12", idle=83.5), "ph": 2},
        {**call("future", 6, 0), "ph": 9},
    ]
    path.write_text(lines(events))
    assert tracepane.sql(path, "select name, ts, dur from slice") == [
        ["us", 5000, 2000], ["s", 5 * 10**9, 2 * 10**9], ["ns", 1744611912982210001, 7]]
    counters = "select name, ts, value from counter join counter_track t on t.id = track_id"
    assert tracepane.sql(path, counters) == [["cpu idle", 6000, 83.5]]


def test_the_start_event_gives_the_command_line(tracepane, path):
    write_dftracer(path, [
        record("HH", "n", 1), record("SH", "python;train.py", 2), record("SH", "train", 3),
        call("start", 1, 0, cat="dftracer", hhash=1, cmd_hash=2, exec_hash=3),
    ])
    assert tracepane.sql(path, "select cmdline from process where pid = 1") == [["python train.py"]]


def test_a_directory_is_one_run(tracepane, tmp_path):
    run = tmp_path / "run"
    run.mkdir()
    for name, host, events in [
        (".app-0.pfw", "a", [call("step", 0, 9, cat="app", hhash=1)]),
        (".posix-0.pfw", "a", [call("read", 1, 2, hhash=1)]),
        ("rank-1.pfw", "b", [call("read", 1, 2, hhash=1)]),
    ]:
        write_dftracer(run / name, [record("HH", host, 1), *events])
    (run / "broken.pfw").write_text("\x01\x02 nothing")
    assert tracepane.sql(run, PROCESSES) == [[1, "a", 2, 1], [1, "b", 1, 0]]
    assert ["broken.pfw" in text for text in tracepane.warnings(run)] == [True]


def test_joined_files_in_gzip_members_that_split_lines(tracepane, path):
    text = "".join(
        "[\n" + lines([record("HH", host, 1), call("read", 1, 2, hhash=1)]) + "]\n" for host in "ab"
    ).encode()
    path.write_bytes(b"".join(gzip.compress(text[i:i + 50]) for i in range(0, len(text), 50)))
    assert tracepane.sql(path, PROCESSES) == [[1, "a", 1, 0], [1, "b", 1, 0]]
    assert tracepane.warnings(path) == {}


def test_a_killed_job_keeps_its_whole_events(tracepane, path):
    data = gzip.compress(lines(call("read", i * 7919, i) for i in range(3000)).encode())
    path.write_bytes(data[:len(data) // 2])
    count, last = tracepane.sql(path, "select count(*), max(dur) / 1000 from slice")[0]
    assert count == last + 1 > 1000
    assert any("cut off" in text for text in tracepane.warnings(path))


@pytest.mark.parametrize("child", ["a.pfw", "z.pfw"])
def test_a_forked_process_uses_the_hashes_of_its_parent(tracepane, tmp_path, child):
    write_dftracer(tmp_path / "parent.pfw", [
        record("HH", "node", 1), record("FH", "/data", 7), record("FH", "/one", 8),
        record("FH", "/two", 8), call("open", 0, 1, hhash=1, fhash=7)])
    write_dftracer(tmp_path / child, [
        call("read", ts, 1, pid=2, fhash=fhash, hhash=1, ret=5)
        for ts, fhash in [(1, 7), (2, 8), (3, 9)]])
    assert tracepane.sql(tmp_path, FILES) == [["/data"], ["/data"], [None], [None]]
    assert [row[:3] for row in tracepane.sql(tmp_path, PROCESSES)] == [
        [1, "node", 1], [2, "node", 3]]
    assert [row["name"] for row in tracepane.rows("io", tmp_path, "--by", "host")] == ["node"]
