"""The cache, shards, spilling and cutting never change an answer."""

import json
import os
import random
import resource
import signal
import stat
import subprocess

import pytest

EVERYTHING = """
    SELECT s.id, ts, dur, s.name, depth, s.parent_id, tid, pid,
        extract_arg(s.arg_set_id, 'args.fname')
    FROM slice s JOIN thread_track t ON t.id = track_id JOIN thread USING (utid)
    JOIN process USING (upid)"""


def write_rank(path, pid, host, seed, count=60):
    rng = random.Random(seed)
    lines = [{"name": "HH", "ph": "M", "pid": pid, "args": {"name": host, "value": "h"}}]
    for number in range(count):
        event = {"name": rng.choice(["read", "write", "step"]), "cat": "POSIX", "ph": "X"}
        event.update(id=number, pid=pid, tid=pid + rng.randrange(2))
        event.update(ts=1000 + rng.randrange(10 * count), dur=rng.randrange(30))
        event["args"] = {"hhash": "h", "fname": f"/data/{rng.randrange(5)}", "ret": 4096}
        lines.append(event)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.fixture
def run(tmp_path):
    """Seven files, in which some processes have two files and some pids two hosts."""
    (tmp_path / "run").mkdir()
    for rank in range(7):
        write_rank(tmp_path / f"run/rank{rank}.pfw", 100 + 10 * (rank % 2), f"n{rank // 4}", rank)
    return tmp_path / "run"


def entries(tracepane):
    return sorted((tracepane.directory / ".xdg/cache/tracepane").glob("*"))


def answers(tracepane, path, *flags):
    return tracepane.sql(path, EVERYTHING, *flags), tracepane.text(
        "report", "summary", path, *flags
    )


def test_an_indexed_trace_is_private_and_gives_the_same_answers(tracepane, run):
    assert tracepane.text("index", run).startswith("indexed 7 files")
    (entry,) = entries(tracepane)
    assert stat.S_IMODE(entry.stat().st_mode) == 0o600
    assert stat.S_IMODE(entry.parent.stat().st_mode) == 0o700
    assert tracepane.text("index", run).startswith("already indexed")
    assert answers(tracepane, run) == answers(tracepane, run, "--no-cache")


@pytest.mark.parametrize("name", ["shop.json", "app.cpuprofile", "page.gecko.json"])
def test_other_kinds_of_trace_come_back_whole(tracepane, name):
    path = tracepane.data / name
    tracepane.run("index", path)
    for view in ("info", "tree", "lines"):
        assert tracepane.report(view, path) == tracepane.report(view, path, "--no-cache")


