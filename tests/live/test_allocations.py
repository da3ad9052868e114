"""`tracepane record --allocations`."""

import ctypes.util
import os
import signal
import sys

import pytest
from recording import WITHOUT_FRAMES, build, perf
from test_record import anyone, ordinary, recorder  # noqa: F401

# flake8: noqa: F811


def pantry():
    return build("pantry.c", *WITHOUT_FRAMES)


def selves(tracepane, recorder, metric):
    return {name: own for name, (own, _) in
            tracepane.functions(recorder.file, "--metric", metric).items() if own}


def test_every_call_thread_fork_and_exec(tracepane, anyone):
    anyone.run("--allocations", "--", pantry(), "relatives")
    assert selves(tracepane, anyone, "alloc-bytes").items() >= {
        "by_every_call": 311111, "in_thread": 5000, "in_coroutine": 3000, "in_child": 14000,
        "before_exec": 9000}.items()
    leaked = selves(tracepane, anyone, "leak-bytes")
    assert leaked.items() >= {"by_every_call": 1111, "in_thread": 5000, "in_child": 14000}.items()
    assert "before_exec" not in leaked
    assert tracepane.report("functions", anyone.file)["metric"] == "peak-bytes"
    assert tracepane.functions(anyone.file)["main"] == (0, 211111)
    assert tracepane.rows("findings", anyone.file)[0]["text"].startswith("by_every_call holds")
    assert sorted(os.listdir(anyone.folder)) == ["perf.data"]


@pytest.mark.parametrize("library", ["c", "jemalloc", "tcmalloc_minimal"])
def test_new_counts_once_with_any_allocator(tracepane, recorder, library):
    name = ctypes.util.find_library(library)
    if not name:
        pytest.skip(f"lib{library} is not installed")
    program = build("pantry_new.cpp", *WITHOUT_FRAMES, "-Wl,--no-as-needed", f"-l:{name}")
    recorder.run("--allocations", "--", program)
    assert selves(tracepane, recorder, "alloc-bytes")["by_new"] == 300 + 1024 + 20 + 2048
    assert selves(tracepane, recorder, "leak-bytes")["by_new"] == 20 + 2048


def test_the_users_own_preload_is_kept(tracepane, recorder):
    recorder.how["env"] = dict(tracepane.env, LD_PRELOAD="libm.so.6",
                               ASAN_OPTIONS="verify_asan_link_order=0")
    assert "libm.so.6" in recorder.run("--allocations", "--", "cat", "/proc/self/maps").stdout


def test_a_sanitized_program_runs(tracepane, recorder):
    recorder.run("--allocations", "--", build("pantry.c", "-fsanitize=address"), "child")
    assert selves(tracepane, recorder, "alloc-bytes")["in_child"] == 7000


def test_a_plugin_keeps_its_own_new(tracepane, recorder):
    plugin = build("pantry_new.cpp", "-shared", "-fPIC")
    recorder.run("--allocations", "--", sys.executable, "-S", "-c",
                 f"import ctypes; raise SystemExit(ctypes.CDLL('{plugin}').by_new())")


def test_estimates_and_what_is_lost(tracepane, recorder):
    recorder.run("--allocations", "--", pantry(), "lose")
    assert selves(tracepane, recorder, "allocs")["churn"] == pytest.approx(1000000, rel=0.05)
    assert selves(tracepane, recorder, "lost-bytes")["xmalloc"] == pytest.approx(4e6, rel=0.1)
    assert tracepane.report("functions", recorder.file)["total"] == pytest.approx(4e6, rel=0.1)
    first = tracepane.rows("findings", recorder.file)[0]
    assert first["kind"] == "leak" and first["text"].startswith("spill leaks")
    assert "pantry" in perf("report", "-i", recorder.file, "--stdio")


def test_a_working_set_is_no_leak(tracepane, recorder):
    recorder.run("--allocations", "--", pantry(), "keep")
    assert selves(tracepane, recorder, "leak-bytes")["stock"] == pytest.approx(4e6, rel=0.1)
    findings = tracepane.rows("findings", recorder.file)
    assert findings[0]["text"].startswith("stock holds")
    assert "leak" not in {row["kind"] for row in findings}


@pytest.mark.parametrize("fate", [signal.SIGKILL, signal.SIGSTOP])
@pytest.mark.every_time
def test_the_program_outlives_the_recorder_unharmed(tracepane, recorder, fate):
    with recorder.start("--allocations", "--", "sh", "-c", f"{pantry()} wait; echo $?") as run:
        run.stdout.readline()
        run.send_signal(fate)
        print(file=run.stdin, flush=True)
        run.stdout.readline()
        run.send_signal(signal.SIGCONT)
        out, errors = run.communicate("\n", timeout=60)
    assert out == "7\n" and "ld.so" not in errors
    if fate == signal.SIGSTOP:
        assert "churn" not in selves(tracepane, recorder, "leak-bytes")


def test_a_program_that_leaves_the_library_behind(tracepane, recorder):
    change = "os.setuid(65534)" if recorder.is_root else "del os.environ['LD_PRELOAD']"
    done = recorder.run("--allocations", "--", sys.executable, "-S", "-c",
                        f"import os; {change}; os.execv('/bin/echo', ['echo', 'ran'])")
    assert done.stdout.startswith("ran") and "ld.so" not in done.stderr
    assert any("did not pass on the library" in text for text in tracepane.warnings(recorder.file))


@pytest.mark.parametrize("how", ["prctl", "syscall"])
@pytest.mark.every_time
def test_a_sandbox_does_not_kill_for_the_library(tracepane, recorder, how):
    recorder.run("--allocations", "--", pantry(), "confined", how)
    assert "stock" in selves(tracepane, recorder, "alloc-bytes")
    assert not tracepane.report("functions", recorder.file, "--metric", "leak-bytes")["total"]
    assert any("seccomp" in message for message in tracepane.warnings(recorder.file))


def test_refusals(tracepane, recorder):
    static = build("pantry.c", "-static")
    assert "statically" in recorder.run("--allocations", "--", static, status=1).stderr
    assert "needs a command" in recorder.run("--allocations", "-p", os.getpid(), status=1).stderr
