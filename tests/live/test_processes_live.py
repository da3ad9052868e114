"""Command lines, lifetimes and resident sizes of real processes."""

import subprocess
import sys

from test_record import anyone, ordinary, recorder  # noqa: F401


def test_short_processes_have_their_own_lines(tracepane, anyone):  # noqa: F811
    script = "for i in $(seq 40); do env printf '' $i; done 2>/dev/null; (sleep 0.05; :); exit"
    anyone.run("--", "sh", "-c", script)
    rows = tracepane.sql(anyone.file, """
        SELECT p.cmdline, p.end_ts > p.start_ts, parent.cmdline FROM process p
        JOIN process parent ON parent.upid = p.parent_upid WHERE p.name = 'printf'
        ORDER BY p.start_ts""")
    assert len(rows) == 40
    for number, (line, has_life, parent) in enumerate(rows, 1):
        assert line in (None, f"printf  {number}") and has_life and parent == f"sh -c {script}"
    assert sum(row[0] is not None for row in rows) >= 10
    assert "sleep 0.05" in [row["name"] for row in tracepane.rows("steps", anyone.file)]


def test_resident_size(tracepane, ordinary):  # noqa: F811
    ordinary.run("--", sys.executable, "-c", "import time; x = b'x' * (64 << 20); time.sleep(0.3)")
    [[most]] = tracepane.sql(ordinary.file, """
        SELECT max(value) FROM counter JOIN process_counter_track t ON t.id = track_id
        WHERE t.name = 'mem.rss'""")
    assert 64 << 20 < most < 128 << 20


def test_attaching_finds_lines_and_parents(tracepane, recorder):  # noqa: F811
    script = "exec 3<&0; cat -u <&3 & wait"
    with subprocess.Popen(["sh", "-c", script], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as shell:
        shell.stdin.write(b"ready\n")
        shell.stdin.flush()
        assert shell.stdout.readline() == b"ready\n"
        recorder.run("-p", shell.pid, "--duration", "100ms")
    assert tracepane.sql(recorder.file, """
        SELECT p.cmdline, parent.pid FROM process p
        JOIN process parent ON parent.upid = p.parent_upid""") == [["cat -u", shell.pid]]
