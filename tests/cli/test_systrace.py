"""The containers and spellings of ftrace text."""

import zlib

import pytest
from perfetto_writer import app_start

TEXT = app_start().text()
TOTALS = "select count(*), sum(dur), (select sum(dur) from sched) from slice"
SECTION = '  <script class="trace-data" type="application/text">\n{}  </script>\n'
VIEWER = (
    "<!DOCTYPE html>\n<script>'"
    + 'sched_switch <script class="trace-data" ' * 9000
    + "'</script>\n"
)
LISTING = """PROCESS DUMP
USER PID PPID VSZ RSS WCHAN PC S NAME COMM
u0_a1 4211 600 100 10 0 0 S com.shop.full com.shop
USER PID TID CMD
u0_a1 4211 4300 Jit thread pool
"""

FORMS = {
    "no header": TEXT.split("\n", 2)[2].encode(),
    "blank first line": b"\n" + TEXT.encode(),
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "UTF-16": TEXT.encode("utf-16"),
    "atrace": b"capturing trace... done\nTRACE:\n" + TEXT.encode(),
    "atrace -z": b"TRACE:\n" + zlib.compress(TEXT.encode()),
    "page": (VIEWER + SECTION.format('{"traceEvents": []}\n') + SECTION.format(TEXT[:-1])).encode(),
    "old page": (
        '<!DOCTYPE html>\n  var linuxPerfData = "\\\n'
        + TEXT[:-1].replace("\n", "\\n\\\n")
        + '\\n";\n</html>'
    ).encode(),
    "unordered": "\n".join(sorted(TEXT.splitlines()[2:])).encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_containers(tracepane, tmp_path, form):
    (tmp_path / "plain").write_text(TEXT)
    (tmp_path / "other").write_bytes(FORMS[form])
    assert tracepane.sql("other", TOTALS) == tracepane.sql("plain", TOTALS)
    assert tracepane.warnings("other") == {}


def test_a_pages_listing_names_processes_and_threads(tracepane, tmp_path):
    (tmp_path / "page").write_text(VIEWER + SECTION.format(LISTING) + SECTION.format(TEXT))
    query = "select t.name, p.name from thread t join process p using (upid) where tid = 4300"
    assert tracepane.sql("page", query) == [["Jit thread pool", "com.shop.full"]]


@pytest.mark.parametrize(
    "prefix, name, ts",
    [
        ("task-12-567 [000] 50260.647576", "task-12", 50260647576000),
        (" a [1] b:c-567 (-----) [002] dNsa. 1.000000001", "a [1] b:c", 1000000001),
        ("<...>-567 (  500) [001] d..316.196740", None, 16196740000),
        ("x-567 [127] .... 9007199.254740993", "x", 9007199254740993),
    ],
)
def test_columns(tracepane, tmp_path, prefix, name, ts):
    (tmp_path / "trace").write_text(f"{prefix}: tracing_mark_write: I|500|here\n")
    assert tracepane.sql("trace", "select thread_name, tid, ts from thread_slice") == [
        [name, 567, ts]
    ]


def test_trace_cmd_report(tracepane, tmp_path):
    (tmp_path / "trace").write_text(
        "version = 6\nCPU 1 is empty\ncpus=2\n"
        "  <idle>-0  [000] 1.0: sched_switch:     swapper/0:0 [120] R ==> kworker/0:1:25 [100]\n"
        "  kw-25 [000] 2.0: sched_wakeup:     my app:7 [120] success=1 CPU:000\n"
        "  kw-25 [000] 3.0: sched_switch:     prev_comm=kworker/0:1 prev_pid=25 "
        "prev_prio=100 prev_state=2 next_comm=my app next_pid=7 next_prio=120\n"
        "  app-7 [000] 4.0: print:            tracing_mark_write: I|7|hello\n"
    )
    assert tracepane.sql(
        "trace", "select name, state, dur from thread_state join thread using (utid)"
    ) == [
        ["kworker/0:1", "Running", 2 * 10**9],
        ["app", "R", 10**9],
        ["kworker/0:1", "D", -1],
        ["app", "Running", -1],
    ]
    assert tracepane.sql("trace", "select name from slice") == [["hello"]]


def test_losses_and_strange_lines_are_counted(tracepane, tmp_path):
    head = "# tracer: nop\n# entries-in-buffer/entries-written: 10/25   #P:8\n"
    head += "CPU:2 [LOST 4 EVENTS]\nnoise\n"
    (tmp_path / "trace").write_text(head + TEXT)
    assert tracepane.warnings("trace") == {
        "kernel events were lost: record with a larger buffer": 19,
        "lines that are no ftrace events skipped (first at line 4)": 1,
    }


def test_text_without_events_is_refused(tracepane, tmp_path):
    (tmp_path / "page").write_text(VIEWER)
    (tmp_path / "empty").write_text("# tracer: nop\n#\n")
    assert "HTML page holds no ftrace events" in tracepane.error("report", "info", "page")
    assert "no events" in tracepane.error("report", "info", "empty")


def test_a_thread_that_renames_itself(tracepane, tmp_path):
    (tmp_path / "trace").write_text(
        "  sh-7 [000] 1.0: tracing_mark_write: I|7|start\n"
        "  sh-7 [000] 2.0: task_rename: pid=7 oldcomm=sh newcomm=my app oom_score_adj=0\n"
    )
    assert tracepane.sql("trace", "select name from thread where tid = 7") == [["my app"]]


def test_whole_numbers_are_ticks_and_no_seconds(tracepane, tmp_path):
    (tmp_path / "t").write_text(
        "a-4 [000] ...1 8120000000000: tracing_mark_write: B|4|open\n"
        "a-4 [000] 8120003000000: tracing_mark_write: E|4\n"
    )
    assert tracepane.sql("t", "select ts, dur from slice") == [[8120000000000, 3000000]]
    assert "ticks" in "".join(tracepane.warnings("t"))


def test_a_marker_from_a_pid_namespace_stays_on_its_thread(tracepane, tmp_path):
    (tmp_path / "t").write_text(
        "a-5001 ( 5000) [000] ...1 1.0: tracing_mark_write: B|1|open\n"
        "a-5001 ( 5000) [000] ...1 2.0: tracing_mark_write: E|1\n"
    )
    owners = "select pid from thread join process using (upid) where tid = 5001"
    assert tracepane.sql("t", owners) == [[5000]]


@pytest.mark.parametrize("in_page", [False, True])
def test_lines_are_counted_through_a_long_text(tracepane, tmp_path, in_page):
    marks = ["B|7|work\r\n", "E|7\n \n"] * 10000
    lines = [f" app-7 [000] .... 1.{n:06}: tracing_mark_write: {m}" for n, m in enumerate(marks)]
    text = "# tracer: nop\n" + "".join(lines[:18000]) + "oops\n" + "".join(lines[18000:])
    if in_page:
        tag = '<script class="trace-data" type="application/text">'
        text = f"<html>\n{tag}\n{text}</script>\n{lines[0]}</html>\n"
    (tmp_path / "trace").write_bytes(text.encode())
    assert tracepane.sql("trace", "select count(*), sum(dur) from slice") == [[10000, 10**7]]
    line = text[: text.index("oops")].count("\n") + 1
    assert tracepane.sql("trace", f"select value from stats where name like '%line {line})'") == [
        [1]
    ]
