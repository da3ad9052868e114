"""The function_graph tracer's text, in each of its layouts."""

import itertools
import random

import pytest
from perfetto_writer import packet

HEADER = "# tracer: function_graph\n#\n# CPU  DURATION        FUNCTION CALLS\n# |     |   |  |  |\n"
TREE = """select s.name, s.dur, p.name from slice s left join slice p on p.id = s.parent_id
          order by s.id"""
OWNED = """select s.name, s.dur, tid, t.name from slice s join thread_track k on k.id = track_id
           join thread t using (utid) order by s.dur"""
ARGS = """select name, extract_arg(arg_set_id, 'arguments'), extract_arg(arg_set_id, 'retval')
          from slice"""


def load(tracepane, text, query=TREE):
    (tracepane.directory / "t").write_text(text)
    return tracepane.sql("t", query)


def random_calls(seed):
    """The lines as (time, duration, text), and the rows of TREE that they stand for."""
    chance, lines, rows = random.Random(seed), [], []

    def call(start, depth, parent):
        row = [f"f{len(rows)}x", 0, parent]
        rows.append(row)
        now, indent = start + chance.randint(30, 300), "  " * depth
        children = chance.randrange(4) if depth < 4 else 0
        if children:
            lines.append((start, None, f"{indent}{row[0]}() {{"))
        for _ in range(children):
            now = call(now, depth + 1, row[0]) + chance.randint(1, 90)
        row[1] = now - start
        lines.append((now, row[1], indent + "}") if children
                     else (start, row[1], f"{indent}{row[0]}();"))
        return now

    now = 7_000_000_000
    for _ in range(20):
        now = call(now, 0, None) + chance.randint(1, 3000)
    return lines, rows


def duration(dur, mark):
    return f"{mark} {dur // 1000}.{dur % 1000:03} us".ljust(14) if dur else " " * 14


@pytest.mark.parametrize(
    "time, cpu, task, flags",
    list(itertools.product(["", "absolute", "relative"], ["", " 1) "],
                           ["", "  a b-c-412  | "], ["", " d..1. | "])),
)
def test_calls_nest_and_keep_their_durations(tracepane, time, cpu, task, flags):
    lines, rows = random_calls(len(time + cpu + task))
    text = HEADER if cpu else ""
    for (ts, dur, body), mark in zip(lines, itertools.cycle(" +!#*@$")):
        text += {"": "", "absolute": f"    7.{ts // 1000 % 10**6:06} |  ",
                 "relative": f"{ts // 1000:9} us |  "}[time]
        text += f"{cpu}{task}{flags}{duration(dur, mark)}|  {body}\n"
    assert load(tracepane, text) == rows
    assert len(tracepane.warnings("t")) == (0 if time else 1)
    if time:
        starts = [ts for ts, _, body in lines if "}" not in body]
        placed = [ts for ts, in tracepane.sql("t", "select ts from slice order by id")]
        assert max(abs(a - b) for a, b in zip(starts, placed)) < 1000


def test_trace_cmd(tracepane):
    lines, rows = random_calls(1)
    text = "cpus=2\n" + "".join(
        f"  cat-412 [001] 7.{ts // 1000 % 10**6:06}: "
        f"funcgraph_{'exit: ' if '}' in body else 'entry:'}   {duration(dur, ' ')}|  {body}\n"
        for ts, dur, body in lines
    )
    assert load(tracepane, text) == rows
    assert tracepane.warnings("t") == {}


def test_tasks_follow_context_switches_and_migrate(tracepane):
    rule = " " + "-" * 42
    assert load(tracepane, f"""\
 0)               |  schedule() {{
 1)   1.000 us    |  idle();
 2)   2.000 us    |  alone();
{rule}
 0)    cat-412     =>    sh-77
{rule}

 0)   ==========> |
 0)   3.000 us    |  do_IRQ();
 0)   <========== |
{rule}
 1)    <idle>-0    =>    cat-412
{rule}

 1) ! 400.000 us  |  }} /* schedule */
""", OWNED) == [
        ["idle", 1000, None, "swapper/1"],
        ["alone", 2000, None, "CPU 2"],
        ["do_IRQ", 3000, 77, "sh"],
        ["schedule", 400_000, 412, "cat"],
    ]


