"""An export holds its selection and no more, and a share file shows the same weights."""

import gzip
import json
import random
import sqlite3
from contextlib import closing

import pytest

from trace_events import call, complete, event, metadata, record, write_chrome, write_dftracer

KINDS = ["folded", "pprof", "firefox", "chrome", "svg", "sqlite"]
FLOWS = ("SELECT o.name, i.name FROM flow JOIN slice o ON o.id = slice_out "
         "JOIN slice i ON i.id = slice_in ORDER BY 1, 2")


def exported(tracepane, kind, *args):
    tracepane.run("export", *args, "--to", kind, "-o", "out", "--force")
    data = (tracepane.directory / "out").read_bytes()
    return gzip.decompress(data) if kind == "pprof" else data


def stored(tracepane, sql):
    with closing(sqlite3.connect(tracepane.directory / "out")) as database:
        return [list(row) for row in database.execute(sql)]


@pytest.fixture
def shop(tmp_path):
    return write_chrome(tmp_path / "shop-on-vault7.json", [
        metadata("process_name", name="shop --password=swordfish"),
        metadata("thread_name", name="worker@vault7"),
        metadata("thread_name", tid=2, name="other-thread"),
        metadata("process_name", pid=2, name="other-process"),
        metadata("process_labels", pid=2, labels="other-label"),
        complete("serve", 0, 100, args={"argv": ["swordfish"], "peer": "vault7:80", "size": 7,
                                        "next_comm": "other-process"}),
        complete("other-time", 1, 8), complete("pay", 20, 30), complete("other-path", 60, 10),
        complete("other-work", 20, 5, tid=2), complete("other-task", 20, 5, pid=2),
        event("C", "other-counter", 30, pid=2, args={"n": 1}),
    ], metadata={"hostname": "vault7.example.org", "launch": "shop --key swordfish"})


NARROW = ["--pid", 1, "--tid", 1, "--time", "10us..90us", "--exclude", "other-p*"]


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_else_is_in_it(tracepane, shop, kind):
    data = exported(tracepane, kind, shop, *NARROW).replace(b"other-p*", b"")
    assert b"pay" in data
    for secret in (b"other-", b"swordfish", b"vault7", bytes(shop.parent)):
        assert secret not in data


def test_whole_gives_it_all_and_a_line_says_which(tracepane, shop):
    assert tracepane.run("export", shop, *NARROW, "-o", "s.sqlite").stderr == (
        "tracepane: wrote s.sqlite: 63.6% of slices (70.0 us), 1 thread, no source; "
        "without command lines and host names\n")
    assert "all events, 3 threads" in tracepane.run(
        "export", shop, *NARROW, "--whole", "-o", "s.sqlite").stderr
    assert tracepane.functions("s.sqlite") == tracepane.functions(shop, *NARROW)
    for kind in ("sqlite", "chrome"):
        data = exported(tracepane, kind, shop, *NARROW, "--whole")
        for secret in (b"other-time", b"other-path", b"other-task", b"swordfish", b"vault7"):
            assert secret in data


def test_slices_are_cut_to_the_range_and_keep_harmless_arguments(tracepane, shop):
    exported(tracepane, "sqlite", shop, *NARROW)
    assert stored(tracepane, "SELECT name, ts, dur FROM slice") == [
        ["serve", 10000, 80000], ["pay", 20000, 30000], ["(left out)", 60000, 10000]]
    assert stored(tracepane, "SELECT key, coalesce(int_value, string_value) FROM args") == [
        ["args.peer", "host-1:80"], ["args.size", 7]]
    assert tracepane.sql("out", "SELECT * FROM trace_bounds") == [[10000, 90000]]


@pytest.mark.parametrize("name", ["server.data", "android.pftrace", "android.systrace", "tool.er",
                                  "page.gecko.json", "training.pfw", "share-v1.sqlite"])
@pytest.mark.parametrize("selection", [
    ["--time", "10%..30%", "--time", "45%..80%"], ["--cpu", "0"], ["--exclude", "*e*e*"],
    ["--leaf", "*a*", "--time", "30%..100%"], ["--during", "*r*", "--focus", "*o*"],
], ids=" ".join)
def test_a_share_file_has_the_weights_of_its_selection(tracepane, name, selection):
    if name == "tool.er":
        tracepane.needs("expat")
    path = tracepane.data / name
    done = tracepane.run("export", path, *selection, "--to", "sqlite", "-o", "out", status=None)
    chosen = tracepane.functions(path, *selection)
    if done.returncode:
        assert "selects nothing" in done.stderr and not chosen
        return
    reopened = tracepane.functions("out")
    assert {name: pair for name, pair in reopened.items() if any(pair)} == {
        name: pair for name, pair in chosen.items() if any(pair)}
    assert not any("share file lacks" in message for message in tracepane.warnings("out"))
    assert stored(tracepane, "PRAGMA foreign_key_check") == []


def test_a_share_file_opens_though_its_metric_has_no_slices_left(tracepane, tmp_path):
    path = write_chrome(tmp_path / "t.json", [
        complete("serve", 0, 100), event("C", "stock", 30, pid=2, args={"n": 1})])
    exported(tracepane, "sqlite", path, "--metric", "slices", "--pid", 2)
    assert tracepane.functions("out") == {}


