"""contrib/android-record, with a stand-in for adb that runs the device's shell line in sh."""

import json
import os
import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "contrib/android-record"

ADB = """#!/bin/sh
command=$1
shift
case $command in
shell) PATH=$PWD/device:$PATH exec sh -c "$*" ;;
pull) cp "device/$(basename "$1")" "$2" ;;
*) exit 64 ;;
esac
"""

TOOL = """#!/usr/bin/env python3
import json, os, sys
name, args = os.path.basename(sys.argv[0]), sys.argv[1:]
with open("calls", "a") as log:
    print(json.dumps([name, args, sys.stdin.read(), os.environ.get("ANDROID_SERIAL")]), file=log)
if "-o" in args and "FAIL" not in os.environ:
    with open("device/" + os.path.basename(args[args.index("-o") + 1]), "w") as recording:
        recording.write("main;work 3\\n")
sys.exit("FAIL" in os.environ)
"""


@pytest.fixture
def record(tracepane):
    folder = tracepane.directory
    (folder / "device").mkdir()
    for name in "adb", "device/perfetto", "device/simpleperf", "device/rm":
        (folder / name).write_text(ADB if name == "adb" else TOOL)
        (folder / name).chmod(0o755)

    def run(*args, status=0, **env):
        programs = {"ADB": str(folder / "adb"), "TRACEPANE": str(tracepane.program)}
        env = tracepane.env | programs | env
        done = subprocess.run([SCRIPT, *args], cwd=folder, env=env, text=True, capture_output=True,
                              stdin=subprocess.DEVNULL, timeout=60)
        assert done.returncode == status, done.stderr
        log = folder / "calls"
        return done, [*map(json.loads, log.read_text().splitlines())] if log.exists() else []

    return run


def test_perfetto_with_the_default_config(record):
    done, [(tool, args, config, serial), removal] = record("perfetto", "-t", "3", "-s", "X1")
    assert (tool, args[:4], serial) == ("perfetto", ["-c", "-", "--txt", "-o"], "X1")
    assert args[4].startswith("/data/misc/perfetto-traces/") and removal[1] == ["-f", args[4]]
    for wanted in "duration_ms: 3000", "sched/sched_switch", '"am"', '"gfx"', '"view"', "binder_dr":
        assert wanted in config
    assert "work" in done.stdout


def test_perfetto_with_ones_own_config_keeps_the_earlier_file(record, tmp_path):
    (tmp_path / "my config").write_text("duration_ms: 1\n")
    (tmp_path / "my trace").write_text("earlier")
    done, calls = record("perfetto", "-c", "my config", "-o", "my trace", "-n")
    assert calls[0][2] == "duration_ms: 1\n" and not done.stdout
    assert (tmp_path / "my trace").read_text() == "main;work 3\n"
    assert (tmp_path / "my trace.old").read_text() == "earlier"


@pytest.mark.parametrize("words, target", [([], ["-a"]), (["-a", "a.b"], ["--app", "a.b"])])
def test_simpleperf(record, words, target):
    tool, args, _, _ = record("simpleperf", *words)[1][0]
    assert (tool, args[:2]) == ("simpleperf", ["record", "--trace-offcpu"])
    assert args[args.index("-o") + 2:] == target


def test_arguments_reach_the_device_as_typed(record):
    words = ["sh", "-c", "it's \"$HOME\"; `id` * \\", "", "two\nlines\n"]
    assert record("simpleperf", "--", *words)[1][0][1][-len(words):] == words


def test_failures(record, tmp_path):
    assert "adb was not found" in record("perfetto", status=1, ADB="no-such-adb")[0].stderr
    assert "whole number" in record("perfetto", "-t", "1;2", status=2)[0].stderr
    assert "package name" in record("perfetto", "-a", 'a"b', status=2)[0].stderr
    assert "failed on the device" in record("simpleperf", status=1, FAIL="1")[0].stderr
    assert not any(name.startswith("perf.data") for name in os.listdir(tmp_path))