def test_arguments_and_return_values(tracepane):
    assert load(tracepane, """\
 0)               |  open(name=0xff, flags=1) { /* <-sys_open+0x1/0x9 */
 0)   1.000 us    |    old(); /* = -2 */
 0)   1.000 us    |    find [ext4](); /* <-open+0x3/0x9 ret=0x1 */
 0)   5.000 us    |  } /* open ret=-22 */
""", ARGS) == [
        ["open", "name=0xff, flags=1", "-22"], ["old", None, "-2"], ["find [ext4]", None, "0x1"]
    ]


def test_missing_entries_and_exits(tracepane):
    assert load(tracepane, """\
 1.000010 |  0)   1.000 us    |      }
 1.000020 |  0)   4.000 us    |    } /* inner */
 1.000030 |  0) + 25.000 us   |  } /* outer */
 1.000040 |  0)               |  lost() {
 1.000041 |  0)   2.000 us    |    leaf();
 1.000050 |  0)               |  last() {
 1.000051 |  0)   2.000 us    |    leaf();
""") == [
        ["outer", 25000, None], ["inner", 4000, "outer"], ["lost", 3000, None],
        ["leaf", 2000, "lost"], ["last", -1, None], ["leaf", 2000, "last"],
    ]
    assert sorted(tracepane.warnings("t").values()) == [1, 1, 1]


def test_comments_are_events_and_times_stand_in_for_durations(tracepane):
    switch = "prev_comm=a prev_pid={} prev_state=S ==> next_comm=b next_pid={} next_prio=1"
    assert load(tracepane, f"""\
 1.000010 |  0)  cat-412  |  /* B|412|step */
 1.000011 |  0)  cat-412  |  read() {{
 1.000012 |  0)  cat-412  |    /* sched_switch: {switch.format(412, 9)} */
 1.000015 |  0)   b-9     |  /* sched_switch: {switch.format(9, 412)} */
 1.000016 |  0)  cat-412  |  }}
 1.000020 |  0)  cat-412  |  /* tracing_mark_write: E|412 */
""") == [["step", 10000, None], ["read", 5000, "step"]]
    assert tracepane.sql("t", "select dur from sched") == [[3000], [-1]]


def test_text_that_stops_inside_a_call_says_so(tracepane):
    assert load(tracepane, HEADER + " 1.000040 |  0)       |  read() {\n") == [["read", -1, None]]
    assert "cut off" in "".join(tracepane.warnings("t"))


def test_perfetto_events(tracepane):
    names = ["read", "copy", "lost", "idle", "open"]

    def enter(ts, tid, depth, name):
        return {1: ts, 2: tid, 437: {1: depth, 2: names.index(name) + 1}}

    def leave(ts, tid, depth, name):
        return {1: ts, 2: tid, 438: {2: depth, 3: names.index(name) + 1}}

    cpus = [
        [enter(5, 0, 0, "idle"), leave(7, 0, 0, "idle"), leave(45, 7, 1, "copy"),
         leave(50, 7, 0, "read"), enter(60, 7, 0, "open")],
        [leave(2, 7, 0, "open"), enter(6, 0, 0, "idle"), leave(9, 0, 0, "idle"),
         enter(10, 7, 0, "read"), enter(12, 7, 1, "lost"), enter(13, 7, 2, "copy"),
         leave(17, 7, 2, "copy"), enter(20, 7, 1, "copy")],
    ]
    symbols = packet({12: {26: [{1: iid, 2: name} for iid, name in enumerate(names, 1)]}})
    (tracepane.directory / "t").write_bytes(
        symbols + b"".join(packet({1: {1: cpu, 2: events}}) for cpu, events in enumerate(cpus)))
    assert tracepane.sql("t", TREE) == [
        ["idle", 2, None], ["idle", 3, None], ["read", 40, None], ["lost", 5, "read"],
        ["copy", 4, "lost"], ["copy", 25, "read"], ["open", -1, None],
    ]
    assert [row[3] for row in tracepane.sql("t", OWNED)[1:3]] == ["swapper/0", "swapper/1"]
    assert sorted(tracepane.warnings("t").values()) == [1, 1]
