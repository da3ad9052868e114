"""Files that count their times from different moments."""

import pytest
from trace_events import complete, event, write_chrome

BASE = 1760000000 * 10**9
TIMES = "select name, ts from slice order by ts"


def later_events(shift=0):
    return [complete("second", 50 + shift, 5), event("s", "m", 51 + shift, id=1),
            complete("third", 60 + shift, 5), event("f", "m", 61 + shift, id=1, bp="e"),
            event("C", "load", 70 + shift, args={"v": 1})]


@pytest.fixture
def first(tmp_path):
    return write_chrome(tmp_path / "0.json", [complete("first", 100, 5)], baseTimeNanoseconds=BASE)


@pytest.mark.parametrize("members, shift", [
    ({"baseTimeNanoseconds": BASE + 2 * 10**6}, 0),
    ({"viztracer_metadata": {"baseTimeNanoseconds": BASE + 2 * 10**6}}, 0),
    ({"beginningOfTime": BASE // 1000 + 2000}, 0),
    ({}, BASE // 1000 + 2000),
    ({}, 2000),
], ids=["pytorch", "viztracer", "clang", "unix times", "no base"])
def test_files_share_the_clock_of_the_first(tracepane, tmp_path, first, members, shift):
    later = write_chrome(tmp_path / "1.json", later_events(shift), **members)
    assert tracepane.sql(tmp_path, TIMES) == [
        ["first", 100000], ["second", 2050000], ["third", 2060000]]
    assert tracepane.sql(tmp_path, "select ts, (select count(*) from flow) from counter") == [
        [2070000, 1]]
    assert tracepane.sql(later, TIMES)[0] == ["second", (50 + shift) * 1000]


def test_a_cut_goes_by_the_shared_clock(tracepane, tmp_path, first):
    write_chrome(tmp_path / "1.json", later_events(), baseTimeNanoseconds=BASE + 2 * 10**6)
    assert tracepane.sql(tmp_path, TIMES, "--cut", "--time", "1958us..3ms") == [["third", 2060000]]


@pytest.mark.parametrize("last", [{}, {"baseTimeNanoseconds": BASE}], ids=["no base", "base"])
def test_a_shard_moves_only_its_files_that_have_a_base(tracepane, tmp_path, last):
    (tmp_path / "run").mkdir()
    bases = [{"baseTimeNanoseconds": BASE + step * 10**6} for step in range(3)]
    for number, members in enumerate([*bases, last]):
        write_chrome(tmp_path / f"run/{number}.json", [complete(f"f{number}", 50, 5)], **members)
    for shard in "12":
        tracepane.run("index", "--shard", f"{shard}/2", "run")
    assert tracepane.sql("run", TIMES) == [
        ["f0", 50000], ["f3", 50000], ["f1", 1050000], ["f2", 2050000]]
