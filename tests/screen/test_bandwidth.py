"""The I/O pane's graph of bandwidth over time."""

import pytest
from terminal import Terminal
from trace_events import call, write_dftracer


@pytest.fixture
def job(tmp_path):
    return write_dftracer(tmp_path / "job.pfw", [
        call("pread", 0, 1000000, fname="/in", ret=200 << 20),
        call("write", 3000000, 1000000, fname="/out", ret=100 << 20)])


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
def test_reads_and_writes_have_their_peaks(tracepane, job, size):
    with Terminal(tracepane, job, "--screen", "threads", size=size) as screen:
        screen.wait("peak 200 MiB/s", "peak 100 MiB/s", "Operation")


def test_the_graph_follows_the_selection(tracepane, job):
    with Terminal(tracepane, job, "--screen", "threads", "--time", "2s..4s") as screen:
        screen.wait("peak 100 MiB/s")
        screen.wait_gone("peak 200 MiB/s")


def test_calls_without_sizes_have_no_graph(tracepane, tmp_path):
    path = write_dftracer(tmp_path / "job.pfw", [call("pread", 0, 1000, fname="/in")])
    with Terminal(tracepane, path, "--screen", "threads") as screen:
        screen.wait("unknown bytes")
        screen.wait_gone("peak")
