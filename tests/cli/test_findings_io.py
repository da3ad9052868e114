"""Findings about I/O."""

import pytest
from trace_events import call, record, write_dftracer

MS = 1000
KINDS = "io", "small-io", "metadata", "slow-file"


@pytest.fixture
def findings(tracepane, tmp_path):
    def of(events, *flags):
        whole = call("main", 0, 1000 * MS, cat="app")
        path = write_dftracer(tmp_path / "job.pfw", [whole, *events])
        return [row for row in tracepane.report("findings", path, *flags)["rows"]
                if row["kind"] in KINDS]
    return of


def read(start, length, name="/data/a", size=1 << 20, **more):
    return call("pread", start * MS, length * MS, fname=name, ret=size, **more)


def compute(start, length, **more):
    return call("Model.compute", start * MS, length * MS, cat="app", tid=99, **more)


def test_ranks_that_wait_together_cost_elapsed_time(findings):
    [row] = findings([compute(300, 700), *(
        read(0, 400, f"/data/{rank}", pid=rank, tid=rank) for rank in range(1, 9))])
    assert row["text"] == ("I/O that no computation hides takes 300 ms of 1.00 s; "
                           "100.0% of it is pread, which reads 8.00 MiB")
    assert (row["kind"], row["cost"], row["share"]) == ("io", 300_000_000, pytest.approx(0.3))
    assert "read ahead" in row["remedy"]
    assert "--during pread" in row["command"]


def test_hidden_io_is_no_finding(findings):
    assert findings([compute(20, 980), read(0, 900)]) == []


def test_the_selection_counts(findings):
    events = [compute(400, 600), read(0, 400)]
    assert findings(events, "--time", "200ms..600ms")[0]["cost"] == 200_000_000
    assert findings(events, "--time", "500ms..1s") == []


def test_ranks_that_each_do_a_little_at_different_times_are_no_finding(findings):
    assert findings([read(20 * n, 20, pid=n + 1, tid=n + 1) for n in range(50)]) == []


def test_without_computation_the_busiest_rank_counts(findings):
    [row] = findings([record("PR", "rank", "0"), record("PR", "rank", "7", pid=2),
                      read(0, 100, "/data/b"), read(200, 500, size=5 << 20, pid=2, tid=2)])
    assert row["text"].startswith("I/O, mostly on a, takes 500 ms of 1.00 s in rank 7;")
    assert row["remedy"] is None


@pytest.mark.parametrize("name", ["pipe:[12]", "/dev/pts/3", "/dev/stdin", ""])
def test_waiting_for_input_is_no_finding(findings, name):
    assert findings([read(0, 900, name, 80)]) == []


def test_small_transfers_on_many_cores(findings):
    [row] = findings([call("write", 20 * n, 10, fname="/log", ret=16) for n in range(40000)])
    assert row["text"] == ("Small writes cost 400 ms of 1.00 s: 40,000 calls of write move 16 B "
                           "each on average, mostly on log")
    assert row["kind"] == "small-io"


def test_small_transfers_are_not_blamed_on_the_file_with_the_large_ones(findings):
    small = [call("write", 200 * n, 100, fname=f"/log{n % 3}", ret=16) for n in range(2000)]
    rows = findings([*small, call("write", 500_000, 400_000, fname="/big", ret=1 << 20)])
    [row] = [row for row in rows if row["kind"] == "small-io"]
    assert row["text"].endswith("move 16 B each on average")


def test_small_transfers_that_cost_nothing_are_not_blamed(findings):
    small = [call("pread", 10 * n, 1, fname="/data/a", ret=16) for n in range(5000)]
    assert [row["kind"] for row in findings([*small, read(100, 500)])] == ["io"]


@pytest.mark.parametrize("files, result, remedy", [
    (2000, 0, "fewer, larger files"), (2, 0, "keep files open"), (2000, -1, "search paths")])
def test_a_metadata_storm_has_the_remedy_for_its_cause(findings, files, result, remedy):
    [row] = findings([call("stat", 400 * n, 300, fname=f"/d/{n % files}", ret=result)
                      for n in range(2000)])
    assert row["text"].startswith("2,000 metadata calls cost 600 ms of 1.00 s, above all")
    assert remedy in row["remedy"]


def test_a_file_that_is_slower_than_the_others(findings):
    [row] = findings([*(read(10 * n, 10, f"/ssd/{n}") for n in range(9)),
                      read(100, 500, "/nfs/slow")])
    assert row["text"] == ("The file slow costs 500 ms of 1.00 s: it moves 2.00 MiB/s, "
                           "and the others 100 MiB/s")
    assert "args.fname=/nfs/slow" in row["command"]


def test_a_file_that_is_only_larger_is_not_slow(findings):
    rows = findings([*(read(10 * n, 10, f"/ssd/{n}") for n in range(9)),
                     read(100, 500, "/ssd/large", 50 << 20)])
    assert [row["kind"] for row in rows] == ["io"]


def test_io_comes_before_the_computation_that_takes_longer(tracepane, tmp_path):
    path = write_dftracer(tmp_path / "job.pfw", [compute(300, 700), read(0, 300)])
    assert [row["kind"] for row in tracepane.report("findings", path)["rows"]] == ["io", "hot"]


def test_a_metadata_storm_counts_as_the_tables_do(findings):
    [row] = findings([call("stat", 400 * n, 300, fname=f"/d/{n}" if n else "pipe:[7]", ret=0)
                      for n in range(2000)])
    assert row["text"].startswith("2,000 metadata calls") and "2,000 calls of stat" in row["text"]
    assert "--during" not in row["command"]
