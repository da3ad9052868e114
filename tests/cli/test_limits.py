"""Inputs at and past the limits of doc/limits.md, under caps on memory and time."""

import gzip
import json
import shutil
import subprocess
import zlib

import pytest
from capped import MIB, run_capped
from perf_data import REGS, STACK, USUAL, Event, PerfData, UserState
from perfetto_writer import encode, packet, sdk_sample, thread_track
from trace_events import complete, event, write_chrome

EVENT = json.dumps(complete("kept", 1, 5)).encode()
TOO_FAR = "times, too far to be a trace"


def report(tracepane, view, data):
    (tracepane.directory / "input").write_bytes(data)
    done = run_capped(tracepane, "report", view, "input", "--format", "json", "--no-cache")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(tracepane, data):
    (tracepane.directory / "input").write_bytes(data)
    done = run_capped(tracepane, "report", "info", "input", "--no-cache")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    return done.stderr


def warnings(info):
    return " | ".join(row["message"] for row in info["warnings"])


def gigabytes(head, filler):
    return gzip.compress(head) + gzip.compress(filler * (4 * MIB)) * 1000


@pytest.mark.parametrize("wrap", [bytes, gzip.compress], ids=["once", "twice"])
def test_a_file_that_expands_too_far(tracepane, wrap):
    assert TOO_FAR in refusal(tracepane, wrap(gigabytes(b"[" + EVENT + b",", b" ")))


def test_compressed_packets_that_expand_too_far(tracepane):
    padding = packet({50: zlib.compress(packet({900: bytes(4 * MIB)}))})
    assert TOO_FAR in refusal(tracepane, sdk_sample() + padding * 3000)


def zstd(tracepane, data):
    tracepane.needs("zstd")
    if not shutil.which("zstd"):
        pytest.skip("zstd is not installed")
    return subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout


def test_compressed_records_that_expand_too_far(tracepane):
    data = PerfData()
    data.sample(1, 7, [0x1000])
    frame = zstd(tracepane, data.framed(68, bytes(32760)) * 1000)
    for _ in range(300):
        data.add(81, frame)
    assert TOO_FAR in refusal(tracepane, data.file())


def test_samples_that_copy_one_deep_stack_are_read_whole(tracepane):
    data = PerfData([Event(fields=USUAL | REGS | STACK)])
    for time in range(500):
        data.sample(1000 + time, 7, [0x1000], user=UserState(8, [], bytes(65000)))
    frame = zstd(tracepane, b"".join(data.records))
    assert sum(map(len, data.records)) > 2000 * len(frame)
    data.records = [data.framed(81, frame)] * 20
    assert report(tracepane, "info", data.file())["samples"] == 10_000


def test_a_line_that_is_too_long(tracepane):
    start = gzip.compress(b"main;before 1\n" * 40 + b"main;")
    data = start + gzip.compress(b"x" * MIB) * 65 + gzip.compress(b";tail 5\nmain;after 2\n")
    assert "a line has 64 MiB or more" in refusal(tracepane, data)


def test_long_names_stay_apart(tracepane):
    long = "x" * 3 * MIB
    rows = report(tracepane, "functions", f"main;{long}a 1\nmain;{long}b 2\n".encode())["rows"]
    assert {row["name"]: row["self"] for row in rows} == {"main": 0, long + "a": 1, long + "b": 2}


def test_a_deep_stack_keeps_its_leaf(tracepane):
    rows = report(tracepane, "functions", b"down;" * 200_000 + b"leaf 3\n")["rows"]
    assert [row["name"] for row in rows if row["self"] == 3] == ["leaf"]
    for command in ("report summary", "report tree --invert", "export -o out.svg"):
        assert run_capped(tracepane, *command.split(), "input").returncode == 0


def test_a_stack_that_is_too_deep(tracepane):
    assert "1,000,000 frames" in refusal(tracepane, b"down;" * 1_000_000 + b"leaf 3\n")


def test_slices_that_nest_too_deep_continue_on_another_lane(tracepane):
    write_chrome(tracepane.directory / "deep.json", (event("B", "f", ts) for ts in range(70_000)))
    sql = "SELECT count(*), max(depth), count(DISTINCT track_id) FROM slice"
    assert run_capped(tracepane, "query", "deep.json", sql).stdout.endswith("70000,65535,2\n")


@pytest.mark.parametrize("opening, closing", [(b'{"a":', b"}"), (b"[", b"]")])
def test_json_nests_to_any_depth(tracepane, opening, closing):
    deep = opening * 1_000_000 + b"1" + closing * 1_000_000
    info = report(tracepane, "info", b"[" + EVENT[:-1] + b',"args":{"deep":' + deep + b"}}]")
    assert info["slices"] == 1
    for name in ("app.cpuprofile", "page.gecko.json", "script.speedscope.json"):
        clean = (tracepane.data / name).read_bytes()
        info = report(tracepane, "info", clean.rstrip()[:-1] + b',"deep":' + deep + b"}")
        assert info["samples"] == tracepane.report("info", tracepane.data / name)["samples"]


def test_annotations_that_nest_too_deep(tracepane):
    annotation = encode({10: "leaf", 4: 1})
    for _ in range(3000):
        annotation = encode({10: "a", 11: annotation})
    instant = packet({11: encode({9: 3, 11: 1, 23: "kept", 4: annotation})}, ts=5)
    assert report(tracepane, "info", thread_track(1, 1, 1) + instant)["slices"] == 1


def test_times_too_far_from_zero(tracepane):
    far = json.dumps(complete("far", 5 * 10**15, 1)).encode()
    info = report(tracepane, "info", b"[" + EVENT + b"," + far + b"]")
    assert info["slices"] == 1 and "146 years" in warnings(info)

    (tracepane.directory / "far.txt").write_text("s-main\nt-9e12\n")
    done = run_capped(tracepane, "query", "far.txt", "SELECT max(ts) FROM perf_sample")
    assert done.stdout.endswith(f"{2**62 - 1}\n")