def test_scheduling_is_that_of_the_selected_thread(tracepane):
    path = tracepane.data / "android.systrace"
    [[tid]] = tracepane.sql(path, "SELECT tid FROM sched JOIN thread USING (utid) WHERE utid "
                            "GROUP BY utid ORDER BY count(*) DESC LIMIT 1")
    selection = ["--tid", tid, "--time", "20%..80%"]
    exported(tracepane, "sqlite", path, *selection)
    assert stored(tracepane, "SELECT tid FROM thread WHERE utid") == [[tid]]
    assert stored(tracepane, "SELECT DISTINCT utid FROM sched") == [[1]]
    [[start, end]] = tracepane.sql("out", "SELECT * FROM trace_bounds")
    assert stored(tracepane, "SELECT min(ts), max(ts + dur) FROM thread_state") == [[start, end]]


def test_the_other_files_of_a_run_are_not_named(tracepane, tmp_path):
    (tmp_path / "run").mkdir()
    for pid, host in ((1, "alpha"), (2, "bravo")):
        path = write_dftracer(tmp_path / f"run/job{pid}.pfw", [
            record("HH", host, 1, pid), record("SH", "train;--token;swordfish", 2, pid),
            record("FH", f"/data/part{pid}", 3, pid),
            call("start", 0, 0, "dftracer", pid, hhash=1, cmd_hash=2, exec_hash=3),
            call("read", 1, 5, pid=pid, hhash=1, fhash=3)])
        path.write_text(path.read_text() + '{"name":"cut')
    (tmp_path / "run/payroll.txt").write_text("no trace")
    for kind in KINDS:
        data = exported(tracepane, kind, "run", "--host", "bravo")
        for secret in (b"alpha", b"bravo", b"job1", b"part1", b"payroll", b"swordfish"):
            assert secret not in data, (kind, secret)
    assert b"/data/part2" in data
    assert stored(tracepane, "SELECT cmdline FROM process WHERE upid") == [["train"]]
    assert any("cut off" in message for message in tracepane.warnings("out"))


@pytest.mark.parametrize("kind", ["firefox", "pprof", "sqlite"])
def test_only_the_objects_of_the_selection_are_listed(tracepane, tmp_path, kind):
    (tmp_path / "in.txt").write_text("app 1 1.0: 5 cycles:\n\t10 run (/bin/app)\n\n"
                                     "spy 2 2.0: 9 cycles:\n\t10 watch (/opt/spy)\n\n")
    data = exported(tracepane, kind, "in.txt", "--tid", 1)
    assert b"/bin/app" in data and b"spy" not in data


SOURCES = {
    "app.c": ("#define KEY 1\nstatic int\nhot(int n)\n{\n#ifdef X\n    n++;\n#endif\nout:\n"
              "    return n;\n}\nint cold(void) { return 0; }\n", 3, range(3, 11)),
    "one.c": ("int hot(void) { return 1; }\n  const char *key;\n", 1, [1]),
    "app.py": ("KEY = 1\nclass A:\n    @cached\n    def hot(\n        n,\n    ):\n\n"
               "        return n\n\n    # secret\n    def cold(): pass\n", 3, range(3, 9)),
    "app.rb": ("def hot\n  work\nend\nKEY = 1\n", 1, [1, 2, 3]),
}


def write_profile_of(tmp_path, name, line):
    frames = [{"functionName": "(root)", "url": "", "lineNumber": -1},
              {"functionName": "hot", "url": str(tmp_path / name), "lineNumber": line - 1}]
    (tmp_path / "p.cpuprofile").write_text(json.dumps({
        "nodes": [{"id": 1, "callFrame": frames[0], "children": [2]},
                  {"id": 2, "callFrame": frames[1]}],
        "startTime": 0, "endTime": 2, "samples": [2, 2], "timeDeltas": [0, 1]}))


@pytest.mark.parametrize("name", SOURCES)
def test_only_the_source_of_functions_with_weight_is_shared(tracepane, tmp_path, name):
    text, first, kept = SOURCES[name]
    (tmp_path / name).write_text(text)
    write_profile_of(tmp_path, name, first)
    exported(tracepane, "sqlite", "p.cpuprofile")
    lines = text.splitlines()[:kept[-1]]
    assert stored(tracepane, "SELECT text FROM source") == [
        ["".join(f"{line if n in kept else ''}\n" for n, line in enumerate(lines, 1))]]
    exported(tracepane, "sqlite", "p.cpuprofile", "--whole")
    assert stored(tracepane, "SELECT text FROM source") == [[text]]
    exported(tracepane, "sqlite", "p.cpuprofile", "--merge", "hot")
    assert stored(tracepane, "SELECT text FROM source") == []


