"""What the findings say of a program that waits for the disk, with and without root."""

import subprocess

import pytest
from test_record import anyone, ordinary, recorder

# flake8: noqa: F401,F811


def test_synchronous_writes_wait_for_the_disk(tracepane, anyone):
    if subprocess.check_output(["stat", "-fc%T", anyone.folder], text=True).strip() == "tmpfs":
        pytest.skip("it takes root, and a disk for temporary files")
    anyone.run("--duration", "400ms", "--", "dd", "if=/dev/zero", "of=log", "bs=16", "oflag=sync",
               "count=1000000", status=None)
    blocked = tracepane.rows("states", anyone.file)[0]["blocked"]
    waits = tracepane.rows("waits", anyone.file)
    assert sum(row["time"] for row in waits if row["kind"] == "disk") >= 0.8 * blocked
    for row in tracepane.rows("findings", anyone.file):
        assert row["kind"] != "disk" or "--syscalls" in row["remedy"]
