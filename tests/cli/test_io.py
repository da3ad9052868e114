"""`report io`."""

import random

import pytest
from trace_events import call, complete, record, write_chrome, write_dftracer


@pytest.fixture
def job(tmp_path):
    return write_dftracer(tmp_path / "job.pfw", [
        record("HH", "a", 1), record("PR", "rank", "0"), record("FH", "/in", 1),
        record("HH", "b", 2, pid=2), record("PR", "rank", "1", pid=2), record("FH", "/out", 2),
        call("pread64", 0, 40, hhash=1, fhash=1, ret=4000, count=9999),
        call("pread64", 20, 40, tid=2, hhash=1, fhash=1, ret="8192"),
        call("readlink", 60, 5, hhash=1, ret=30),
        call("open", 70, 5, hhash=1, fhash=1, ret=-1),
        call("Model.compute", 30, 20, cat="app", tid=3, hhash=1),
        call("fwrite", 40, 60, cat="STDIO", pid=2, hhash=2, fhash=2, ret=10, size=8),
        call("Model.compute", 90, 10, cat="app", pid=2, tid=3, hhash=2),
    ])


def pick(rows, *keys):
    return [[row[key] for key in keys] for row in rows]


def test_totals(tracepane, job):
    report = tracepane.report("io", job)
    keys = "calls", "failures", "read", "written", "duration", "time", "compute", "unoverlapped"
    assert pick([report], *keys) == [[5, 1, 12192, 80, 150000, 100000, 30000, 70000]]
    assert report["bandwidth"] == pytest.approx(12272 / 100e-6)


def test_groups(tracepane, job):
    report = tracepane.report("io", job)
    assert sorted(pick(report["rows"], "name", "class", "bytes", "size_max")) == [
        ["fwrite", "write", 80, 80], ["open", "metadata", 0, None],
        ["pread64", "read", 12192, 8192], ["readlink", "metadata", 0, None]]
    assert pick(report["files"], "name", "calls", "time") == [
        ["/in", 3, 65000], ["/out", 1, 60000], [None, 1, 5000]]
    assert pick(report["hosts"], "name", "bytes") == [["a", 12192], ["b", 80]]
    assert pick(report["ranks"], "rank", "time", "unoverlapped") == [
        [0, 70000, 50000], [1, 60000, 50000]]
    assert pick(report["sizes"], "from", "calls") == [[0, 2], [4096, 1]]
    assert sum(row["bytes"] for row in report["times"]) == 12272
    assert sum(row["time"] for row in report["times"]) == 100000


@pytest.mark.parametrize("flags, calls, size", [
    (["--rank", 1], 1, 80), (["--host", "a"], 4, 12192), (["--during", "pread64"], 2, 12192),
    (["--during-arg", "args.fname=/out"], 1, 80), (["--time", "0us..10us"], 1, 1000),
])
def test_the_selection_narrows(tracepane, job, flags, calls, size):
    assert pick([tracepane.report("io", job, *flags)], "calls", "bytes") == [[calls, size]]


def test_the_rule_for_computation(tracepane, job):
    assert tracepane.report("io", job, "--compute", "x,STDIO")["unoverlapped"] == 40000
    assert tracepane.report("io", job, "--compute", "none")["unoverlapped"] is None


def test_summed_calls_count(tracepane, tmp_path):
    summed = {**call("read", 50, 0, hhash=1, dft_cnt=4, dur_sum=20, ret_sum=400), "ph": "C"}
    path = write_dftracer(tmp_path / "t.pfw", [call("read", 0, 10, hhash=1, ret=7), summed])
    assert pick([tracepane.report("io", path)], "calls", "read", "time") == [[5, 407, 30000]]
    assert tracepane.sql(path, "select count(*) from slice union all "
                               "select count(*) from counter") == [[1], [0]]


