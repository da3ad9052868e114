"""Heap profiles, stack counts and ninja's log."""

from pathlib import Path

import pytest

DATA = Path(__file__).parent.parent / "data"


@pytest.fixture
def save(tmp_path):
    def write(text):
        (tmp_path / "input").write_text(text)
        return tmp_path / "input"

    return write


@pytest.mark.parametrize("metric, in_main, in_grow", [
    ("peak-bytes", 1000, 200), ("allocs", 2, 2), ("alloc-bytes", 2000, 200),
    ("leak-bytes", 1000, 0), ("temporary", 1, 0)])
def test_heaptrack(tracepane, metric, in_main, in_grow):
    inlined = {"grow": (in_grow, in_grow), "insert": (0, in_grow)} if in_grow else {}
    assert tracepane.functions(DATA / "cache.heaptrack", "--metric", metric) == {
        "main": (in_main, in_main + in_grow), **inlined}


def test_heaptrack_over_time_cut_off_and_raw(tracepane, save):
    path = DATA / "cache.heaptrack"
    assert tracepane.sql(path, """select ts / 1000000, value from counter join counter_track t
        on t.id = track_id where name = 'heap bytes'""") == [[0, 1200], [10, 1100], [20, 1000]]
    assert not tracepane.warnings(path)
    assert "cut off" in "".join(tracepane.warnings(save(path.read_text().split("c 14")[0])))
    assert "heaptrack_interpret" in tracepane.error("report", "info", save("v 1 3\nm 1 x 0 0\n"))


@pytest.mark.parametrize("end", ["\r\n", "  \n"])
def test_heaptrack_as_editors_save_it(tracepane, save, end):
    path = DATA / "cache.heaptrack"
    assert tracepane.functions(save(path.read_text().replace("\n", end))) == (
        tracepane.functions(path))


def test_the_timeline_of_a_summed_heap_is_its_size(tracepane):
    summary = tracepane.text("report", "summary", DATA / "cache.heaptrack")
    assert "█▇" in summary and "▁" not in summary
    assert "samples" not in summary.splitlines()[0]


def test_massif_shows_its_peak_the_right_way_up(tracepane, save):
    path = DATA / "cache.massif"
    assert tracepane.functions(path) == {
        "grow(void (*)(int))": (990, 990), "main": (0, 900), "(below threshold)": (10, 10)}
    assert tracepane.sql(path, "select max(ts), max(value) from counter") == [[5_000_000, 1000]]
    assert not tracepane.warnings(path)
    assert "cut off" in "".join(tracepane.warnings(save(path.read_text().split("  n0: 90 ")[0])))


def test_jemalloc_is_scaled_up_and_hides_itself(tracepane):
    objects = tracepane.rows("objects", DATA / "cache.jemalloc")
    assert [(row["name"], row["self"]) for row in objects] == [("cache", 1620 + 131072)]


def test_bpftrace_joins_stacks_under_their_keys(tracepane):
    text = tracepane.text("export", DATA / "reads.bpftrace", "--metric", "reads", "--to", "folded")
    assert sorted(text.splitlines()) == ["cat;main;read;ksys_read;vfs_read 7", "sh;vfs_read 2"]


def test_dtrace_continues_after_an_empty_line(tracepane, save):
    path = save("CPU     ID   FUNCTION:NAME\n  0  64091   :tick-1s\n\n\n"
                "    unix`lock+0x9a\n\n    app`operator+\n    app`main+0x1\n      12\n")
    assert tracepane.functions(path) == {"lock": (12, 12), "operator+": (0, 12), "main": (0, 12)}


def test_offcputime_is_time(tracepane, save):
    stack = "    schedule\n    --\n    read\n    -                my dd (25)\n        40\n\n"
    path = save("Tracing off-CPU time (us) of all threads... Hit Ctrl-C to end.\n^C\n" + 2 * stack)
    assert tracepane.functions(path, "--metric", "blocked") == {
        "schedule": (80000, 80000), "read": (0, 80000), "my dd": (0, 80000)}
    assert "cut off" in "".join(tracepane.warnings(save(stack + "    schedule\n")))


def test_ninja_parts_a_long_build_from_a_short_one_before_it(tracepane, save):
    steps = [(1, 0, 5, "a.o"), (1, 5, 9, "app"), (1, 9, 11, "test"),
             (60, 0, 800, "b.o"), (60, 0, 900, "c.o"), (60, 900, 950, "app")]
    path = save("# ninja log v5\n" + "".join(
        f"{start}\t{end}\t{(1000 * run + end) * 10**6}\t{name}\t{end}\n"
        for run, start, end, name in steps))
    assert tracepane.sql(path, "select name from slice order by 1") == [["app"], ["b.o"], ["c.o"]]


def test_ninja_shows_the_last_build_and_its_critical_path(tracepane):
    path = DATA / "build.ninja_log"
    assert tracepane.sql(path, "select name, dur / 1000000, thread_name from thread_slice "
                         "order by ts") == [
        ["gen.h, gen.c", 40, "job 1"], ["my util.o", 89, "job 2"], ["parser.o", 560, "job 1"],
        ["app", 100, "job 1"]]
    first = tracepane.rows("findings", path)[0]["text"]
    assert "`parser.o` takes 560 ms of the 700 ms critical path" in first
    assert "0.9 of 2 jobs are idle" in first
