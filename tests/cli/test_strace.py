"""The logs of strace."""

import re
from pathlib import Path

import pytest

SAMPLE = Path(__file__).parent.parent / "data/pipeline.strace"
LOG = SAMPLE.read_text()
CALLS = """select pid, tid, name, dur, extract_arg(arg_set_id, 'args.ret'),
           extract_arg(arg_set_id, 'args.errno'), extract_arg(arg_set_id, 'args.fname')
           from thread_slice order by tid, ts"""
TRANSFERS = [[701, 701, "write", 30_000, 900, None, "pipe:[?]"],
             [702, 702, "read", 20_650_000, 900, None, "pipe:[?]"],
             [702, 702, "write", 20_000, 8, None, "/dev/stdout"],
             [701, 703, "read", 20_000_000, 900, None, "/home/ann/café, (1).txt"]]
PROCESSES = """select p.pid, q.pid, p.name, p.cmdline from process p
               left join process q on q.upid = p.parent_upid where p.pid order by 1"""
TREE = [[700, None, "sh", "sh -c sort <in | wc"],
        [701, 700, "sort", "sort --key=1,2 --temporary-directory=/var/tmp/s..."],
        [702, 700, "wc", "wc"]]
TIME = r"\d\d:\d\d:\d\d\.\d+ "