@pytest.mark.parametrize("seed", range(4))
def test_unions_agree_with_sets_of_microseconds(tracepane, tmp_path, seed):
    rng = random.Random(seed)
    events = [call("compute", 0, 1, cat="app")] + [
        call(name, rng.randrange(2000), rng.randrange(60), cat=cat, tid=rng.randrange(4))
        for name, cat in [("read", "POSIX")] * 40 + [("compute", "app")] * 20]
    path = write_dftracer(tmp_path / "t.pfw", events)
    busy, computing = (
        {t for e in events if e["name"] == name for t in range(e["ts"], e["ts"] + e["dur"])}
        for name in ("read", "compute"))
    ranges = [(100, 500), (520, 1500)] if seed % 2 else []
    if ranges:
        busy &= {t for start, end in ranges for t in range(start, end)}
    report = tracepane.report("io", path, *(f"--time={a}us..{b}us" for a, b in ranges))
    assert report["time"] == len(busy) * 1000
    assert report["unoverlapped"] == len(busy - computing) * 1000


def test_one_table_as_text(tracepane, job):
    text = tracepane.text("report", "io", job, "--by", "file")
    assert "/out" in text and "By host" not in text


def test_a_trace_without_io_says_so(tracepane, tmp_path):
    path = write_chrome(tmp_path / "t.json", [complete("a", 0, 1)])
    assert "no I/O" in tracepane.error("report", "io", path)


@pytest.mark.parametrize("name, stated, rank", [
    (".trace-3-of-8.pfw", [], 3),
    ("trace-3-of-8.pfw", [record("PR", "rank", "5")], 5),
    ("part-3-of-8.pfw", [], None),
])
def test_a_rank_comes_from_the_file_or_else_from_its_name(tracepane, tmp_path, name, stated, rank):
    path = write_dftracer(tmp_path / name, [record("HH", "a", 1), *stated, call("read", 0, 1)])
    assert [row["rank"] for row in tracepane.rows("io", path, "--by", "rank")] == [rank]
    assert [row["rank"] for row in tracepane.rows("threads", path)] == [rank]


@pytest.mark.parametrize("name, args, read, written", [
    ("fgets", {"num": 256, "ret_len": 80}, 80, 0), ("fgets", {"num": 256}, 0, 0),
    ("fputs", {"str_len": 50, "ret": 1}, 0, 50), ("fputs", {"str_len": 50, "ret": -1}, 0, 0),
    ("getc_unlocked", {"ret": 0}, 1, 0), ("fgetc", {"ret": -1}, 0, 0),
    ("fputc", {"ret": 97}, 0, 1), ("getw", {"ret": -7}, 4, 0),
    ("write", {}, 0, None), ("fgets", {}, None, 0), ("fread", {"ret": 3}, None, 0),
])
def test_what_a_call_moved(tracepane, tmp_path, name, args, read, written):
    path = write_dftracer(tmp_path / "t.pfw", [call(name, 0, 5, cat="STDIO", **args)])
    total = None if None in (read, written) else read + written
    assert pick([tracepane.report("io", path)], "read", "written", "bytes") == [
        [read, written, total]]


@pytest.mark.parametrize("name, args, size", [
    ("fread", {"size_sum": 40960, "ret_sum": 30}, 122880), ("fgets", {"ret_len_sum": 700}, 700),
    ("fgetc", {"ret_sum": 970}, 10), ("read", {}, None),
])
def test_what_summed_calls_moved(tracepane, tmp_path, name, args, size):
    summed = {**call(name, 0, 0, cat="STDIO", dft_cnt=10, dur_sum=50, **args), "ph": "C"}
    assert tracepane.report("io", write_dftracer(tmp_path / "t.pfw", [summed]))["read"] == size


def test_failures_are_unknown_without_results(tracepane, tmp_path):
    path = write_dftracer(tmp_path / "t.pfw", [call("open", 0, 5), call("close", 9, 1, ret=0)])
    assert pick(tracepane.rows("io", path), "name", "failures") == [["open", None], ["close", 0]]