def test_a_change_of_the_same_size_and_time_is_noticed(tracepane, tmp_path):
    path = tmp_path / "a.folded"
    path.write_text("main;old 1\n")
    before = path.stat()
    tracepane.run("index", path)
    path.write_text("main;new 1\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "new" in tracepane.functions(path)


def test_a_damaged_entry_is_ignored(tracepane, run):
    tracepane.run("index", run)
    (entry,) = entries(tracepane)
    whole, expected, rng = entry.read_bytes(), answers(tracepane, run), random.Random(1)
    for _ in range(10):
        at = rng.randrange(len(whole))
        for damaged in (whole[:at], whole[:at] + b"\xff" * 64 + whole[at + 64 :]):
            entry.write_bytes(damaged)
            assert answers(tracepane, run) == expected


def test_two_processes_may_index_at_once(tracepane, run):
    command = [tracepane.program, "index", run]
    both = [subprocess.Popen(command, env=tracepane.env, stdout=subprocess.DEVNULL) for _ in "ab"]
    assert [process.wait() for process in both] == [0, 0]
    assert len(entries(tracepane)) == 1
    assert answers(tracepane, run) == answers(tracepane, run, "--no-cache")


def test_a_full_disk_leaves_nothing_behind(tracepane, run):
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    command = [tracepane.program, "index", run]
    done = subprocess.run(command, env=tracepane.env, capture_output=True, preexec_fn=small_disk)
    assert done.returncode == 1 and b"cannot write" in done.stderr
    assert not entries(tracepane)


def test_an_unusable_cache_directory_only_stops_index(tracepane, run, tmp_path):
    (tmp_path / "file").write_text("")
    assert tracepane.report("info", run, "--cache-dir", "file/cache")["slices"] == 420
    assert "cannot create" in tracepane.error("index", run, "--cache-dir", "file/cache")


def test_the_entry_unused_for_longest_is_evicted(tracepane, run):
    files = sorted(run.iterdir())
    tracepane.run("index", files[0])
    (first,) = entries(tracepane)
    (first.parent / "notes.txt").write_text("not ours")
    limit = ("--cache-size", int(first.stat().st_blocks * 512 * 2.5))
    tracepane.run("index", files[1], *limit)
    tracepane.run("report", "info", files[0])
    tracepane.run("index", files[2], *limit)
    assert len(entries(tracepane)) == 3 and first.exists()
    assert tracepane.text("index", files[1]).startswith("indexed")
    assert "--cache-size" in tracepane.error("index", run, "--cache-size", "1K")


@pytest.mark.parametrize("indexed, shards", [((1, 2, 3), 3), ((2,), 3), (range(1, 11), 10)])
def test_shards_give_the_answers_of_a_direct_load(tracepane, run, indexed, shards):
    for shard in indexed:
        tracepane.run("index", "--shard", f"{shard}/{shards}", run, "--cache-dir", "shared")
    assert answers(tracepane, run, "--cache-dir", "shared") == answers(tracepane, run, "--no-cache")


@pytest.mark.parametrize("names", [(3000, 1), (1, 3000), (3000, 3000)])
def test_shards_may_number_the_keys_of_arguments_differently(tracepane, tmp_path, names):
    """A key that comes after many names has an id that takes more bytes."""
    (tmp_path / "run").mkdir()
    for rank, count in enumerate(names):
        place = {"ph": "X", "pid": rank + 1, "tid": 1, "dur": 1}
        events = [{**place, "name": f"n{rank}-{i}", "ts": count - i} for i in range(count)]
        for i in range(40):
            args = {"all": f"v{i % 3}", f"own{rank}": -(9**i % 2**62), "real": i / 7}
            events.append({**place, "name": "last", "ts": 90 * i, "args": args})
        (tmp_path / f"run/{rank}.json").write_text(json.dumps(events))
    for shard in "12":
        tracepane.run("index", "--shard", f"{shard}/2", "run")
    query = "SELECT s.id, key, display_value FROM slice s JOIN args USING (arg_set_id)"
    direct = tracepane.sql("run", query, "--no-cache")
    assert len(direct) == 240
    assert tracepane.sql("run", query) == direct


def test_a_changed_file_costs_only_its_shard(tracepane, run):
    for shard in "123":
        tracepane.run("index", "--shard", f"{shard}/3", run)
    write_rank(run / "rank0.pfw", 100, "n0", 99, count=61)
    assert tracepane.report("info", run)["slices"] == 421
    again = [tracepane.text("index", "--shard", f"{shard}/3", run).split()[0] for shard in "123"]
    assert again == ["indexed", "already", "already"]


def test_any_number_of_jobs_gives_the_same_trace(tracepane, run):
    assert answers(tracepane, run, "--jobs", 1) == answers(tracepane, run, "--jobs", 5)


@pytest.mark.parametrize("flags", [("--pid", 110), ("--tid", 101), ("--time", "200us..300us")])
def test_a_cut_loads_less_and_shows_the_same(tracepane, tmp_path, flags):
    (tmp_path / "run").mkdir()
    for rank in range(3):
        pid, early = 100 + 10 * rank, 40 * rank
        events = [
            {
                "name": f"f{i % 7}",
                "ph": "X",
                "pid": pid,
                "tid": pid + i % 2,
                "ts": 9 * i - early,
                "dur": 8,
            }
            for i in range(99)
        ]
        (tmp_path / f"run/{rank}.json").write_text(json.dumps(events))
    assert tracepane.functions("run", *flags, "--cut") == tracepane.functions("run", *flags)
    assert 0 < tracepane.sql("run", "SELECT count(*) FROM slice", *flags, "--cut")[0][0] < 100


@pytest.mark.parametrize("first_ts", [0, -300])
@pytest.mark.parametrize("piped", [False, True])
def test_a_cut_counts_from_a_start_that_comes_last(tracepane, tmp_path, first_ts, piped):
    events = [{"ts": ts, "args": {"at": ts}} for ts in [*range(10, 2000, 10), first_ts]]
    text = json.dumps([{"name": "f", "ph": "X", "pid": 1, "dur": 1, **event} for event in events])
    (tmp_path / "late.json").write_text(text)
    query = "SELECT extract_arg(arg_set_id, 'args.at') FROM slice"
    command = [tracepane.program, "query", "-" if piped else tmp_path / "late.json", query]
    command += ["--cut", "--time", "995us..1025us", "--format", "json"]
    done = subprocess.run(command, input=text, text=True, env=tracepane.env, capture_output=True)
    assert json.loads(done.stdout)["rows"] == [[first_ts + ts] for ts in (1000, 1010, 1020)]


def test_a_trace_past_32_bit_ids_is_refused_unread(tracepane, tmp_path):
    with open(tmp_path / "huge.json", "w") as out:
        out.write('{"name":"f","ph":"X","pid":1,"tid":1,"ts":1,"dur":0}\n' * 80_000)
        out.truncate(1 << 39)
    message = tracepane.error("report", "info", "huge.json")
    assert "10.4 billion events" in message and "32-bit" in message and "--cut" in message


def test_a_cut_needs_something_to_cut_by(tracepane, run):
    assert "--time" in tracepane.error("report", "info", run, "--cut", status=2)
    assert "1.5s" in tracepane.error("report", "info", run, "--cut", "--time", "1%..2%", status=2)


def test_spilling_to_disk_changes_no_answer(tracepane, tmp_path):
    event = '{{"name":"f{}","ph":"X","pid":1,"tid":{},"ts":{},"dur":3}}\n'
    with open(tmp_path / "big.json", "w") as out:
        out.writelines(event.format(i % 99, i % 5, 4 * (600_000 - i)) for i in range(600_000))
    spilled = tracepane.functions(
        "big.json", "--no-cache", "--memory", "32M", "--cache-dir", "disk"
    )
    assert (tmp_path / "disk").is_dir() and not list((tmp_path / "disk").iterdir())
    assert spilled == tracepane.functions("big.json", "--no-cache")

    flags = ("--no-cache", "--memory", "32M", "--cache-dir", "unused", "--cut")
    assert tracepane.report("info", "big.json", *flags, "--time", "1s..1.1s")["slices"] == 25_001
    assert not (tmp_path / "unused").exists()


def test_a_cut_says_that_shares_are_its_own(tracepane):
    flags = "report", "functions", tracepane.data / "training.pfw", "--cut", "--pid"
    assert "100.0% of what --cut kept" in tracepane.text(*flags, 10)
    assert "--cut kept no sample or slice" in tracepane.text(*flags, 77)
