"""Processes whose files are not at their paths for us, or no longer."""
# flake8: noqa: F401, F811

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from recording import WITHOUT_FRAMES, build
from test_record import recorder

NO_BUILD_ID = "-Wl,--build-id=none"
SPLIT = ("objcopy --only-keep-debug server server.debug && "
         "objcopy -S --add-gnu-debuglink=server.debug server && ")

# It spins in code that it has generated, and lists that code as a runtime does.
RUNTIME = r"""
import ctypes, mmap, os, platform
code = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
code.write(b"\xeb\xfe" if platform.machine() == "x86_64" else b"\0\0\0\x14")
start = ctypes.addressof(ctypes.c_char.from_buffer(code))
with open(f"/tmp/perf-{os.getpid()}.map", "w") as listing:
    print(f"{start:x} 10 generated_loop", file=listing)
print("ready", flush=True)
ctypes.CFUNCTYPE(None)(start)()
"""


@contextmanager
def started(recorder, *command):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          **recorder.how) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            yield child.pid
        finally:
            child.kill()


def contained(recorder, script, *words):
    unshare = ["unshare", "--mount", "--pid", "--kill-child", "--propagation", "private"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], check=False).returncode:
        pytest.skip("mount namespaces may not be made")
    return started(recorder, *unshare, "sh", "-c", script, *words)


def server(recorder, program, prepare=""):
    (recorder.folder / "app").mkdir(exist_ok=True)
    return contained(recorder, f"mount -t tmpfs none app && cd app && cp $0 server && {prepare}"
                     "exec ./server", program)


def lines_of(found):
    return {(frame["name"], Path(frame["file"]).name) for frame in found["frames"] if frame["line"]}


def check_now_and_afterwards(tracepane, recorder, pid):
    """Returns what is to be called once the process has gone."""
    now = subprocess.run([recorder.program, "stacks", "-p", str(pid), "--format", "json"],
                         capture_output=True, check=True, **recorder.how)
    assert ("diver", "stuck.c") in lines_of(json.loads(now.stdout))
    recorder.run("-p", pid, "--duration", "50ms")
    return lambda: ("diver", "stuck.c") in lines_of(tracepane.report("stacks", recorder.file))


@pytest.mark.parametrize("flags, prepare", [([], ""), ([NO_BUILD_ID], ""), ([], SPLIT)])
def test_a_container_keeps_names_and_lines(tracepane, recorder, flags, prepare):
    with server(recorder, build("stuck.c", *WITHOUT_FRAMES, *flags), prepare) as pid:
        has_lines = check_now_and_afterwards(tracepane, recorder, pid)
    assert has_lines()


@pytest.mark.parametrize("flags", [[], [NO_BUILD_ID]])
def test_a_replaced_binary_keeps_names_and_lines(tracepane, recorder, flags):
    program = shutil.copy(build("stuck.c", *WITHOUT_FRAMES, *flags), recorder.folder / "server")
    with started(recorder, program) as pid:
        os.replace(shutil.copy(build("touchy.c", "-O2"), recorder.folder / "new"), program)
        has_lines = check_now_and_afterwards(tracepane, recorder, pid)
    assert has_lines()


def test_two_containers_with_one_path(tracepane, recorder):
    with server(recorder, build("stuck.c", "-O0")) as one, \
            server(recorder, build("stuck.c", *WITHOUT_FRAMES)) as other:
        recorder.run("-p", f"{one},{other}", "--duration", "50ms")
    found = tracepane.report("stacks", recorder.file, "--with", "pushes")
    assert len({thread["pid"] for thread in found["threads"]}) == 2
    assert {row["name"] for row in found["rows"]} <= {"hang", "many"}


def test_generated_code_is_found_by_the_inner_pid(tracepane, recorder):
    with contained(recorder, 'mount -t tmpfs none /tmp && cd / && exec "$0" -c "$1"',
                   os.path.realpath(sys.executable), RUNTIME) as pid:
        recorder.run("-p", pid, "--duration", "200ms")
    assert "generated_loop" in tracepane.functions(recorder.file)