@pytest.fixture
def save(tmp_path):
    def write(text, name="log"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


def transfers(tracepane, path):
    return [row for row in tracepane.sql(path, CALLS) if row[2] in ("read", "write")]


def without_durations(log):
    return re.sub(r" <[\d.]+>$", "", log, flags=re.M)


def test_calls_files_and_processes(tracepane):
    assert transfers(tracepane, SAMPLE) == TRANSFERS
    assert tracepane.sql(SAMPLE, PROCESSES) == TREE
    calls = tracepane.sql(SAMPLE, CALLS)
    assert [701, 701, "execve", 10_000, -1, "ENOENT", "/opt/sort"] in calls
    assert [702, 702, "pause", 100_000, None, "ERESTARTNOHAND", None] in calls
    assert tracepane.sql(SAMPLE, "select name from thread where tid = 703") == [["reader"]]
    assert tracepane.sql(SAMPLE, "select ts, dur from slice where category = 'signal'") == [
        [86_400_013_100_000, 0]]
    assert "café, (1).txt" in tracepane.text("report", "io", SAMPLE)
    assert tracepane.warnings(SAMPLE) == {}


def test_a_file_for_each_thread(tracepane, save):
    files = {}
    for line in LOG.splitlines(True):
        tid, rest = line.split(None, 1)
        files[tid] = files.get(tid, "") + rest
    paths = [save(re.sub(rf" <unfinished ...>\n{TIME}<... \w+ resumed>", "", text), f"ff/log.{tid}")
             for tid, text in files.items()]
    assert tracepane.sql(paths[0].parent, CALLS) == tracepane.sql(SAMPLE, CALLS)
    named = tracepane.text("query", *reversed(paths), PROCESSES)
    assert named == tracepane.text("query", SAMPLE, PROCESSES)
    assert any("-ff" in message for message in tracepane.warnings(paths[0]))


def test_standard_error_with_messages_and_output(tracepane, save):
    log = re.sub(r"^(\d+) +", r"[pid   \1] ", LOG, flags=re.M).replace("[pid   700] ", "", 4)
    log = log.replace("vfork(", "vfork(/usr/bin/strace: Process 701 attached\n")
    log = log.replace("SIGCHLD, child", "SIGCHLDstrace: Process 702 attached\n, child")
    log = log.replace('900\\n", 8)', '900\\n", 82 2 900\nfoo(bar)\n)')
    log = re.sub(r"\[pid   700\] (?=00:00:00.013[67])", "", log)
    path = save(log + "% time     seconds  usecs/call     calls    errors syscall\n100.00 total\n")
    assert tracepane.sql(path, CALLS) == tracepane.sql(SAMPLE, CALLS)
    assert list(tracepane.warnings(path).values()) == [1]


def test_names_from_the_tracer_win(tracepane, save):
    path = save(r"""
9<db> 1700000000.000001000 [ 257] openat(AT_FDCWD</a>, "link", O_RDONLY) = 3</b) = 7 c> <0.000001>
9<db> 1700000000.000003000 [   0] read(3</b) = 7 c>, "", 9) = 5 <0.000000007>
9<db> 1700000000.000004000 [  87] unlink("x") = 0 <0.000001>
9<db> 1700000000.000006000 [  40] sendfile(4<TCP:[1.1.1.1:1->2.2.2.2:2]>, 3</b>, 0, 9) = 9 <0.1>
9<db> 1700000001.000000000 [   1] write(3</dev/null<char 1:3>>, "", 9) = 9 <0.000001>
9<db> 1700000002.000000000 [   1] write(5</t\76mp>(deleted), "", 9) = 9 <0.000001>
""")
    assert [row[6] for row in tracepane.sql(path, CALLS)] == [
        "/b) = 7 c", "/b) = 7 c", "/a/x", "TCP:[1.1.1.1:1->2.2.2.2:2]", "/dev/null", "/t>mp"]
    assert tracepane.sql(path, "select ts, dur, thread_name from thread_slice where name = 'read'"
                         ) == [[1_700_000_000_000_003_000, 7, "db"]]


@pytest.mark.parametrize("log, flags", [
    (without_durations(LOG), "-T:"), (re.sub(TIME, "", LOG), "-tt:"),
    (re.sub(r"(:\d\d)\.\d+ ", r"\1 ", LOG), "-tt:"),
    (re.sub(TIME, "", without_durations(LOG)), "-T -tt:"),
], ids=["no -T", "no times", "seconds", "neither"])
def test_a_missing_flag_is_named(tracepane, save, log, flags):
    path = save(log)
    [message] = tracepane.warnings(path)
    assert message.startswith(f"run strace with {flags}")
    assert [row[4:] for row in transfers(tracepane, path)] == [row[4:] for row in TRANSFERS]
    assert tracepane.sql(path, PROCESSES) == TREE
    assert tracepane.sql(path, "select max(depth) from slice") == [[0]]
    assert tracepane.functions(path)["read"][0] == (2 if "-T" in flags else 40_650_000)


def test_a_log_from_a_terminal_or_a_page(tracepane, save):
    log = LOG.replace("  ", "\xa0 ").replace("read(", "\x1b[1;33mread\x1b[m\x1b[K(")
    assert tracepane.sql(save(log.replace("\n", " \r\n")), CALLS) == tracepane.sql(SAMPLE, CALLS)


@pytest.mark.parametrize("seconds, found", [("2.0", ["connect"]), ("0.001", [])])
def test_the_call_that_takes_longest_is_named(tracepane, save, seconds, found):
    path = save(f"7 10.000000 connect(3, NULL, 0) = 0 <{seconds}>\n"
                "7 12.500000 --- SIGINT {} ---\n7 13.000000 exit(0) = ?\n")
    assert [row["text"].split()[0] for row in tracepane.rows("findings", path)
            if row["kind"] == "system-call"] == found


def test_relative_times(tracepane, save):
    path = save("     0.000000 getpid() = 7 <0.000001>\n     0.000100 sync() = 0 <0.5>\n"
                "     0.600000 sync() = 0 <0.5>\n")
    assert tracepane.sql(path, "select ts from slice") == [[0], [100_000], [600_100_000]]


def test_parents_of_a_log_without_forks(tracepane, save):
    path = save("".join(re.findall(".*(?:execve|SIGCHLD ).*\n", LOG)))
    assert tracepane.sql(path, PROCESSES)[:2] == TREE[:2]


@pytest.mark.parametrize("note", ["unfinished", "pid changed to 5"])
def test_exec_from_a_thread_and_a_tid_used_again(tracepane, save, note):
    path = save(f"""\
5 10.000001 clone(child_stack=0x1, flags=CLONE_VM|CLONE_FS|CLONE_FILES|CLONE_THREAD) = 6 <0.000001>
5 10.000003 pause( <unfinished ...>
6 10.000004 execve("/bin/b", ["b"], NULL <{note} ...>
5 10.000005 <... pause resumed>) = ?
5 10.000006 +++ superseded by execve in pid 6 +++
5 10.000007 <... execve resumed>) = 0 <0.000002>
5 10.000008 fork() = 6 <0.000001>
6 10.000010 sync() = 0 <0.000001>
""")
    assert tracepane.sql(path, PROCESSES) == [[5, None, "b", "b"], [6, 5, "b", "b"]]
    assert [row[:3] for row in tracepane.sql(path, CALLS) if row[1] == 6] == [
        [5, 6, "execve"], [6, 6, "sync"]]


def test_a_cut_result_is_not_believed(tracepane, save):
    path = save(LOG[:LOG.index("= 900 <0.020000>") + 3])
    assert [row[3:5] for row in transfers(tracepane, path)] == [[-1, None], [-1, None]]
    assert "the log is cut off in its last line" in tracepane.warnings(path)


def test_a_summary_alone_is_refused(tracepane, save):
    path = save("% time     seconds  usecs/call     calls    errors syscall\n"
                "100.00    0.000019          19         1           kill\n")
    assert "without -c" in tracepane.error("report", "summary", path)
