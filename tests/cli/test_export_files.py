"""What `tracepane export` may replace, who may read the result, and what a signal leaves."""

import os
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest

from trace_events import complete, write_chrome

KINDS = ["folded", "pprof", "firefox", "chrome", "svg", "sqlite", "callgrind", "dot"]


@pytest.fixture
def trace(tmp_path):
    (tmp_path / "run").mkdir()
    path = write_chrome(tmp_path / "run/t.json", [complete("a", 0, 3), complete("b", 1, 1)])
    path.parent.chmod(0o755)
    path.chmod(0o644)
    return path


def mode(path):
    return path.stat().st_mode & 0o777


def test_an_input_is_never_replaced_under_any_name(tracepane, trace, tmp_path):
    before = trace.read_text()
    subprocess.run([tracepane.program, "index", "t.json"], cwd=trace.parent, env=tracepane.env,
                   check=True, capture_output=True)
    (tmp_path / "soft").symlink_to(trace)
    (tmp_path / "hard").hardlink_to(trace)
    other = write_chrome(tmp_path / "other.json", [complete("a", 0, 1)])
    for inputs in (["run/t.json"], ["run"], ["soft"], [other, "--base", "run/t.json"]):
        for name in ("run/t.json", "soft", "hard"):
            assert "is an input" in tracepane.error(
                "export", *inputs, "--to", "chrome", "-o", name, "--force")
    assert trace.read_text() == before


def test_the_name_in_the_cache_is_not_taken_for_the_input(tracepane, trace, tmp_path):
    subprocess.run([tracepane.program, "index", "t.json"], cwd=trace.parent, env=tracepane.env,
                   check=True, capture_output=True)
    for _ in range(2):
        tracepane.run("export", "run/t.json", "-o", "t.json")
    assert tracepane.functions("t.json") == tracepane.functions(trace)


def test_nothing_is_written_into_an_input_directory(tracepane, trace, tmp_path):
    (tmp_path / "run/deeper").mkdir()
    (tmp_path / "way").symlink_to("run")
    for name in ("run/out.svg", "run/deeper/out.svg", "way/out.svg"):
        assert "directory that is an input" in tracepane.error("export", "run", "-o", name)
    tracepane.run("export", trace, "-o", "run/out.svg")


def test_output_is_not_appended_to_an_input(tracepane, trace):
    before = trace.read_text()
    with trace.open("a") as output:
        done = subprocess.run([tracepane.program, "export", trace, "--to", "folded"],
                              env=tracepane.env, stdout=output, stderr=subprocess.PIPE)
    assert done.returncode == 1 and trace.read_text() == before


@pytest.mark.parametrize("kind", KINDS)
def test_only_a_file_of_the_same_kind_is_replaced(tracepane, trace, tmp_path, kind):
    (tmp_path / "app.c").write_text("int a; int b = 1\n;\nint main() {}\n")
    (tmp_path / "package.json").write_text('{"name": "shop", "version": 1}\n')
    (tmp_path / "page.html").write_text("<html><svg></svg></html>\n")
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        database.execute("CREATE TABLE customers (name)")
    tracepane.run("export", trace, "--to", KINDS[KINDS.index(kind) - 1], "-o", "other")
    for name in ("app.c", "package.json", "page.html", "shop.db", "other"):
        before = (tmp_path / name).read_bytes()
        assert "--force" in tracepane.error("export", trace, "--to", kind, "-o", name)
        assert (tmp_path / name).read_bytes() == before
    tracepane.run("export", trace, "--to", kind, "-o", "other", "--force")
    (tmp_path / "empty").touch()
    for name in ("other", "empty", "packed.gz", "packed.gz"):
        for focus in ("b", "a"):
            tracepane.run("export", trace, "--to", kind, "-o", name, "--focus", focus)


def test_a_replaced_file_keeps_its_mode(tracepane, trace, tmp_path):
    path = tmp_path / "out.sqlite"
    tracepane.run("export", trace, "-o", path)
    for kept in (0o600, 0o664, 0o750):
        path.chmod(kept)
        tracepane.run("export", trace, "-o", path)
        assert mode(path) == kept
    path.chmod(0o444)
    assert "read-only" in tracepane.error("export", trace, "-o", path)
    tracepane.run("export", trace, "-o", path, "--force")
    assert mode(path) == 0o444


def test_an_export_is_no_more_readable_than_its_input(tracepane, trace, tmp_path):
    umask = os.umask(0o022)
    try:
        for allowed in (0o644, 0o640, 0o600):
            trace.chmod(allowed)
            for name in (f"{allowed}.svg", "again.svg"):
                tracepane.run("export", "run", "-o", name)
                assert mode(tmp_path / name) == allowed
    finally:
        os.umask(umask)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("command", [["index", "--cache-dir", "out"],
                                     ["export", "--no-cache", "-o", "out/t.sqlite"],
                                     ["export", "--no-cache", "--to", "sqlite"]], ids=" ".join)
def test_a_signal_leaves_no_draft(tracepane, tmp_path, command, number):
    (tmp_path / "t").write_text("".join(f"main;f{n} 1\n" for n in range(100_000)))
    folder = tmp_path / "out"
    folder.mkdir()
    with subprocess.Popen([tracepane.program, *command, "t"], cwd=tmp_path,
                          env={**tracepane.env, "TMPDIR": str(folder)}, stdout=subprocess.DEVNULL,
                          preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        while process.poll() is None and not os.listdir(folder):
            time.sleep(0.0002)
        process.send_signal(number)
    assert process.returncode in (0, -number)
    assert not list(folder.glob("*.draft"))


def test_what_came_through_a_pipe_is_private(tracepane):
    subprocess.run([tracepane.program, "export", "-", "-o", "out.svg"], input=b"a;b 1\n",
                   cwd=tracepane.directory, env=tracepane.env, umask=0, check=True)
    assert (tracepane.directory / "out.svg").stat().st_mode & 0o777 == 0o600
