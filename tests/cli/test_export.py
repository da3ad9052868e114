"""`tracepane export`: what is read back, what other programs make of it, and the care for files."""

import json
import random
import resource
import shutil
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request
from xml.etree import ElementTree

import pytest

from trace_events import complete, event, metadata, write_chrome

NASTY = "<b a='1'>&\"x\"\\ ]]> é"
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def stacks(tmp_path):
    path = tmp_path / "stacks.txt"
    path.write_text(f"main;parse 30\nmain;parse;token_[i] 20\nmain;{NASTY} 40\nmain;main 10\n")
    return path


def nested_slices(generator, start, end, tid, depth=0):
    while depth < 4 and end - start > 2:
        start += generator.randrange(3)
        stop = generator.randint(start, min(end, start + 4000 // 4**depth))
        yield complete(generator.choice("abcde"), start / 1000, (stop - start) / 1000, tid=tid)
        yield from nested_slices(generator, start, stop, tid, depth + 1)
        start = stop


@pytest.fixture
def slices(tmp_path):
    generator = random.Random(1)
    events = [item for tid in (1, 2) for item in nested_slices(generator, 0, 9000, tid)]
    return write_chrome(tmp_path / "slices.json", [*events, event("B", "open", 8, tid=3)])


def weights(tracepane, *args):
    return {name: pair for name, pair in tracepane.functions(*args).items() if any(pair)}


@pytest.mark.parametrize("kind", ["folded", "pprof", "firefox", "sqlite"])
@pytest.mark.parametrize("selection", [
    [], ["--time", "20%..70%", "--tid", "2"], ["--focus", "b", "--merge", "c"],
    ["--exclude", "a", "--collapse-recursion"],
])
def test_slices_are_read_back_with_the_same_weights(tracepane, slices, kind, selection):
    tracepane.run("export", slices, *selection, "--to", kind, "-o", "out")
    assert weights(tracepane, "out") == weights(tracepane, slices, *selection) != {}


@pytest.mark.parametrize("name", ["o.folded", "o.pb.gz", "o.firefox.json.gz", "o.sqlite.gz"])
def test_samples_are_read_back_and_the_name_gives_the_kind(tracepane, stacks, name):
    for source in (stacks, tracepane.data / "app.cpuprofile"):
        tracepane.run("export", source, "-o", name)
        for flags in [[]] if name == "o.folded" else [[], ["--no-inline"]]:
            assert weights(tracepane, name, *flags) == weights(tracepane, source, *flags) != {}
    assert ((tracepane.directory / name).read_bytes()[:2] == b"\x1f\x8b") == name.endswith(".gz")


def test_folded_names_cannot_break_a_line(tracepane, tmp_path):
    trace = write_chrome(tmp_path / "t.json", [complete("#a;b\nc", 0, 3), complete("d", 1, 1)])
    assert tracepane.text("export", trace, "--to", "folded") == "＃a；b␊c 2000\n＃a；b␊c;d 1000\n"


@pytest.mark.parametrize("kind", ["folded", "pprof", "firefox", "sqlite"])
def test_functions_of_one_name_stay_apart(tracepane, tmp_path, kind):
    def node(number, name, children):
        url = "min.js" if number > 1 else ""
        frame = {"functionName": name, "url": url, "lineNumber": 0, "columnNumber": number}
        return {"id": number, "callFrame": frame, "children": children}

    (tmp_path / "in.json").write_text(json.dumps({
        "nodes": [node(1, "(root)", [2]), node(2, "#f;", [3]), node(3, "#f;", [])],
        "startTime": 0, "endTime": 3, "samples": [2, 3, 3], "timeDeltas": [0, 1, 1]}))
    tracepane.run("export", "in.json", "--to", kind, "-o", "out")
    rows = tracepane.rows("functions", "out")
    assert sorted((row["name"], row["self"], row["total"]) for row in rows) == [
        ("#f;", 1000, 3000), ("#f;", 2000, 2000)]


@pytest.mark.parametrize("kind", ["pprof", "firefox", "sqlite"])
def test_objects_of_one_name_stay_apart(tracepane, tmp_path, kind):
    (tmp_path / "in.txt").write_text(
        "app 1 1.0: 5 cycles:\n\t10 copy (/a/libc.so)\n\t20 copy (/b/libc.so)\n\n")
    tracepane.run("export", "in.txt", "--to", kind, "-o", "out")
    assert [(row["object"], row["self"], row["total"]) for row in tracepane.rows("functions", "out")
            ] == [("libc.so", 5, 5), ("libc.so", 0, 5)]


def test_a_comparison_has_both_weights(tracepane, tmp_path):
    (tmp_path / "old").write_text("main;a 1\nmain;gone 2\n")
    (tmp_path / "new").write_text("main;a 5\n")
    lines = tracepane.text("export", "new", "--base", "old", "--to", "folded").splitlines()
    assert sorted(lines) == ["main;a 1 5", "main;gone 2 0"]
    assert "a (5, 100.0%, +4)" in tracepane.text("export", "new", "--base", "old", "--to", "svg")


def test_a_base_that_stays_behind_is_named(tracepane, slices, tmp_path):
    ranges = ["--time", "50%..100%", "--base-time", "0%..50%"]
    assert "warning" not in tracepane.run("export", slices, *ranges, "-o", "own.sqlite").stderr
    assert tracepane.rows("functions", "own.sqlite") == tracepane.rows("functions", slices, *ranges)
    done = tracepane.run("export", slices, *ranges, "--base", slices, "-o", "other.sqlite")
    assert "only the new side" in done.stderr
    assert weights(tracepane, "other.sqlite") == weights(tracepane, slices, *ranges[:2])


def test_chrome_keeps_slices_arguments_flows_and_counters(tracepane, tmp_path):
    trace = write_chrome(tmp_path / "t.json", [
        metadata("process_name", name="shop"), metadata("thread_name", name=NASTY),
        complete("a", 1700000000000000, 9.001, cat="x", args={"n": [1, 2.5], "s": NASTY}),
        complete("b", 1700000000000002, 2, tid=2), event("B", "open", 1700000000000020),
        event("s", "f", 1700000000000001, id=1, cat="x"),
        event("f", "f", 1700000000000003, id=1, cat="x", tid=2, bp="e"),
        event("b", "net", 1700000000000000, id=1, cat="n"),
        event("e", "net", 1700000000000005, id=1, cat="n"),
        event("C", "heap", 1700000000000001, args={"used": 0.25}),
    ])
    tracepane.run("export", trace, "-o", "out.json")
    json.loads((tmp_path / "out.json").read_text())
    for sql in [
        "SELECT ts, dur, name, category, thread_name, process_name, key, display_value "
        "FROM thread_or_process_slice LEFT JOIN args USING (arg_set_id) ORDER BY ts, name, key",
        "SELECT o.name, i.name FROM flow JOIN slice o ON o.id = slice_out "
        "JOIN slice i ON i.id = slice_in",
        "SELECT ts, value FROM counter",
    ]:
        assert tracepane.sql("out.json", sql) == tracepane.sql(trace, sql) != []


def test_chrome_draws_samples_as_a_flame_chart(tracepane):
    source = tracepane.data / "app.cpuprofile"
    tracepane.run("export", source, "-o", "out.json")
    assert weights(tracepane, "out.json") == weights(tracepane, source)


def test_a_function_never_ends_and_begins_at_one_time(tracepane, tmp_path):
    frames = [{"name": name} for name in ("main", "add", "put")]
    profile = {"type": "sampled", "unit": "milliseconds", "startValue": 0, "endValue": 2,
               "name": "t", "samples": [[0, 1, 2], [0, 2]], "weights": [1, 1]}
    (tmp_path / "in").write_text(json.dumps({
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": frames}, "profiles": [profile]}))
    events = json.loads(tracepane.text("export", "in", "--to", "chrome"))["traceEvents"]
    assert [(event["ph"], event["ts"]) for event in events if event["name"] == "put"] == [
        ("B", 0), ("E", 1000), ("B", 1000.001), ("E", 2000)]


def test_svg_is_xml_in_which_names_stay_text(tracepane, stacks):
    picture = ElementTree.fromstring(tracepane.text("export", stacks, "--to", "svg"))
    boxes = {box.findtext(f"{SVG}title"): box.attrib for box in picture.findall(f"{SVG}svg")}
    parent, child = boxes["parse (50, 50.0%)"], boxes["token (20, 20.0%)"]
    assert (parent["x"], child["x"], child["width"]) == ("0.000000%", "0.000000%", "20.000000%")
    assert int(child["y"]) < int(parent["y"])
    assert boxes[f"{NASTY} (40, 40.0%)"]["x"] == "50.000000%"
    assert len(picture.findall(f".//{SVG}script")) == 1


@pytest.mark.skipif(not shutil.which("go"), reason="go is not installed")
def test_go_reads_pprof(tracepane, stacks):
    tracepane.run("export", stacks, "-o", "out.pb.gz")
    command = ["go", "tool", "pprof", "-symbolize=none", "-top", tracepane.directory / "out.pb.gz"]
    top = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = [line.split() for line in top.splitlines()]
    assert ["30", "50", "parse"] in [[row[0], row[3], row[-1]] for row in rows if len(row) > 5]
    assert "token (inline)" in top


@pytest.mark.parametrize("kind", ["folded", "pprof", "firefox", "chrome", "svg", "sqlite"])
def test_a_failed_write_leaves_the_old_file(tracepane, slices, kind):
    folder = tracepane.directory / "results"
    folder.mkdir()
    (folder / "out").write_text("old")
    done = subprocess.run(
        [tracepane.program, "export", slices, "--to", kind, "-o", folder / "out", "--force"],
        env=tracepane.env, capture_output=True, text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)))
    assert done.returncode == 1 and "cannot write" in done.stderr
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"out": "old"}


@pytest.mark.parametrize("kind", ["folded", "pprof", "firefox", "chrome", "svg", "sqlite"])
def test_an_empty_selection_is_not_written(tracepane, stacks, kind):
    error = tracepane.error("export", stacks, "--focus", "absent", "--to", kind, "-o", "out")
    assert "--focus absent selects nothing" in error
    assert not (tracepane.directory / "out").exists()


def test_a_wrong_call_lists_the_kinds(tracepane, stacks):
    assert "folded, pprof" in tracepane.error("export", stacks, "-o", "out.png", status=2)
    assert "'png'" in tracepane.error("export", stacks, "--to", "png", status=2)


def test_serve_firefox_serves_one_file_on_loopback(tracepane, stacks):
    tracepane.run("export", stacks, "--to", "firefox", "-o", "profile.json")
    script = tracepane.data.parents[1] / "contrib/serve-firefox"
    command = [sys.executable, script, tracepane.directory / "profile.json", "--port", "0"]
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = urllib.parse.unquote(server.stdout.readline().split("/from-url/")[1].strip())
            assert address.startswith("http://127.0.0.1:")
            with fetch(address) as answer:
                assert json.load(answer)["meta"]["product"] == "stacks.txt"
                assert answer.headers["Access-Control-Allow-Origin"].endswith("firefox.com")
            with pytest.raises(urllib.error.HTTPError, match="404"):
                fetch(urllib.parse.urljoin(address, "/profile.json"))
        finally:
            server.terminate()
