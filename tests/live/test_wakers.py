"""Who woke whom, in our own recordings."""

import os
import subprocess

import pytest
from recording import build, perf
from test_record import ordinary, recorder  # noqa: F401

# Hides tracefs, and compares the mounts before and after.
UNMOUNTED = ("unshare", "--mount", "--propagation", "private", "sh", "-c", """
    mount -t tmpfs none /sys/kernel && before=$(cat /proc/self/mounts) && "$@" &&
    [ "$before" = "$(cat /proc/self/mounts)" ]""", "sh")
OWN_PIDS = ("unshare", "--pid", "--fork", "--mount-proc")


@pytest.fixture
def tracer(recorder):  # noqa: F811
    if not recorder.is_root or not os.path.exists("/sys/kernel/tracing/events"):
        pytest.skip("tracepoints may not be read")
    return recorder


@pytest.mark.parametrize("before", [(), UNMOUNTED, OWN_PIDS], ids=["plain", "unmounted", "pids"])
def test_why_names_the_waker(tracepane, tracer, before):
    if before and subprocess.run([*before, "true"], capture_output=True).returncode:
        pytest.skip("namespaces may not be made")
    tracer.run("--", build("relay.c"), before=before)
    assert "woken by giver" in tracepane.text("report", "why", tracer.file, "--thread", "taker")
    assert "sched:" not in perf("report", "--stdio", "-i", tracer.file)


def test_an_ordinary_user_is_told_who_sees_wakers(tracepane, ordinary):  # noqa: F811
    ordinary.run("--", "sleep", "0.05")
    assert "root" in tracepane.text("report", "why", ordinary.file, "--thread", "sleep")