def test_flows_stay_between_their_slices(tracepane, tmp_path):
    def flow(number, out, at_out, into, at_in):
        return [event("s", "f", at_out, tid=out, id=number, cat="c"),
                event("f", "f", at_in, tid=into, id=number, cat="c", bp="e")]

    path = write_chrome(tmp_path / "t.json", [
        complete("outer", 0, 100), complete("child", 0, 10), complete("next", 10, 10),
        complete("early", 0, 90, tid=2), complete("first", 0, 5, tid=2),
        *flow(1, 1, 50, 2, 60), *flow(2, 1, 15, 2, 16),
        complete("covered", 200, 10, bind_id=9, flow_out=True), complete("cover", 200, 10),
        event("b", "net", 220, id=1, cat="n", bind_id=9, flow_in=True),
        event("e", "net", 230, id=1, cat="n")])
    exported(tracepane, "chrome", path)
    assert tracepane.sql("out", FLOWS) == tracepane.sql(path, FLOWS) == [
        ["covered", "net"], ["next", "early"], ["outer", "early"]]


def test_random_flows_are_read_back(tracepane, tmp_path):
    generator = random.Random(3)
    events = []
    for tid in (1, 2, 3):
        for start in range(0, 1000, 100):
            inner = start + generator.choice([0, 20])
            events += [complete(f"a{tid}_{start}", start, 100, tid=tid),
                       complete(f"b{tid}_{start}", inner, 40, tid=tid),
                       complete(f"c{tid}_{start}", inner, 10, tid=tid)]
    for number in range(200):
        for phase, ts in zip("sf", sorted(generator.sample(range(999), 2))):
            events.append(event(phase, "f", ts + 0.5, tid=generator.randint(1, 3), id=number,
                                cat="c", bp="e"))
    path = write_chrome(tmp_path / "t.json", events)
    exported(tracepane, "chrome", path)
    assert tracepane.sql("out", FLOWS) == tracepane.sql(path, FLOWS) != []


def test_the_first_mapping_of_pprof_is_the_program(tracepane, tmp_path):
    (tmp_path / "in.txt").write_text(
        "app 1 1.0: 5 cycles:\n\tffffffff81000010 sys ([kernel.kallsyms])\n"
        "\t20 read (/lib/libc.so.6)\n\t10 main (/bin/app)\n\t30 start (/lib/libc.so.6)\n\n")
    data = exported(tracepane, "pprof", "in.txt")
    # Strings are listed in the order of their first use.
    assert data.index(b"/bin/app") < min(data.index(b"libc"), data.index(b"kernel"))


@pytest.mark.parametrize("kind", ["folded", "pprof", "firefox", "chrome", "sqlite"])
def test_sums_do_not_become_work(tracepane, tmp_path, kind):
    path = write_chrome(tmp_path / "t.json", [
        complete("Frontend", 0, 100),
        complete("Total Frontend", 0, 100, tid=2, args={"count": 1, "avg ms": 0})])
    exported(tracepane, kind, path)
    assert tracepane.functions("out") == {"Frontend": (100000, 100000)}


@pytest.mark.parametrize("kind", KINDS)
def test_an_input_that_the_metric_leaves_out_is_named(tracepane, tmp_path, kind):
    for name, metric in (("a.txt", "cycles"), ("b.txt", "faults")):
        (tmp_path / name).write_text(f"app 1 1.0: 5 {metric}:\n\t10 run (/bin/app)\n\n")
    said = tracepane.run("export", "a.txt", "b.txt", "--metric", "cycles", "--to", kind,
                         "-o", "out").stderr
    assert ("left out for having no cycles: b.txt" in said) == (kind != "sqlite")


@pytest.mark.parametrize("name", ["in.folded", "in.json"])
@pytest.mark.parametrize("selection", [
    "--focus pay", "--subtree above;above2;pay", "--with above2 --focus pay",
    "--focus above2 --subtree above2;pay", "--focus pay --merge pay", "--leaf card --focus pay",
    "--merge above2 --stack above;pay --subtree above;pay",
])
def test_callers_above_a_root_are_left_out(tracepane, tmp_path, name, selection):
    (tmp_path / "in.folded").write_text(
        "above;above2;pay 2\nabove;above2;pay;card;pay 1\nabove;above2;pay;card 3\nabove;pay 7\n")
    write_chrome(tmp_path / "in.json", [
        complete("above", 0, 99), complete("above2", 1, 50), complete("pay", 2, 40),
        complete("card", 3, 9), complete("pay", 4, 2), complete("pay", 60, 7)])
    for kind in KINDS:
        data = exported(tracepane, kind, name, *selection.split())
        assert b"above" not in data or kind == "svg" or "--merge above2" in selection, kind
    assert not stored(tracepane, "SELECT * FROM (SELECT name FROM function UNION "
                      "SELECT name FROM slice) WHERE name LIKE 'above%'")
    assert tracepane.functions("out") == tracepane.functions(name, *selection.split())


def test_a_filter_on_both_sides_of_a_root_keeps_its_weights(tracepane, tmp_path):
    path = write_chrome(tmp_path / "in.json", [
        complete("main", 0, 99), complete("pay", 2, 40), complete("card", 3, 9)])
    exported(tracepane, "sqlite", path, "--stack", "main;pay;card", "--focus", "pay")
    assert tracepane.functions("out") == {"pay": (0, 9000), "card": (9000, 9000)}
