"""`tracepane record`, as the user who runs the tests and, if that is root, as an ordinary one."""

import os
import pty
import re
import resource
import select
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import monkey
import pytest
from recording import WITH_FRAMES, WITHOUT_FRAMES, build, perf, perf_samples, shared_folder
from terminal import Terminal

SPIN = "while :; do :; done"
# Locked memory is counted by user, so files of tests that run together each have their own.
ORDINARY = 60000 + os.getpid() % 5000


def paranoia():
    return int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def until(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Recorder:
    def __init__(self, tracepane, user):
        self.folder = Path(tempfile.mkdtemp(dir=shared_folder()))
        self.folder.chmod(0o777)
        self.file = self.folder / "perf.data"
        self.program = shared_folder() / "tracepane"
        if not self.program.exists():
            shutil.copy(tracepane.program, self.program)
        self.is_root = not user and os.geteuid() == 0
        self.how = {"cwd": self.folder, "env": tracepane.env, "text": True}
        if user:
            self.how |= {"user": user, "group": user, "extra_groups": []}

    def command(self, *args):
        return [self.program, "record", *map(str, args)]

    def start(self, *args, before=()):
        return subprocess.Popen([*before, *self.command(*args)], stdin=subprocess.PIPE,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, **self.how)

    def run(self, *args, status=0, limit=None, before=(), stdin=""):
        done = subprocess.run(
            [*before, *self.command(*args)], input=stdin, capture_output=True, timeout=60,
            preexec_fn=limit and (lambda: resource.setrlimit(limit[0], (limit[1], limit[1]))),
            **self.how)
        assert status is None or done.returncode == status, done.stderr
        return done

    def await_samples(self):
        until(lambda: self.file.exists() and self.file.stat().st_size >= 30_000)


def permitted(tracepane, user):
    recorder = Recorder(tracepane, user)
    trial = recorder.run("--", "true", status=None)
    if any(cause in trial.stderr for cause in ("paranoid is", "seccomp", "no perf_event_open")):
        pytest.skip(trial.stderr.strip())
    assert trial.returncode == 0, trial.stderr
    recorder.file.unlink()
    return recorder


@pytest.fixture
def recorder(tracepane):
    return permitted(tracepane, None)


@pytest.fixture
def ordinary(tracepane):
    return permitted(tracepane, ORDINARY if os.geteuid() == 0 else None)


@pytest.fixture(params=["recorder", "ordinary"])
def anyone(request):
    return request.getfixturevalue(request.param)


def by_name(rows):
    return {row["name"]: row for row in rows}


def test_whole_stacks_threads_children_and_waits(tracepane, anyone):
    done = anyone.run("--", build("crew.c", *WITHOUT_FRAMES))
    assert "samples of" in done.stderr and "none lost" in done.stderr
    file = anyone.file
    threads = by_name(tracepane.rows("threads", file))
    assert {"holder-0", "holder-1", "diver", "dozer"} <= set(threads)
    functions = by_name(tracepane.rows("functions", file))
    assert functions["main"]["total"] >= functions["offspring"]["total"] > 0

    tree = tracepane.rows("tree", file, "--focus", "work", "--thread", "diver")
    path = [row["name"] for row in tree]
    assert path[:34] == ["work", *["dive"] * 30, "bottom", "blend", "stir"]

    busy, waiting = (tracepane.report("functions", file, "--thread", "dozer", "--metric", metric)
                     for metric in ("wall", "off-cpu"))
    assert waiting["total"] > busy["total"] / 2
    places = {"doze"} if anyone.is_root or paranoia() < 2 else {"doze", "[sleeping]"}
    assert places & set(by_name(waiting["rows"]))
    states = tracepane.sql(file, """select distinct state from thread_state
                                    join thread using (utid) where name = 'dozer'""")
    assert ["Running"] in states and ["S"] in states


@pytest.mark.parametrize("user, options", [
    ("recorder", []), ("ordinary", ["-z"]), ("ordinary", ["-g", "-F", 3000]),
    ("recorder", ["--call-graph", "none"]),
])
def test_perf_report_agrees(tracepane, request, user, options):
    if "-z" in options:
        tracepane.needs("zstd")
    anyone = request.getfixturevalue(user)
    anyone.run("-e", "cpu-clock", *options, "--", build("../../contrib/demo.c", *WITH_FRAMES), 0.1)
    os.chown(anyone.file, os.geteuid(), -1)
    theirs = perf_samples(anyone.file, "sym")
    ours = {row["name"]: row["self_samples"]
            for row in tracepane.rows("functions", anyone.file, "--no-inline")
            if row["object"] == "demo" and row["self_samples"] and row["name"][0] != "["}
    assert "is_listed" in ours and ours == {name: theirs.get(name) for name in ours}
    assert tracepane.report("info", anyone.file)["samples"] == sum(theirs.values())
    assert re.search("^[0-9a-f]{16,} .*/demo$", perf("buildid-list", "-i", anyone.file), re.M)


@contextmanager
def running_crew(recorder):
    """Its pid, once its threads and its child have started."""
    with subprocess.Popen([build("crew.c", *WITHOUT_FRAMES), "60000"], start_new_session=True,
                          **recorder.how) as crew:
        try:
            until(lambda: len(os.listdir(f"/proc/{crew.pid}/task")) == 5)
            yield crew.pid
            assert crew.poll() is None
        finally:
            os.killpg(crew.pid, signal.SIGKILL)


def test_a_running_process_with_its_threads_and_children(tracepane, anyone):
    with running_crew(anyone) as pid:
        anyone.run("-p", pid, "--duration", "400ms")
    assert "diver" in by_name(tracepane.rows("threads", anyone.file))
    assert {"dive", "bottom", "hold_lock", "offspring"} <= set(tracepane.functions(anyone.file))


def pit(*flags):
    return build("pit.c", *(flags or WITHOUT_FRAMES))


def stacks_in_toil(tracepane, file, *options):
    lines = tracepane.text("export", file, "--to", "folded", *options).splitlines()
    stacks = [line.rsplit(" ", 1)[0].split(";") for line in lines]
    return [stack for stack in stacks if stack[-1] == "toil"]


def assert_whole(tracepane, file, depth, *options):
    stacks = stacks_in_toil(tracepane, file, *options)
    assert stacks
    for stack in stacks:
        assert "[incomplete stack]" not in stack
        assert stack[-depth - 2:] == ["main", *["descend"] * depth, "toil"]


@pytest.mark.parametrize("options, holds", [([], False), (["--call-graph", "dwarf"], True)])
@pytest.mark.every_time
def test_only_raw_stacks_hold_the_environment(anyone, options, holds):
    anyone.run(*options, "--", pit(), 2, 50, before=["env", "-i", "TOKEN=open-sesame"])
    assert (b"open-sesame" in anyone.file.read_bytes()) == holds


@pytest.mark.parametrize("attach", [False, True])
@pytest.mark.parametrize("method", ["unwind", "dwarf"])
def test_perf_finds_the_callers(recorder, method, attach):
    if method == "dwarf" and not re.search(r"unwind: \[ on", perf("version", "--build-options")):
        pytest.skip("this perf cannot unwind")
    options = ["--call-graph", method, "--waits", "none"]
    if attach:
        with subprocess.Popen([pit(), "2", "60000"]) as running:
            try:
                recorder.run(*options, "-p", running.pid, "--duration", "500ms")
            finally:
                running.kill()
    else:
        recorder.run(*options, "--", pit(), 2, 50)
    script = perf("script", "-i", recorder.file, "-F", "ip,sym", "--no-inline")
    assert script.count(" main\n") >= script.count(" toil\n") > 0


def test_unwinding_at_once_gives_the_same_lines_and_no_false_advice(tracepane, recorder):
    def callers(*options):
        recorder.run(*options, "--", pit(), 2, 50)
        assert_whole(tracepane, recorder.file, 2)
        assert "frame pointer" not in tracepane.text("report", "summary", recorder.file)
        assert "stacks by DWARF" in tracepane.text("report", "info", recorder.file)
        rows = tracepane.rows("source", recorder.file, "--function", "descend")
        return {row["line"] for row in rows if row["total"] and not row["self"]}

    assert callers() == callers("--call-graph", "dwarf") != set()


@pytest.mark.parametrize("options, flags", [
    (["--call-graph", "unwind,4096"], WITHOUT_FRAMES),
    (["--call-graph", "dwarf"], WITHOUT_FRAMES),
    (["-g"], WITH_FRAMES),
])
def test_a_deep_stack_is_marked_and_the_remedy_works(tracepane, anyone, options, flags):
    if Path("/proc/sys/kernel/perf_event_max_stack").read_text() != "127\n":
        pytest.skip("this kernel has an unusual limit on frames")
    anyone.run("-F", 200, *options, "--", pit(*flags), 300, 100)
    stacks = stacks_in_toil(tracepane, anyone.file)
    assert stacks and all("[incomplete stack]" in stack for stack in stacks)
    remedy, = re.findall(r"incomplete because .*record with (.*)",
                         "\n".join(tracepane.warnings(anyone.file)))
    anyone.run("-F", 200, *remedy.split(), "--", pit(*flags), 300, 100)
    assert_whole(tracepane, anyone.file, 300)


def test_the_copy_is_as_large_as_the_buffers_allow(tracepane, recorder, ordinary):
    if not recorder.is_root or paranoia() < 0:
        pytest.skip("it takes one user whose buffers are limited, and one whose are not")
    recorder.run("--", pit(), 300, 50)
    assert_whole(tracepane, recorder.file, 300)
    ordinary.run("--", pit(), 300, 50, limit=(resource.RLIMIT_MEMLOCK, 0))
    assert any("unwind,65528" in message for message in tracepane.warnings(ordinary.file))


def test_a_binary_that_is_deleted_has_stacks_and_names(tracepane, recorder):
    script = f"cp {pit()} gone; ./gone 2 200; rm gone"
    recorder.run("--", "sh", "-c", script)
    assert_whole(tracepane, recorder.file, 2)


def test_a_binary_in_another_mount_namespace(tracepane, recorder):
    inside = ["unshare", "--mount", "sh", "-ec"]
    mount = f"mount -t tmpfs none {recorder.folder}/inside"
    (recorder.folder / "inside").mkdir()
    if not shutil.which("unshare") or subprocess.run([*inside, mount]).returncode:
        pytest.skip("no mount namespace can be made")
    recorder.run("--", *inside, f"{mount}; cp {pit()} inside; inside/pit 2 200")
    assert_whole(tracepane, recorder.file, 2)


def test_a_period_of_page_faults(tracepane, recorder):
    recorder.run("-e", "page-faults:u", "-c", 100, "--waits", "none", "--", pit(), 1, 0, 10000)
    info = tracepane.report("info", recorder.file)
    assert 100 - os.cpu_count() <= info["samples"] < 110
    assert info["metrics"][0]["total"] == 100 * info["samples"]


@pytest.mark.parametrize("options, said", [
    (["-c", 1000], "-c was raised"), (["-F", 10**6], "-F was lowered")])
def test_a_clock_is_no_faster_than_its_timer(tracepane, recorder, options, said):
    assert said in recorder.run("-e", "cpu-clock", *options, "-g", "--", pit(), 1, 20).stderr
    info = tracepane.report("info", recorder.file)
    assert info["metrics"][0]["total"] >= 100_000 * info["samples"] > 0


def test_a_compressed_recording(tracepane, recorder):
    tracepane.needs("zstd")
    recorder.run("-z", "-g", "--", build("crew.c", *WITH_FRAMES), 100)
    assert {"dive", "bottom"} <= set(tracepane.functions(recorder.file))
    assert b"\x28\xb5\x2f\xfd" in recorder.file.read_bytes()


def test_top_saves_what_was_frozen(tracepane, recorder):
    with running_crew(recorder) as pid, Terminal(tracepane, "top", "-p", pid, "-F", 200) as screen:
        screen.wait(f"pid {pid}", "live", "Call tree", "diver")
        screen.press("P").wait("frozen")
        screen.press("S").wait("perf.data")
        screen.press("Enter").wait("Wrote perf.data")
        frozen = shown_samples(screen.until(shown_samples, "a count of samples"))
        screen.press("P").until(lambda later: shown_samples(later) not in (0, frozen), "news")
        screen.press("Q").wait("exit 0")
    saved = tracepane.report("info", "perf.data")
    assert b"PATH=" not in (tracepane.directory / "perf.data").read_bytes()
    assert {"work", "dive", "bottom"} <= set(tracepane.functions("perf.data"))
    assert frozen == saved["samples"] > 0


def test_top_survives_random_keys(tracepane, recorder):
    with running_crew(recorder) as pid:
        monkey.play(tracepane, ["top", "-p", pid], "top")


def shown_samples(screen):
    """0 while the header is busy, as it may then be stale, or have no room for the count."""
    header = screen.splitlines()[0]
    count = re.search(r"([\d,]+) samples?", header)
    return int(count[1].replace(",", "")) if count and "working" not in header else 0


def test_top_ends_its_command_and_outlasts_it(tracepane, recorder):
    script = f"echo noise; echo $$ > pid; {SPIN}"
    with Terminal(tracepane, "top", "--window", "200ms", "--", "sh", "-c", script) as screen:
        assert "noise" not in screen.wait("live", "samples").replace(script, "")
        screen.press("Q").wait("exit 0")
    assert not Path("/proc", (tracepane.directory / "pid").read_text().strip()).exists()
    with Terminal(tracepane, "top", "--", build("crew.c", *WITHOUT_FRAMES), 20) as screen:
        screen.wait("ended", "diver")
    assert "needs a terminal" in tracepane.error("top", "--", "true", status=2)


@pytest.mark.parametrize("options, is_kept", [
    ([], True), (["--no-cache"], False), (["--cache-size", "1K"], False)])
def test_a_recording_outlasts_its_binary_if_the_cache_has_room(
        tracepane, recorder, options, is_kept):
    program = recorder.folder / "crew"
    shutil.copy(build("crew.c", *WITHOUT_FRAMES), program)
    recorder.run(*options, "--", program, 20)
    before = tracepane.functions(recorder.file)
    shutil.copy(build("crew.c", *WITH_FRAMES), program)
    after = tracepane.functions(recorder.file)
    assert "bottom" in before
    assert after == before if is_kept else "bottom" not in after
    assert ("was rebuilt" in tracepane.text("report", "info", recorder.file)) != is_kept


def test_the_kernel_has_its_names_in_an_unfinished_file(tracepane, recorder):
    recorder.run("-g", "--", "dd", "if=/dev/zero", "of=/dev/null", "count=100000")

    def kernel_functions():
        return {row["name"] for row in tracepane.rows("functions", recorder.file)
                if row["object"] == "[kernel]"}

    whole = kernel_functions()
    if len(whole) < 2:
        pytest.skip("the kernel may not be sampled, or hides its symbols")
    start, size = struct.unpack_from("=QQ", recorder.file.read_bytes(), 40)
    os.truncate(recorder.file, start + size)
    assert kernel_functions() == whole


def test_several_events_and_a_period(tracepane, recorder):
    recorder.run("-e", "page-faults:u,task-clock:u", "-c", 1, "-e", "minor-faults:u", "-c", 10**5,
                 "--waits", "none", "--", "sh", "-c", ":")
    names = [metric["name"] for metric in tracepane.report("info", recorder.file)["metrics"]]
    assert names == ["page-faults:u", "task-clock:u", "minor-faults:u"]


@pytest.mark.every_time
def test_the_command_keeps_its_arguments_streams_and_status(recorder):
    words = ["a b", "", "-o", "$HOME", "--", "it's"]
    script = 'printf "[%s]" "$@"; cat; exit 7'
    done = recorder.run("sh", "-c", script, "sh", *words, status=7, stdin="input")
    assert "ended with status 7, which is passed on" in done.stderr
    assert done.stdout == "".join(f"[{word}]" for word in words) + "input"
    recorder.run("--", "sh", "-c", "kill -USR1 $$", status=128 + signal.SIGUSR1)
    inherited = ["grep", "-E", "^Sig(Blk|Ign)|open files", "/proc/self/status", "/proc/self/limits"]
    assert recorder.run("--", *inherited).stdout == subprocess.check_output(inherited, text=True)
    assert recorder.run("--", "ls", "/proc/self/fd").stdout.split() == ["0", "1", "2", "3"]


@pytest.mark.every_time
def test_an_earlier_file_is_kept_and_a_failed_start_touches_nothing(recorder):
    recorder.run("--", "true")
    earlier = recorder.file.read_bytes()
    done = recorder.run("--", "./missing", status=1)
    assert done.stderr == "tracepane: cannot start ./missing: No such file or directory\n"
    assert "cannot write" in recorder.run("-o", "no/such", "--", "touch", "ran", status=1).stderr
    assert "not a regular" in recorder.run("-o", ".", "--", "touch", "ran", status=1).stderr
    assert os.listdir(recorder.folder) == ["perf.data"]
    recorder.run("--", "true")
    assert recorder.file.with_name("perf.data.old").read_bytes() == earlier


@pytest.mark.every_time
def test_only_recordings_make_way(recorder):
    def refusal(name, *command):
        return recorder.run("-o", name, "--", "touch", "ran", *command, status=1).stderr

    folder = recorder.folder
    recorder.run("--", "true")
    for name in ("app.c", "perf.data.old"):
        (folder / name).write_text("int main;")
        (folder / name).chmod(0o666)
    (folder / "link").symlink_to("app.c")
    os.mkfifo(folder / "fifo")
    assert "app.c is another kind" in refusal("app.c") and "app.c is another" in refusal("link")
    assert "perf.data.old is another kind" in refusal("perf.data")
    assert "the command uses ./perf.data" in refusal("perf.data", "./perf.data")
    assert "not a regular" in refusal("fifo")
    recorder.file.chmod(0o400)
    assert "read-only" in refusal("perf.data")
    assert len(os.listdir(folder)) == 5

    recorder.run("-o", "link", "--force", "--", "true")
    assert (folder / "link").is_symlink() and (folder / "app.c.old").read_text() == "int main;"


def is_unfinished(tracepane, file):
    assert tracepane.report("info", file)["samples"] > 0
    return any("did not finish" in message for message in tracepane.warnings(file))


def test_duration_ends_the_command(tracepane, recorder):
    recorder.run("--duration", "0.2", "--", "sh", "-c", SPIN)
    assert not is_unfinished(tracepane, recorder.file)


def test_a_signal_is_passed_on(tracepane, recorder):
    with recorder.start("--", "sh", "-c", SPIN) as running:
        recorder.await_samples()
        running.terminate()
        assert running.wait(30) == 128 + signal.SIGTERM
    assert not is_unfinished(tracepane, recorder.file)


def test_under_nohup_a_hangup_changes_nothing(tracepane, recorder):
    script = f'read line; exec {build("crew.c", *WITHOUT_FRAMES)} 20'
    with recorder.start("--", "sh", "-c", script, before=["nohup"]) as running:
        until(recorder.file.exists)
        running.send_signal(signal.SIGHUP)
        running.communicate("go\n", timeout=30)
    assert running.returncode == 0 and "bottom" in tracepane.functions(recorder.file)


def test_losses_at_the_very_end_are_counted(tracepane, recorder):
    if int(os.uname().release.split(".")[0]) < 6:
        pytest.skip("this kernel does not count losses")
    script = f'echo $$; read line; exec {build("crew.c", *WITHOUT_FRAMES)} 40 child'
    with recorder.start("-m", 8, "--", "sh", "-c", script) as running:
        status = Path("/proc", running.stdout.readline().strip(), "status")
        running.send_signal(signal.SIGSTOP)
        try:
            print(file=running.stdin, flush=True)
            until(lambda: "zombie" in status.read_text())
        finally:
            running.send_signal(signal.SIGCONT)
        lost = int(re.search(r"(\d+) lost", running.stderr.read())[1])
    assert [count for message, count in tracepane.warnings(recorder.file).items()
            if "fell behind" in message] == [lost]


def test_ctrl_c_ends_the_recording_and_opens_the_browser(tracepane, recorder):
    pid, terminal = pty.fork()
    if pid == 0:
        os.chdir(recorder.folder)
        os.execve(recorder.program, recorder.command("--", "sh", "-c", SPIN),
                  tracepane.env | {"TERM": "xterm", "LINES": "24", "COLUMNS": "80"})
    try:
        recorder.await_samples()
        os.write(terminal, b"\x03")
        screen = b""
        while b"Call tree" not in screen:
            assert select.select([terminal], [], [], 30)[0], screen
            screen += os.read(terminal, 65536)
        os.write(terminal, b"Q")
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 128 + signal.SIGINT
    finally:
        os.close(terminal)
    assert b"none lost" in screen and not is_unfinished(tracepane, recorder.file)


@pytest.mark.parametrize("options", [[], ["-z"]])
def test_a_killed_recorder_leaves_a_readable_file(tracepane, recorder, options):
    if "-z" in options:
        tracepane.needs("zstd")
    script = "import os; print(os.getpid(), flush=True)\nwhile True: os.urandom(9999)"
    with recorder.start(*options, "-F", 5000, "--", sys.executable, "-c", script) as running:
        command = int(running.stdout.readline())
        try:
            recorder.await_samples()
            running.kill()
        finally:
            os.kill(command, signal.SIGKILL)
    assert is_unfinished(tracepane, recorder.file)


def test_a_full_disk_leaves_a_readable_file_and_a_running_command(tracepane, recorder):
    done = recorder.run("--", build("../../contrib/demo.c", *WITH_FRAMES), 0.2, status=1,
                        limit=(resource.RLIMIT_FSIZE, 20_000))
    assert "cannot write all of perf.data" in done.stderr and "sum is" in done.stdout
    assert is_unfinished(tracepane, recorder.file)


def refusal(recorder, *args, **how):
    message = recorder.run(*args, status=1, **how).stderr
    assert message.count("\n") == 1 and not os.listdir(recorder.folder)
    return message


def test_refused_by_seccomp(recorder):
    filtered = build("without_perf.c")
    if subprocess.run([filtered, shutil.which("true")]).returncode:
        pytest.skip("this kernel has no seccomp filters")
    assert "seccomp" in refusal(recorder, "--", "touch", "ran", before=[filtered])


def test_refused_by_perf_event_paranoid(ordinary):
    if paranoia() < 2:
        pytest.skip("ordinary users may sample this kernel")
    message = refusal(ordinary, "-e", "cpu-clock:k", "--", "touch", "ran")
    assert "sudo sysctl kernel.perf_event_paranoid=1" in message


def test_refused_by_the_mlock_limit(ordinary):
    if paranoia() < 0:
        pytest.skip("this kernel does not limit the buffers")
    no_memory = (resource.RLIMIT_MEMLOCK, 0)
    assert "smaller -m" in refusal(ordinary, "-m", 65536, "--", "touch", "ran", limit=no_memory)
    ordinary.run("-F", 10000, "--", "true", limit=no_memory)
    assert ": 0 samples" not in ordinary.run("-m", 2, "--", pit(), 2, 50, limit=no_memory).stderr


@pytest.mark.every_time
def test_recordings_of_one_user_that_start_together_share_its_locked_memory(ordinary):
    for _ in range(10):
        runs = [ordinary.start("-o", f"{number}.data", "--", "true") for number in range(6)]
        said = [run.communicate()[1] for run in runs]
        assert not any(run.returncode for run in runs), said


def test_refused_for_the_process_of_another_user(ordinary):
    if os.geteuid() != 0:
        pytest.skip("only root can start processes of two users")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as roots:
        assert "another user" in refusal(ordinary, "-p", roots.pid)


def test_a_process_that_has_ended(recorder):
    with subprocess.Popen(["true"]) as gone:
        gone.wait()
    assert f"no process {gone.pid}" in refusal(recorder, "-p", gone.pid)


@pytest.mark.parametrize("words, advice", [
    ([], "either a command"), (["-p", os.getpid(), "--", "true"], "either a command"),
    (["-e", "cycle", "true"], "cpu-clock"), (["-F", "0", "true"], "from 1"),
    (["-m", "3", "true"], "power of two"), (["--duration", "soon", "true"], "such as 5s"),
    (["--call-graph", "lbr", "true"], "dwarf, fp or none"), (["-o", "-", "true"], "name a file"),
])
def test_wrong_calls(tracepane, words, advice):
    assert advice in tracepane.error("record", *words, status=2)
